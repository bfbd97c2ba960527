package gateway_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/control"
	"github.com/agentteam/agentteam/daemon/gateway"
	"github.com/agentteam/agentteam/daemon/profile"
)

// A change here needs a run of the desktop app under its own scheme as well.
func TestTheCORSPolicyIsExactlyThis(t *testing.T) {
	s, d, w := entered(t)
	const development = "http://127.0.0.1:5173"
	must(control.Apply(t.Context(), d.home, profile.Change{Desktop: &profile.Desktop{DevOrigins: []string{development}}}))
	policy := func(a answer) string {
		for name := range a.header {
			if !strings.HasPrefix(name, "Access-Control-") {
				delete(a.header, name)
			}
		}
		return fmt.Sprint(a.header)
	}
	for _, origin := range []string{"app://agentteam", development} {
		preflight := w.do(http.MethodOptions, meRoute, nil, "Origin", origin, "Authorization", "", "Access-Control-Request-Headers", "x-anything").want(http.StatusNoContent)
		if got, want := policy(preflight), fmt.Sprint(http.Header{
			"Access-Control-Allow-Origin":  {origin},
			"Access-Control-Allow-Methods": {"GET, HEAD, POST, PUT, PATCH, DELETE"},
			"Access-Control-Allow-Headers": {"AgentTeam-Origin, Authorization, Content-Type, Idempotency-Key, If-Match, If-None-Match, If-Range, Last-Event-ID, Range"},
			"Access-Control-Max-Age":       {"7200"},
		}); got != want {
			t.Errorf("the preflight is\n%s, want\n%s", got, want)
		}
		for _, a := range []answer{w.get(meRoute, "Origin", origin), w.get(activeRoute, "Origin", origin), w.get(meRoute, "Origin", origin, "Authorization", "")} {
			if got, want := policy(a), fmt.Sprint(http.Header{
				"Access-Control-Allow-Origin":   {origin},
				"Access-Control-Expose-Headers": {"AgentTeam-Size, Content-Disposition, Content-Range, ETag, Retry-After, Server-Timing"},
			}); got != want {
				t.Errorf("a %d has\n%s, want\n%s", a.status, got, want)
			}
		}
	}
	if got := policy(w.get(meRoute).want(http.StatusOK)); got != "map[]" {
		t.Errorf("a request without an origin got %s", got)
	}
	before := s.requests.Load()
	for _, origin := range []string{"null", "*", "app://agentteam.example", "app://agentteam:1", "http://localhost:5173", "http://127.0.0.1:5174", w.base} {
		for _, method := range []string{http.MethodOptions, http.MethodPost} {
			a := w.do(method, meRoute, nil, "Origin", origin)
			if a.refused(http.StatusForbidden, api.CodeForbidden); policy(a) != "map[]" {
				t.Errorf("%s got %v", origin, a.header)
			}
		}
	}
	foreign := w.request(http.MethodGet, meRoute, nil)
	foreign.Host = "rebound.example"
	w.send(foreign).want(http.StatusMisdirectedRequest)
	if s.requests.Load() != before {
		t.Error("a refused request reached the server")
	}
}

func TestSomePathsNeverReachTheServer(t *testing.T) {
	s, _, w := entered(t)
	before := s.requests.Load()
	for _, path := range []string{
		"/api/internal", "/api/internal/", "/api/internal/new", "/API/Internal/runtime", "//api//internal/runtime", "/api/./internal/runtime",
		"/api/v1/../internal/runtime", "/api/v1/%2e%2e/internal/runtime", "/api/%69nternal/new", "/api/%2569nternal/runtime", "/api%2Finternal%2Fnew",
		"/api%5Cinternal%5Cruntime", "/api/internal;a=b/runtime", "/api/internal%20/runtime", "/api/v1/..;/internal/runtime", "/api/internal%3F",
	} {
		w.get(path).refused(http.StatusNotFound, api.CodeNotFound)
	}
	w.get("/api/internal/../v1/me").refused(http.StatusBadRequest, "INVALID_PATH")
	w.get("/api/internal/control/v2/identity").want(http.StatusUnauthorized)
	for _, path := range []string{"auth/password", "auth/link", "auth/refresh", "auth/oidc/sign-in", "auth/sign-out", "enrolments", "AUTH/%72efresh", "auth//link/"} {
		w.post("/api/v1/"+path, struct{}{}).refused(http.StatusForbidden, api.CodeForbidden)
	}
	w.do(http.MethodTrace, meRoute, nil).refused(http.StatusMethodNotAllowed, api.CodeMethodNotAllowed)
	if s.requests.Load() != before {
		t.Errorf("the server got:\n%s", s.arrived.String())
	}
	for _, path := range []string{"/api/v1/auth", "/api/internals", "/api/v1/workspaces/default/machines/m/folders/f/files/api/internal/a.go"} {
		if w.get(path); !strings.Contains(s.arrived.String(), "GET "+path+" ") {
			t.Errorf("%s was kept back", path)
		}
	}
}

func TestOnlyReadResourcesTakeTheSessionInTheirURL(t *testing.T) {
	s, d, w := entered(t)
	const workspace, folder = "/api/v1/workspaces/default", machinesRoute + "/m/folders/f"
	inURL := func(method, route string) answer {
		return w.do(method, route+"?download=1&accessToken="+w.lease.Bearer, nil, "Authorization", "")
	}
	for _, route := range []string{
		eventsRoute, workspace + "/attachments/a", workspace + "/memories/m/notes/a/b.md", workspace + "/agents/a/trajectory/7",
		folder + "/files/a/b.png", folder + "/archive", folder + "/archive/src", folder + "/review/diff",
	} {
		s.handle(route, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.URL.RawQuery) })
		if a := inURL(http.MethodGet, route).want(http.StatusOK); a.body != "download=1" || a.header.Get("Cache-Control") != "no-store" {
			t.Errorf("%s gave %+v", route, a)
		}
		inURL(http.MethodDelete, route).refused(http.StatusUnauthorized, gateway.CodeUISessionInvalid)
	}
	for _, route := range []string{meRoute, machinesRoute, activeRoute, workspace + "/memories/m/notes", workspace + "/agents/a/trajectory", folder + "/tree", folder + "/files/../../../../../../../me", "/"} {
		inURL(http.MethodGet, route).refused(http.StatusUnauthorized, gateway.CodeUISessionInvalid)
	}
	s.down.Store(true)
	inURL(http.MethodGet, eventsRoute).refused(http.StatusBadGateway, gateway.CodeRemoteUnreachable)
	if strings.Contains(s.arrived.String()+d.log.String()+w.heard.String(), w.lease.Bearer) {
		t.Error("the UI session was forwarded, logged or repeated")
	}
}

func TestEveryLocalRouteNeedsASession(t *testing.T) {
	t.Parallel()
	w := newDesk(t).open()
	paths := gateway.OpenAPI("test").Paths
	if paths[activeRoute] == nil {
		t.Fatal("the selection is not described")
	}
	for path := range paths {
		for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete} {
			for _, authorization := range []string{"", "Bearer " + w.lease.Session, "Basic " + w.lease.Bearer} {
				w.do(method, path, nil, "Authorization", authorization).refused(http.StatusUnauthorized, gateway.CodeUISessionInvalid)
			}
		}
	}
	if runtime := as[gateway.Descriptor](w.get("/api/internal/runtime")); runtime.Version != "test" || runtime.MachineName == "" {
		t.Errorf("the runtime is %+v", runtime)
	}
	for _, route := range []string{"/", meRoute} { // The daemon serves no page of its own.
		w.get(route).refused(http.StatusConflict, gateway.CodeActiveServerRequired)
	}
	w.post(computerRoute, struct{}{}).refused(http.StatusConflict, gateway.CodeActiveServerRequired)
	w.do(http.MethodPut, activeRoute, gateway.Choice{ID: "http://127.0.0.1:1"}).refused(http.StatusNotFound, api.CodeNotFound)
	w.do(http.MethodPut, activeRoute, map[string]string{"id": "a", "session": "b"}).refused(http.StatusBadRequest, "BAD_REQUEST")
}
