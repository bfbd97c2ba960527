package gateway_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"go.uber.org/goleak"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon"
	"github.com/agentteam/agentteam/daemon/control"
	"github.com/agentteam/agentteam/daemon/enrol"
	"github.com/agentteam/agentteam/daemon/gateway"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/daemon/uisession"
	"github.com/agentteam/agentteam/daemon/userauth"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	activeRoute     = "/api/internal/servers/active"
	availableRoute  = "/api/internal/servers/available"
	onboardingRoute = "/api/internal/onboarding/"
	computerRoute   = "/api/internal/computer"
	machinesRoute   = "/api/v1/workspaces/default/machines"
	eventsRoute     = "/api/v1/workspaces/default/events"
	meRoute         = "/api/v1/me"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// transcript is text that several goroutines write.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *transcript) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *transcript) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// desk is a real daemon.
type desk struct {
	t       *testing.T
	home    string
	log     transcript
	control *control.Client
	stop    func()
}

func newDesk(t *testing.T) *desk {
	d := &desk{t: t, home: t.TempDir()}
	d.start()
	t.Cleanup(func() { d.stop() })
	return d
}

func (d *desk) keyFile() string { return filepath.Join(d.home, "device.key") }

func (d *desk) start() {
	logger := slog.New(slog.NewTextHandler(&d.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	running := must(daemon.Start(context.Background(), daemon.Config{Home: d.home, Keys: userauth.KeyFile(d.keyFile()), Version: "test", Logger: logger}))
	d.stop = sync.OnceFunc(func() { check(d.t, running.Close()) })
	d.control = must(control.Attach(d.t.Context(), d.home))
}

func (d *desk) restart() {
	d.stop()
	d.start()
}

// join does as "agentteam join --no-agents".
func (d *desk) join(s *site) {
	server, token, err := enrol.Invited(s.joinString().String(), "")
	check(d.t, err)
	server.Machine = "joined"
	must(enrol.Join(d.t.Context(), d.home, server, token))
}

func (d *desk) servers() []profile.Server { return must(profile.Load(d.home)).Servers }

func (d *desk) authFile() string { return string(must(os.ReadFile(userauth.Path(d.home)))) }

// window is a renderer.
type window struct {
	t     *testing.T
	base  string
	lease uisession.Lease
	http  *http.Client
	// heard is every header and body that it has been sent.
	heard transcript
}

func (d *desk) open() *window {
	return newWindow(d.t, d.receipt().URL, d.lease("/reconcile", ""))
}

// receipt is what the desktop app's host knows of the daemon.
func (d *desk) receipt() (r struct{ URL, Capability string }) {
	if err := json.Unmarshal(must(os.ReadFile(filepath.Join(d.home, "daemon.json"))), &r); err != nil {
		d.t.Fatal(err)
	}
	return r
}

// lease asks the control plane as that host does.
func (d *desk) lease(operation, session string) uisession.Lease {
	return as[uisession.Lease](newWindow(d.t, d.receipt().URL, uisession.Lease{}).do(
		http.MethodPost, gateway.Prefix+"/control/v2/ui-sessions"+operation,
		map[string]any{"process": d.control.Process, "owner": d.control.Owner, "session": session},
		"AgentTeam-Control", d.receipt().Capability, "AgentTeam-Instance", d.control.Instance))
}

func newWindow(t *testing.T, base string, lease uisession.Lease) *window {
	w := &window{t: t, base: base, lease: lease, http: &http.Client{
		Transport:     &http.Transport{DisableCompression: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	t.Cleanup(w.http.CloseIdleConnections)
	return w
}

// request sends a body that is no reader as JSON. Headers come as name, value, name, ...
func (w *window) request(method, route string, body any, headers ...string) *http.Request {
	reader, raw := body.(io.Reader)
	if body != nil && !raw {
		reader = bytes.NewReader(must(json.Marshal(body)))
	}
	r := must(http.NewRequestWithContext(w.t.Context(), method, w.base+route, reader))
	r.Header.Set("Authorization", "Bearer "+w.lease.Bearer)
	r.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	return r
}

type answer struct {
	t      *testing.T
	status int
	header http.Header
	body   string
}

func (w *window) send(r *http.Request) answer {
	response, err := w.http.Do(r)
	if err != nil {
		return answer{t: w.t, body: err.Error()}
	}
	defer response.Body.Close()
	body := must(io.ReadAll(response.Body))
	_ = response.Header.Write(&w.heard)
	_, _ = w.heard.Write(body)
	return answer{w.t, response.StatusCode, response.Header, string(body)}
}

func (w *window) do(method, route string, body any, headers ...string) answer {
	return w.send(w.request(method, route, body, headers...))
}

func (w *window) get(route string, headers ...string) answer {
	return w.do(http.MethodGet, route, nil, headers...)
}

func (w *window) post(route string, body any) answer { return w.do(http.MethodPost, route, body) }

// follow returns the body of an answer that goes on.
func (w *window) follow(route string) io.Reader {
	w.t.Helper()
	response, err := w.http.Do(w.request(http.MethodGet, route, nil))
	check(w.t, err)
	w.t.Cleanup(func() { response.Body.Close() })
	if response.StatusCode != http.StatusOK {
		w.t.Fatalf("%s: %s", route, response.Status)
	}
	return response.Body
}

func (w *window) dial(route string) *websocket.Conn {
	w.t.Helper()
	options := &websocket.DialOptions{HTTPClient: w.http, HTTPHeader: http.Header{"Origin": {"app://agentteam"}}}
	conn, _, err := websocket.Dial(w.t.Context(), w.base+route+"?accessToken="+w.lease.Bearer, options) //nolint:bodyclose // the connection owns it
	check(w.t, err)
	w.t.Cleanup(func() { _ = conn.CloseNow() })
	return conn
}

func next(t *testing.T, conn *websocket.Conn) (active gateway.ActiveServer, err error) {
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	err = wsjson.Read(ctx, conn, &active)
	return active, err
}

func (a answer) want(status int) answer {
	a.t.Helper()
	if a.status != status {
		a.t.Fatalf("got %d %.400s, want %d", a.status, a.body, status)
	}
	return a
}

func (a answer) refused(status int, code string) api.Problem {
	a.t.Helper()
	var problem api.Problem
	if json.Unmarshal([]byte(a.body), &problem) != nil || a.status != status || problem.Code != code || problem.Detail == "" {
		a.t.Errorf("got %d %.400s, want %d %s", a.status, a.body, status, code)
	}
	return problem
}

func as[T any](a answer) (value T) {
	a.t.Helper()
	if a.status/100 != 2 {
		a.t.Fatalf("got %d %.400s", a.status, a.body)
	}
	check(a.t, json.Unmarshal([]byte(a.body), &value))
	return value
}

func (w *window) active() gateway.ActiveServer {
	w.t.Helper()
	return as[gateway.ActiveServer](w.get(activeRoute))
}

func (w *window) choose(id string) gateway.ActiveServer {
	w.t.Helper()
	return as[gateway.ActiveServer](w.do(http.MethodPut, activeRoute, gateway.Choice{ID: id}))
}

func (w *window) signIn(s *site) gateway.SignedIn {
	w.t.Helper()
	return as[gateway.SignedIn](w.post(onboardingRoute+"link", gateway.LinkSignIn{Link: s.link()}))
}

// enter signs in and selects the first workspace.
func (w *window) enter(s *site) gateway.Target {
	w.t.Helper()
	return *w.choose(w.signIn(s).Targets[0].ID).Target
}

// entered is a window with a selection, for a person who has a machine elsewhere.
func entered(t *testing.T) (*site, *desk, *window) {
	t.Parallel()
	s, d := newSite(t), newDesk(t)
	s.enrol("elsewhere")
	w := d.open()
	w.enter(s)
	return s, d, w
}
