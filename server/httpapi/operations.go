package httpapi

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/session/remote"
)

// Health is the answer of a server that takes requests.
type Health struct {
	Status string `json:"status" enum:"ok"`
}

// addOperations adds the routes that are about the server itself.
func (s *service) addOperations() {
	route(s, huma.Operation{OperationID: "get-health", Method: http.MethodGet, Path: healthPath, Summary: "See whether the server is up", Security: anyone},
		func(context.Context, *struct{}) (Health, error) { return Health{"ok"}, nil })
	if s.Metrics != nil {
		s.mux.HandleFunc("GET /metrics", s.serveMetrics)
	}
}

// serveMetrics asks for a token on loopback too, because a reverse proxy there
// brings the whole world.
func (s *service) serveMetrics(w http.ResponseWriter, r *http.Request) {
	if !exchangeOf(r.Context()).caller.User.Admin {
		s.fail(w, remote.Errorf(api.CodeForbidden, `Metrics are for administrators. Use a token from "agentteam server token --service".`))
		return
	}
	s.Metrics.ServeHTTP(w, r)
}
