package server_test

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/server"
	"github.com/agentteam/agentteam/server/store"
)

const (
	machinesRoute = "/api/v1/workspaces/default/machines"
	folderRoute   = machinesRoute + "/laptop/folders/app"
	filesRoute    = folderRoute + "/files/"
)

var silent = slog.New(slog.DiscardHandler)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// rig is a server on real loopback sockets, with a token.
type rig struct {
	*server.Server
	t      *testing.T
	dir    string
	config server.Config
	data   *server.Data
	token  string
	plain  *http.Client
	stop   func()
}

func start(t *testing.T, config server.Config) *rig {
	t.Helper()
	r := &rig{t: t, dir: t.TempDir(), config: config}
	r.data = must(server.OpenData(t.Context(), r.dir))
	t.Cleanup(func() { r.data.Close() })
	r.token = must(r.data.Token(t.Context(), store.PersonalToken))
	r.plain = &http.Client{
		Transport:     &http.Transport{DisableCompression: true, ExpectContinueTimeout: time.Minute},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	t.Cleanup(r.plain.CloseIdleConnections)
	r.config.Listen, r.config.LocalListen, r.config.Logger = cmp.Or(config.Listen, "127.0.0.1:0"), "127.0.0.1:0", cmp.Or(config.Logger, silent)
	r.serve()
	t.Cleanup(func() { r.stop() })
	return r
}

func (r *rig) serve() {
	ctx, cancel := context.WithCancel(context.Background())
	srv := must(server.Listen(ctx, r.data, r.config))
	r.Server, r.config.Listen = srv, srv.Addr().String()
	ended := make(chan error)
	go func() { ended <- srv.Serve(ctx) }()
	r.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			r.t.Errorf("Serve: %v", err)
		}
	})
}

// operator opens the data a second time, as a command beside the server does.
func (r *rig) operator() *server.Data {
	data := must(server.OpenData(r.t.Context(), r.dir))
	r.t.Cleanup(func() { data.Close() })
	return data
}

func (r *rig) dialer() *quictransport.Dialer {
	return must(quictransport.NewDialer(quictransport.DialerConfig{URL: "https://" + r.Addr().String(), Pin: r.data.Pin()}))
}

// client calls over TLS, trusting the pin.
func (r *rig) client() *client.Client {
	transport := r.dialer().HTTPTransport()
	r.t.Cleanup(transport.CloseIdleConnections)
	return client.New("https://"+r.Addr().String(), r.token, transport)
}

func (r *rig) enrol(name string) api.Enrolment {
	join := must(r.data.Invite(r.t.Context(), "", "", time.Hour))
	return must(r.client().Enrol(r.t.Context(), join.Token, name))
}

// request makes one for the plain listener. Headers come as name, value, name, ...
func (r *rig) request(method, route, body string, headers ...string) *http.Request {
	req := must(http.NewRequestWithContext(r.t.Context(), method, r.LocalURL()+route, strings.NewReader(body)))
	req.Header.Set("Authorization", "Bearer "+r.token)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	return req
}

type answer struct {
	status int
	header http.Header
	body   string
	cut    error
}

func (r *rig) do(req *http.Request) answer {
	resp, err := r.plain.Do(req)
	if err != nil {
		return answer{cut: err}
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return answer{resp.StatusCode, resp.Header, string(body), err}
}

func (r *rig) get(route string, headers ...string) answer {
	return r.do(r.request(http.MethodGet, route, "", headers...))
}

func (a answer) want(t *testing.T, status int, body string) answer {
	t.Helper()
	if a.status != status || a.body != body || a.cut != nil {
		t.Errorf("got %d, %d bytes %.200q, %v; want %d, %d bytes %.40q", a.status, len(a.body), a.body, a.cut, status, len(body), body)
	}
	return a
}

func (a answer) wantHeader(t *testing.T, name, value string) answer {
	t.Helper()
	if got := a.header.Get(name); got != value {
		t.Errorf("%s is %q, want %q", name, got, value)
	}
	return a
}

func (a answer) wantProblem(t *testing.T, status int, code string) answer {
	t.Helper()
	var problem api.Problem
	err := json.Unmarshal([]byte(a.body), &problem)
	if err != nil || a.status != status || problem.Status != status || problem.Code != code || problem.Detail == "" {
		t.Errorf("got %d %.300q, %v; want %d %s", a.status, a.body, a.cut, status, code)
	}
	return a.wantHeader(t, "Content-Type", api.ProblemType)
}

func (r *rig) machine() api.Machine {
	var list api.Machines
	if err := json.Unmarshal([]byte(r.get(machinesRoute).body), &list); err != nil {
		r.t.Fatal(err)
	}
	return list.Machines[0]
}

// eventually waits for what happens on real sockets, where no clock can be faked.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
