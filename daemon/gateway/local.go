package gateway

import (
	"context"
	"errors"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/openapi"
	"github.com/agentteam/agentteam/daemon/userauth"
	"github.com/agentteam/agentteam/session/remote"
)

// Routes adds operations to the local API, with [Route]. It must only register:
// [OpenAPI] calls it where no daemon runs.
type Routes func(local huma.API)

func (g *Gateway) localAPI(mux *http.ServeMux, version string, routes []Routes) huma.API {
	local := humago.New(mux, openapi.Config("AgentTeam Desktop", version))
	g.addRoutes(local)
	for _, add := range routes {
		add(local)
	}
	return local
}

// OpenAPI describes the gateway's local routes, and those that others add.
func OpenAPI(version string, more ...Routes) *huma.OpenAPI {
	return new(Gateway).localAPI(http.NewServeMux(), version, more).OpenAPI()
}

type jsonAnswer[Body any] struct{ Body Body }

// Route adds an operation whose path starts with [Prefix]. Only a UI session reaches
// it. An *[api.Problem] is sent as it is, and any other error as a 500 with its text.
func Route[In, Body any](local huma.API, operation huma.Operation, handle func(context.Context, *In) (Body, error)) {
	huma.Register(local, operation, func(ctx context.Context, in *In) (*jsonAnswer[Body], error) {
		body, err := handle(ctx, in)
		if err != nil {
			return nil, problemOf(err)
		}
		return &jsonAnswer[Body]{body}, nil
	})
}

func badRequest(err error) error {
	return api.NewProblem(http.StatusBadRequest, string(remote.CodeBadRequest), err.Error())
}

func problemOf(err error) *api.Problem {
	if problem, ok := errors.AsType[*api.Problem](err); ok {
		return problem
	}
	if _, ok := errors.AsType[userauth.StorageError](err); ok {
		return api.NewProblem(http.StatusServiceUnavailable, CodeLoginUnavailable, "Could not use this computer's logins, and none was given up: "+err.Error()+".")
	}
	return api.NewProblem(http.StatusInternalServerError, string(remote.CodeInternal), err.Error())
}

type selectionKey struct{}

// WithSelection returns a context in which [Selected] asks selected.
func WithSelection(ctx context.Context, selected func() (Target, error)) context.Context {
	return context.WithValue(ctx, selectionKey{}, selected)
}

var errNoSelection = api.NewProblem(http.StatusConflict, CodeActiveServerRequired, "No server is selected. Choose a workspace, or sign in to a server.")

// Selected returns a local request's selection, or the problem ACTIVE_SERVER_REQUIRED.
func Selected(ctx context.Context) (Target, error) {
	if selected, ok := ctx.Value(selectionKey{}).(func() (Target, error)); ok {
		return selected()
	}
	return Target{}, errNoSelection
}
