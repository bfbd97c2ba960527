package gateway_test

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/server"
	"github.com/agentteam/agentteam/server/store"
)

// site is a real server. Its url is that of a reverse proxy, where a test can watch
// what arrives, break things, and add the routes that the server lacks.
type site struct {
	t      *testing.T
	data   *server.Data
	server *server.Server
	url    string
	// admin calls the server directly, as its first user.
	admin *client.Client
	// backend is the server as the reverse proxy sees it.
	backend http.Handler

	down     atomic.Bool
	arrived  transcript // each request's line and headers
	requests atomic.Int32
	handlers sync.Map // by path
}

func newSite(t *testing.T, configure ...func(*server.Config)) *site {
	s := &site{t: t, data: must(server.OpenData(t.Context(), t.TempDir()))}
	t.Cleanup(func() { s.data.Close() })
	config := server.Config{Listen: "127.0.0.1:0", LocalListen: "127.0.0.1:0", Logger: slog.New(slog.DiscardHandler)}
	for _, change := range configure {
		change(&config)
	}
	ctx, cancel := context.WithCancel(context.Background())
	s.server = must(server.Listen(ctx, s.data, config))
	var serving sync.WaitGroup
	serving.Go(func() { _ = s.server.Serve(ctx) })

	transport := &http.Transport{}
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(s.server.LocalURL())))
	proxy.Transport, proxy.ErrorLog = transport, log.New(io.Discard, "", 0)
	s.backend = proxy
	front := httptest.NewServer(s)
	t.Cleanup(func() {
		front.CloseClientConnections()
		front.Close()
		transport.CloseIdleConnections()
		cancel()
		serving.Wait()
	})
	s.url, s.admin = front.URL, client.New(s.server.LocalURL(), must(s.data.Token(t.Context(), store.PersonalToken)), transport)
	return s
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if s.down.Load() {
		panic(http.ErrAbortHandler)
	}
	s.requests.Add(1)
	_, _ = s.arrived.Write(must(httputil.DumpRequest(r, false)))
	if handler, ok := s.handlers.Load(r.URL.Path); ok {
		handler.(http.HandlerFunc)(w, r)
	} else {
		s.backend.ServeHTTP(w, r)
	}
}

func (s *site) handle(path string, handler http.HandlerFunc) { s.handlers.Store(path, handler) }

func (s *site) restore(path string) { s.handlers.Delete(path) }

func refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(api.NewProblem(status, code, "No."))
}

// link signs the first user in, through the reverse proxy.
func (s *site) link() string { return must(s.data.SignInLink(s.t.Context(), s.url)) }

func (s *site) joinString() api.Join { return must(s.data.Invite(s.t.Context(), "", "", time.Hour)) }

func (s *site) enrol(name string) api.Enrolment {
	return must(s.admin.Enrol(s.t.Context(), s.joinString().Token, name))
}

func (s *site) machines() []api.Machine { return must(s.admin.Machines(s.t.Context())) }

// endLogins revokes every login of the first user.
func (s *site) endLogins() {
	for _, login := range must(s.admin.Logins(s.t.Context())) {
		check(s.t, s.admin.RevokeLogin(s.t.Context(), login.ID))
	}
}
