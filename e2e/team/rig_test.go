//go:build unix

package team

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/oauth2-proxy/mockoidc"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/daemon"
	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/agent/acp/acptest"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/internal/git/gittest"
	"github.com/agentteam/agentteam/server"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/store"
)

const (
	workspace = api.Prefix + "/workspaces/default"
	appRoute  = workspace + "/machines/laptop/folders/app"
)

var silent = slog.New(slog.DiscardHandler)

func TestMain(m *testing.M) {
	acptest.Main()
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func errOf[T any](_ T, err error) error { return err }

// site is a server whose workspace belongs to boss. Its member host has the machine
// "laptop", which shares the repository app.
type site struct {
	*testing.T
	ctx    context.Context
	server *server.Server
	data   *server.Data
	store  *store.Store
	auth   *auth.Authority
	http   *http.Client

	boss, host person
	app        gittest.Dir
	laptop     *machine
}

type person struct {
	*client.Client
	user  store.User
	token string
}

type machine struct {
	api.Enrolment
	home string
	stop func()
}

func start(t *testing.T, files ...string) *site {
	s := &site{T: t, ctx: t.Context(), app: gittest.Repository(t, files...), http: &http.Client{Transport: &http.Transport{}}}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("SHELL", "/bin/sh")
	t.Setenv("DBUS_SYSTEM_BUS_ADDRESS", "unix:path="+filepath.Join(t.TempDir(), "none"))
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	s.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	dir := t.TempDir()
	s.data = must(server.OpenData(s.ctx, dir))
	s.store = must(store.Open(s.ctx, must(filepath.Glob(filepath.Join(dir, "*.db")))[0]))
	s.auth = auth.New(s.store)
	oidc := must(mockoidc.Run())
	t.Cleanup(func() { check(oidc.Shutdown()) })
	provider := &auth.ProviderConfig{Issuer: oidc.Issuer(), ClientID: oidc.ClientID, ClientSecret: oidc.ClientSecret}
	metrics := http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})
	s.server = must(server.Listen(s.ctx, s.data, server.Config{Listen: "127.0.0.1:0", LocalListen: "127.0.0.1:0", Metrics: metrics, OIDC: provider, PushAllow: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}, Logger: silent}))
	serving, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- s.server.Serve(serving) }()
	t.Cleanup(func() {
		s.http.CloseIdleConnections()
		stop()
		check(errors.Join(<-ended, s.store.Close(), s.data.Close()))
	})
	s.boss = s.signIn(must(s.store.FirstUser(s.ctx)))
	s.host = s.member("host")
	s.laptop = s.join(s.host, "laptop")
	s.run(s.laptop, profile.Folder{Name: "app", Path: s.app.Path, Write: true}, profile.Folder{Name: "diary", Path: t.TempDir(), Write: true})
	return s
}

func (s *site) as(token string) person {
	return person{Client: client.New(s.server.LocalURL(), token, s.http.Transport), token: token}
}

func (s *site) signIn(user store.User) person {
	p := s.as(must(s.auth.IssueToken(s.ctx, user, store.PersonalToken)))
	p.user = user
	return p
}

func (s *site) member(name string) person {
	return s.signIn(must(s.store.AddUser(s.ctx, name, must(s.store.WorkspaceOf(s.ctx, s.boss.user.ID, api.DefaultWorkspace)).ID)))
}

func (s *site) invite(owner person) string {
	return must(s.data.Invite(s.ctx, owner.user.Name, "", time.Hour)).Token
}

func (s *site) join(owner person, name string) *machine {
	return &machine{Enrolment: must(s.as("").Enrol(s.ctx, s.invite(owner), name)), home: s.TempDir()}
}

func (s *site) run(m *machine, folders ...profile.Folder) {
	d := must(daemon.Start(s.ctx, daemon.Config{Home: m.home, Logger: silent, Profile: &profile.Profile{
		Settings: agent.Settings{Runtimes: []agent.RuntimeSettings{{Name: "scripted", Command: acptest.Command(m.home)}}},
		Servers:  []profile.Server{{Name: "work", URL: s.server.URL(), Pin: s.data.Pin(), Machine: m.Machine.Name, Key: m.Key, Agents: true, Folders: folders}},
	}}))
	m.stop = sync.OnceFunc(func() { check(d.Close()) })
	s.Cleanup(m.stop)
	check(d.Await(s.ctx))
}

func (s *site) hire(name string) api.Agent {
	return must(s.host.CreateAgent(s.ctx, api.NewAgent{Name: name, Machine: "laptop", Runtime: "scripted", Folder: "app"}))
}

// tokenOf replaces the token that an agent's machine holds, which no test can get at. The
// agent must have had a turn, or its machine may yet be given a newer one.
func (s *site) tokenOf(agent api.Agent, on *machine) (token string) {
	check(s.store.Update(s.ctx, on.Workspace.ID, func(tx *store.Tx) (err error) {
		token, err = auth.IssueAgentToken(tx, agent.ID)
		return err
	}))
	return token
}

func (s *site) say(who person, to, text string) api.Sent {
	return must(who.Send(s.ctx, to, api.NewMessage{Text: text}, ""))
}

func (s *site) await(who person, turn string, status api.TurnStatus) (now api.Turn) {
	s.Helper()
	s.eventually("the turn is "+string(status), func() bool {
		now = must(who.Turn(s.ctx, turn))
		return now.Status == status
	})
	return now
}

// request waits until a turn on the laptop asks for something.
func (s *site) request(turn string) (id string) {
	s.Helper()
	s.eventually("the turn asks", func() bool {
		for _, approval := range must(s.host.Approvals(s.ctx, "")) {
			if approval.Turn == turn {
				id = approval.ID
			}
		}
		return id != ""
	})
	return id
}

// eventually waits for what happens on real sockets, where no clock can be faked.
func (s *site) eventually(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("gave up waiting until %s", what)
		}
	}
}

// call returns an answer's status and body. It does not wait for a stream's end. Headers
// come as name, value, name, ...
func (s *site) call(who person, method, route, body string, headers ...string) (int, string) {
	req := must(http.NewRequestWithContext(s.ctx, method, s.server.LocalURL()+route, strings.NewReader(body)))
	if who.token != "" {
		req.Header.Set("Authorization", "Bearer "+who.token)
	}
	if strings.HasPrefix(body, "{") {
		req.Header.Set("Content-Type", "application/json")
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp := must(s.http.Do(req)) //nolint:bodyclose // It is closed below.
	defer resp.Body.Close()
	if resp.Header.Get("Content-Type") == "text/event-stream" {
		return resp.StatusCode, ""
	}
	return resp.StatusCode, string(must(io.ReadAll(resp.Body)))
}

func (s *site) wantCode(code string, errs ...error) {
	s.Helper()
	for i, err := range errs {
		if problem, ok := errors.AsType[*api.Problem](err); !ok || problem.Code != code {
			s.Errorf("call %d gave %v, want %s", i+1, err, code)
		}
	}
}

// archiveOf packs empty files.
func archiveOf(names ...string) string {
	var packed strings.Builder
	archive := tar.NewWriter(&packed)
	for _, name := range names {
		check(archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644}))
	}
	check(archive.Close())
	return packed.String()
}
