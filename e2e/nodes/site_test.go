//go:build e2e && linux

package nodes

import (
	"context"
	"crypto/tls"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/bench/rig"
	"github.com/agentteam/agentteam/daemon/agent/acp/acptest"
	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/server/store/storetest"
)

const (
	// patience bounds a test. It is far above what any should take.
	patience = 100 * time.Second
	// password is in the database's URL, which takes any.
	password = "not-for-any-log"
	app      = "/api/v1/workspaces/default/machines/laptop/folders/app"
)

var binary func() (string, error)

func TestMain(m *testing.M) {
	acptest.Main()
	_ = flag.Set("test.parallel", "8") // They mostly wait.
	dir := must(os.MkdirTemp("", "agentteam-nodes-"))
	defer os.RemoveAll(dir)
	binary = sync.OnceValues(func() (string, error) { return rig.Build(context.Background(), dir) })
	storetest.RunOnPostgres(m)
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

// node is a server process with a cable of its own to the database.
type node struct {
	*rig.Server
	cable *cable
	api   *client.Client
}

// site is two nodes behind nginx, and the machine "laptop" with the writable folder "app" and the
// agent "fixer". nginx prefers a, so that is where the machine is while a is well.
type site struct {
	t        *testing.T
	ctx      context.Context
	dir, app string
	database string
	// url is nginx's, and front calls the API there.
	url    string
	front  *client.Client
	http   *http.Client
	a, b   *node
	laptop *rig.Machine
}

// newBareSite has no process yet.
func newBareSite(t *testing.T) *site {
	t.Parallel()
	must(binary())
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	s := &site{t: t, ctx: ctx, dir: t.TempDir(), database: storetest.EmptyPostgres(t), http: &http.Client{Transport: &http.Transport{}}}
	s.url, s.app = "https://"+must(rig.FreePorts(nil, rig.Loopback))[0], filepath.Join(s.dir, "app")
	check(os.Mkdir(s.app, 0o700))
	return s
}

func newSite(t *testing.T) *site {
	s := newBareSite(t)
	s.a, s.b = s.startNode("a"), s.startNode("b")
	s.startNginx()
	s.startLaptop(s.a)
	// In the background, so that no link is warm yet.
	s.do(200, "POST", s.b.at("/api/v1/workspaces/default/agents"), strings.NewReader(`{"name":"fixer","machine":"laptop","runtime":"scripted"}`),
		"Content-Type", "application/json", api.OriginHeader, "background")
	return s
}

func (s *site) startNode(name string, flags ...string) *node {
	cable, database := newCable(s.t, s.database)
	server, err := rig.StartServer(s.ctx, rig.ServerConfig{
		Binary: must(binary()), Dir: filepath.Join(s.dir, name), URL: s.url, Env: []string{"AGENTTEAM_DATABASE=" + database},
		Flags: append([]string{"--blobs", filepath.Join(s.dir, "blobs"), "--push-allow", "127.0.0.1/32"}, flags...),
	})
	s.check(err)
	s.t.Cleanup(func() {
		server.Close()
		if strings.Contains(server.Log(), password) {
			s.t.Errorf("the log of %s has the database's password", name)
		}
		if s.t.Failed() {
			s.t.Log(name, server.Logs())
		}
	})
	return &node{server, cable, server.API()}
}

// startNginx takes its configuration from the manual, and shows the server's own identity.
func (s *site) startNginx() {
	manual, identity := string(must(os.ReadFile("../../docs/nodes.md"))), filepath.Join(s.dir, "a", "data", "identity.pem")
	nginx := must(rig.StartBalancer(nil, s.t.TempDir(), manual, strings.TrimPrefix(s.url, "https://"), identity, s.a.Listen, s.b.Listen+" backup"))
	s.t.Cleanup(nginx.Kill)
	s.http.Transport = &http.Transport{TLSClientConfig: trusting(identity)}
	s.front = client.New(s.url, s.a.Token, s.http.Transport)
	s.eventually(func() error {
		_, err := s.front.Machines(s.ctx)
		return err
	})
}

// trusting accepts the server whose identity is in that file, and shows no certificate itself.
func trusting(identity string) *tls.Config {
	config := must(quictransport.LoadIdentity(identity)).TwinConfig()
	config.Certificates, config.NextProtos, config.MinVersion = nil, nil, tls.VersionTLS12
	return config
}

func (s *site) startLaptop(on *node) {
	s.laptop = must(on.Join(s.ctx, rig.MachineConfig{Name: "laptop", Folder: s.t.TempDir()}))
	must(s.laptop.Run(s.ctx, "share", s.app, "--name", "app", "--write"))
	check(s.laptop.AddRuntimes(map[string][]string{"scripted": acptest.Command(filepath.Join(s.dir, "acp"))}))
	check(os.WriteFile(filepath.Join(s.app, "hello.txt"), []byte("hello"), 0o600))
	check(s.laptop.Start())
	s.t.Cleanup(func() { _ = s.laptop.Stop() })
	s.check(s.laptop.AwaitCarrier(s.ctx, ""))
}

func (s *site) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) eventually(try func() error) {
	s.t.Helper()
	s.check(rig.Await(s.t.Context(), func(context.Context) error { return try() }))
}

// logs waits until a process has written a text so many times.
func (s *site) logs(process *rig.Process, text string, times int) {
	s.t.Helper()
	s.eventually(func() error {
		return want(strings.Count(process.Log(), text) >= times, "no %q in %s", text, process.Tail())
	})
}

func want(ok bool, format string, args ...any) error {
	if ok {
		return nil
	}
	return fmt.Errorf(format, args...)
}

func isCode(err error, code string) error {
	problem, ok := errors.AsType[*api.Problem](err)
	return want(ok && problem.Code == code, "got %v, want %s", err, code)
}

// open makes a request as the first user. Headers are names and values in turn.
func (s *site) open(method, url string, body io.Reader, headers ...string) (*http.Response, error) {
	request := must(http.NewRequestWithContext(s.ctx, method, url, body))
	request.Header.Set("Authorization", "Bearer "+s.a.Token)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	return s.http.Do(request)
}

// do is open for an answer that must have a status.
func (s *site) do(status int, method, url string, body io.Reader, headers ...string) (string, http.Header) {
	s.t.Helper()
	response, err := s.open(method, url, body, headers...)
	s.check(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	s.check(errors.Join(err, want(response.StatusCode == status, "%s %s: %s %.300s", method, url, response.Status, text)))
	return string(text), response.Header
}

func (n *node) at(path string) string { return "http://" + n.Local + path }

// viewer is an event stream, which resumes if it breaks.
type viewer struct {
	*site
	events chan api.Event
}

func (s *site) follow(through *client.Client) viewer {
	v := viewer{s, make(chan api.Event, 1<<14)}
	go func() {
		defer close(v.events)
		for event, err := range through.Events(s.ctx, "", -1) {
			if err == nil {
				v.events <- event
			}
		}
	}()
	v.until(func(e api.Event) bool { return e.Type == api.EventReady })
	return v
}

// until returns the events up to the first that is wanted.
func (v viewer) until(wanted func(api.Event) bool) (seen []api.Event) {
	v.t.Helper()
	for event := range v.events {
		if seen = append(seen, event); wanted(event) {
			return seen
		}
	}
	v.t.Fatalf("the stream ended after %d events, without the one that was wanted", len(seen))
	return nil
}

func turnCompleted(e api.Event) bool { return e.Turn != nil && e.Turn.Status == api.TurnCompleted }

func presence(online bool) func(api.Event) bool {
	return func(e api.Event) bool { return e.Presence != nil && e.Presence.Online == online }
}

func (s *site) send(through *client.Client, text string) {
	s.t.Helper()
	_, err := through.Send(s.ctx, "fixer", api.NewMessage{Text: text}, "")
	s.check(err)
}
