package localapi

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/agentteam/agentteam/api/openapi"
	"github.com/agentteam/agentteam/daemon/gateway"
	"github.com/agentteam/agentteam/daemon/journal"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/quictransport"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rig is the routes over a real profile and journal, of a machine with the servers
// "work" and "play".
type rig struct {
	Machine
	t        testing.TB
	home     string
	mux      *http.ServeMux
	journal  *journal.Journal
	selected *gateway.Target
}

func (*rig) Serve(_ []profile.Server, commit func() error) error { return commit() }
func (*rig) AwaitServer(context.Context, string) error           { return nil }
func (*rig) Runs(profile.Server) bool                            { return true }

func newRig(t testing.TB) *rig {
	r, logger := &rig{t: t, home: t.TempDir(), mux: http.NewServeMux()}, slog.New(slog.DiscardHandler)
	var servers []profile.Server
	for i, name := range []string{"work", "play"} {
		servers = append(servers, profile.Server{Name: name, URL: "https://127.0.0.1:1", Pin: quictransport.Pin{byte(i + 1)}, Machine: "laptop", Key: "hush-" + name})
	}
	must(t, profile.Save(r.home, &profile.Profile{Servers: servers}))
	var err error
	r.Profile, err = profile.Open(r.home, logger)
	must(t, err)
	must(t, r.Profile.Start(r))
	t.Cleanup(r.Profile.Close)
	r.journal, err = journal.Open(filepath.Join(r.home, "agents", "journal.db"), logger)
	must(t, err)
	t.Cleanup(func() { must(t, r.journal.Close()) })
	r.Book = func(server profile.Server) *journal.Book { return r.journal.Of(server.Name) }
	r.Routes(humago.New(r.mux, openapi.Config("test", "0")))
	return r
}

// call fails the test on another status, and on any secret in the answer.
func call[Answer any](r *rig, status int, method, path, body string) (answer Answer) {
	r.t.Helper()
	ctx := r.t.Context()
	if r.selected != nil {
		ctx = gateway.WithSelection(ctx, func() (gateway.Target, error) { return *r.selected, nil })
	}
	w := httptest.NewRecorder()
	r.mux.ServeHTTP(w, httptest.NewRequestWithContext(ctx, method, gateway.Prefix+"/machine"+path, strings.NewReader(body)))
	if w.Code != status || strings.Contains(w.Body.String(), "hush") {
		r.t.Fatalf("%s %s: %d %s", method, path, w.Code, w.Body)
	}
	must(r.t, json.Unmarshal(w.Body.Bytes(), &answer))
	return answer
}
