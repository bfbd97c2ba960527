package server_test

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server"
	"github.com/agentteam/agentteam/server/store"
)

func TestEveryRouteButThePublicOnesNeedsAToken(t *testing.T) {
	r := start(t, server.Config{})
	key := r.enrol("laptop").Key
	var document struct {
		Paths map[string]map[string]struct{ Responses map[string]any }
	}
	if err := json.Unmarshal([]byte(r.get("/api/v1/openapi.json", "Authorization", "").body), &document); err != nil {
		t.Fatal(err)
	}
	if document.Paths["/api/v1/workspaces/{workspace}/machines/{machine}/folders/{folder}/files/{path}"]["get"].Responses["206"] == nil {
		t.Error("the files route is not described")
	}
	for path, operations := range document.Paths {
		for method, operation := range operations {
			if operation.Responses["default"] == nil {
				t.Errorf("%s %s does not describe its problems", method, path)
			}
			route := regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, "x")
			for _, authorization := range []string{"", "Bearer", "Bearer att_wrong", "Bearer " + key, "Basic " + r.token} {
				a := r.do(r.request(strings.ToUpper(method), route, "", "Authorization", authorization))
				itsOwnKey := path == "/api/v1/enrolments/current" && authorization == "Bearer "+key
				if public := path == "/healthz" || path == "/api/v1/enrolments" || strings.HasPrefix(path, "/api/v1/auth") && path != "/api/v1/auth/sign-out" || itsOwnKey; public == (a.status == http.StatusUnauthorized) {
					t.Errorf("%s %s with %.10q: %d", method, path, authorization, a.status)
				}
			}
		}
	}
	r.get(machinesRoute, "Authorization", "").wantProblem(t, 401, "UNAUTHENTICATED").wantHeader(t, "WWW-Authenticate", "Bearer")
}

func TestMetricsAreNotPublicEvenOnLoopback(t *testing.T) {
	r := start(t, server.Config{Metrics: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "figures") })})
	r.get("/metrics", "Authorization", "").wantProblem(t, 401, "UNAUTHENTICATED")
	r.get("/metrics").want(t, 200, "figures")
}

func TestTokenMadeBesideARunningServerWorksAtOnce(t *testing.T) {
	r := start(t, server.Config{})
	r.get(machinesRoute).want(t, 200, "{\"machines\":[]}\n")
	r.token = must(r.operator().Token(t.Context(), store.ServiceToken))
	r.get(machinesRoute).want(t, 200, "{\"machines\":[]}\n")
}

func TestBadRequestsGetProblemsAndNoRedirect(t *testing.T) {
	r := start(t, server.Config{})
	r.connectLaptop()
	for _, path := range []string{"../../other/files/x", "a/../digits", "..", "./digits", "/etc/passwd", "a//b"} {
		r.get(filesRoute+path).wantProblem(t, 400, "INVALID_PATH")
		r.get(folderRoute+"/tree/"+path).wantProblem(t, 400, "INVALID_PATH")
	}
	for _, route := range []string{"/api/v2", machinesRoute + "/", machinesRoute + "/other/folders", "/api/v1/workspaces/other/machines", machinesRoute + "/%00%ff/folders", folderRoute + "/files"} {
		r.get(route).wantProblem(t, 404, "NOT_FOUND")
	}
	for _, route := range []string{folderRoute + "/tree?limit=0", folderRoute + "/tree/a?limit=10001", folderRoute + "/tree?limit=many", filesRoute + "digits?download=please"} {
		r.get(route).wantProblem(t, 400, "BAD_REQUEST")
	}
	r.do(r.request(http.MethodPatch, filesRoute+"digits", "")).wantProblem(t, 405, "METHOD_NOT_ALLOWED").wantHeader(t, "Allow", "GET, HEAD, PUT, DELETE")
	r.get(filesRoute+"digits").want(t, 200, digits)
}

func TestBadEnrolmentsEchoNoSecret(t *testing.T) {
	r := start(t, server.Config{})
	post := func(body string) answer {
		a := r.do(r.request(http.MethodPost, "/api/v1/enrolments", body, "Content-Type", "application/json"))
		if strings.Contains(a.body, "SECRET") {
			t.Errorf("the answer repeats the token: %s", a.body)
		}
		return a
	}
	post(`{"token":"SECRET","name":"a"}`).wantProblem(t, 403, "INVITE_UNKNOWN")
	post(`{"token":"SECRET","name":"a:b"}`).wantProblem(t, 400, "BAD_NAME")
	for _, body := range []string{"", `{"token":"SECRET"`, `{"token":"SECRET"}`, `["SECRET"]`} {
		post(body).wantProblem(t, 400, "BAD_REQUEST")
	}
	post(`{"token":"SECRET`+strings.Repeat("x", 5000)+`"}`).wantProblem(t, 413, "TOO_LARGE")
}

func TestUsedAndExpiredInvites(t *testing.T) {
	r := start(t, server.Config{})
	used, expired := must(r.operator().Invite(t.Context(), "ADMIN", "", time.Hour)), must(r.data.Invite(t.Context(), "", "", -time.Second))
	if used.URL != r.URL() || used.Pin != r.data.Pin().String() {
		t.Errorf("the invite leads to %s, %s", used.URL, used.Pin)
	}
	if got := must(r.client().Enrol(t.Context(), used.Token, "first")); got.Owner.Name != "admin" || got.Workspace.Name != "default" {
		t.Errorf("enrolled as %v in %v", got.Owner, got.Workspace)
	}
	for code, join := range map[string]api.Join{api.CodeInviteUsed: used, api.CodeInviteExpired: expired} {
		_, err := r.client().Enrol(t.Context(), join.Token, "second")
		if problem, ok := errors.AsType[*api.Problem](err); !ok || problem.Code != code {
			t.Errorf("got %v, want %s", err, code)
		}
	}
}

func TestOfflineMachine(t *testing.T) {
	r := start(t, server.Config{})
	id := r.enrol("laptop").Machine.ID
	r.get(filesRoute+"digits").wantProblem(t, 503, "MACHINE_OFFLINE").wantHeader(t, "Server-Timing", "")
	r.get(machinesRoute+"/"+id+"/folders").wantProblem(t, 503, "MACHINE_OFFLINE")
	if got := r.machine(); got != (api.Machine{ID: id, Name: "laptop"}) {
		t.Errorf("listed as %+v", got)
	}
}
