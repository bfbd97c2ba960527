package httpapi

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/agentteam/agentteam/api"
)

const pushPath = api.Prefix + "/push"

func (s *service) addPush() {
	s.huma.OpenAPI().Webhooks = map[string]*huma.PathItem{"push": {Post: &huma.Operation{
		Summary: "What a subscribed browser is sent, before it is encrypted", RequestBody: &huma.RequestBody{Content: contentOf[api.Push](s, "application/json")},
	}}}
	route(s, huma.Operation{OperationID: "get-push", Method: http.MethodGet, Path: pushPath, Summary: "Get the key for Web Push, and see whether this login is subscribed"},
		func(ctx context.Context, _ *struct{}) (api.PushState, error) {
			return s.Push.State(ctx, exchangeOf(ctx).caller)
		})
	route(s, huma.Operation{
		OperationID: "subscribe-push", Method: http.MethodPut, Path: pushPath + "/subscription", MaxBodyBytes: 16 << 10,
		Summary: "Have notifications sent to a browser until this login ends",
	}, func(ctx context.Context, in *struct{ Body api.PushSubscription }) (api.PushState, error) {
		return s.Push.Subscribe(ctx, exchangeOf(ctx).caller, in.Body)
	})
	route(s, huma.Operation{OperationID: "unsubscribe-push", Method: http.MethodDelete, Path: pushPath + "/subscription", Summary: "End this login's subscription"},
		func(ctx context.Context, _ *struct{}) (api.PushState, error) {
			return s.Push.Unsubscribe(ctx, exchangeOf(ctx).caller)
		})
}
