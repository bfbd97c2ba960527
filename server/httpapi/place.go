package httpapi

import (
	"context"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/agentteam/agentteam/api"
)

// placePath takes a machine key, which no other route does, so it checks its own caller.
const placePath = enrolPath + "/current"

func (s *service) addPlace() {
	route(s, huma.Operation{OperationID: "get-place", Method: http.MethodGet, Path: placePath, Summary: "See what a machine key, sent as the bearer, stands for"},
		func(ctx context.Context, _ *struct{}) (api.Place, error) {
			return s.Auth.Place(ctx, strings.TrimPrefix(exchangeOf(ctx).request.Header.Get("Authorization"), "Bearer "))
		})
}
