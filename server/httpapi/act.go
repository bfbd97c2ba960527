package httpapi

import (
	"context"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/auth"
)

const (
	workspacePath = api.Prefix + "/workspaces/{workspace}"
	// maxJSON leaves room for a text of the greatest size with every byte escaped.
	maxJSON = 8 << 20
)

// WorkspaceParams are the part of a route that names a workspace.
type WorkspaceParams struct {
	Workspace string `path:"workspace" doc:"Name or ID." example:"default"`
}

// IDParams are the parts of a route that name what has no name.
type IDParams struct {
	WorkspaceParams
	ID string `path:"id"`
}

// PageParams select a page of a list that starts with the newest.
type PageParams struct {
	Cursor string `query:"cursor" doc:"The next of the page before."`
	Limit  int    `query:"limit" minimum:"1" maximum:"200" default:"50" doc:"The most items on a page."`
}

func (s *service) actorOf(e *exchange) (auth.Actor, error) {
	actor, err := s.Auth.Actor(e, e.caller, e.request.PathValue("workspace"))
	if err != nil {
		return actor, err
	}
	return s.Auth.InTurn(e, actor, e.request.Header.Get(api.TurnHeader))
}

// act adds a route within a workspace, which a person or an agent may call.
func act[In, Body any](s *service, method, path, id, summary string, handle func(context.Context, auth.Actor, *In) (Body, error)) {
	operation := huma.Operation{OperationID: id, Method: method, Path: path, Summary: summary, MaxBodyBytes: maxJSON, BodyReadTimeout: stallLimit}
	route(s, operation, func(ctx context.Context, in *In) (body Body, err error) {
		actor, err := s.actorOf(exchangeOf(ctx))
		if err != nil {
			return body, err
		}
		return handle(ctx, actor, in)
	})
}

// actRaw is act for a handler that writes its own answer. An error means that it wrote nothing.
func actRaw[In any](s *service, operation huma.Operation, handle func(*exchange, auth.Actor, *In) error) {
	operation.Responses["default"] = &huma.Response{Description: "Error", Content: contentOf[api.Problem](s, api.ProblemType)}
	huma.Register(s.huma, operation, func(ctx context.Context, in *In) (*huma.StreamResponse, error) {
		return &huma.StreamResponse{Body: func(huma.Context) {
			e := exchangeOf(ctx)
			actor, err := s.actorOf(e)
			if err == nil {
				err = handle(e, actor, in)
			}
			if err != nil {
				s.fail(e.answer, err)
			}
		}}, nil
	})
}

// byID makes a handler of a method that needs only the route's ID.
func byID[Body any](method func(context.Context, auth.Actor, string) (Body, error)) func(context.Context, auth.Actor, *IDParams) (Body, error) {
	return func(ctx context.Context, actor auth.Actor, in *IDParams) (Body, error) {
		return method(ctx, actor, in.ID)
	}
}

// contentOf describes an answer that huma does not write.
func contentOf[T any](s *service, mediaType string) map[string]*huma.MediaType {
	return map[string]*huma.MediaType{mediaType: {Schema: s.huma.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")}}
}
