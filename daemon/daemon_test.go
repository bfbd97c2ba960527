package daemon

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/agent/acp/acptest"
	"github.com/agentteam/agentteam/daemon/control"
	"github.com/agentteam/agentteam/daemon/enrol"
	"github.com/agentteam/agentteam/daemon/internal/testserver"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/elastic"
	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/session/remote"
)

func TestMain(m *testing.M) {
	acptest.Main()
	goleak.VerifyTestMain(m)
}

var must = testserver.Must

// desk is a running daemon whose home lies inside the directory that it can share.
type desk struct {
	*Daemon
	t   *testing.T
	dir string
}

func newDesk(t *testing.T, carrier quictransport.Carrier) *desk {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "hello\n"), []byte("world"), 0o600))
	d, err := Start(t.Context(), Config{
		Home: filepath.Join(dir, "home"), Hide: []string{filepath.Join(dir, "data")}, Carrier: carrier, Logger: slog.New(slog.DiscardHandler),
	})
	must(t, err)
	t.Cleanup(func() { must(t, d.Close()) })
	return &desk{d, t, dir}
}

func (d *desk) await() {
	ctx, cancel := context.WithTimeout(d.t.Context(), 30*time.Second)
	defer cancel()
	must(d.t, d.Await(ctx))
}

func (d *desk) join(server *testserver.Server) string {
	joined, err := enrol.Join(d.t.Context(), d.home, server.Entry(server.Listen(true)), "token")
	must(d.t, err)
	d.await()
	return joined.Server
}

func (d *desk) change(change profile.Change) {
	_, err := control.Apply(d.t.Context(), d.home, change)
	must(d.t, err)
}

func (d *desk) share(server string) {
	d.change(profile.Change{Server: server, Share: &profile.Folder{Name: "all", Path: d.dir}})
}

func (d *desk) wantRead(server *testserver.Server, path, want string, code remote.Code) {
	d.t.Helper()
	var got []byte
	reply, err := elastic.Call(d.t.Context(), server.Invoker, testserver.Machine, endpoint.WorkspaceRead, endpoint.ReadInput{Folder: "all", Path: path}, elastic.Options{})
	if err == nil {
		defer reply.Body.Close()
		got, err = io.ReadAll(reply.Body)
	}
	if string(got) != want || remote.CodeOf(err) != code {
		d.t.Errorf("read %q = %q, %v; want %q, %q", path, got, err, want, code)
	}
}

func TestJoinShareAndUnshareNeedNoRestart(t *testing.T) {
	for _, carrier := range []quictransport.Carrier{quictransport.QUIC, quictransport.WebSocket, quictransport.HTTP2} {
		t.Run(string(carrier), func(t *testing.T) {
			server := testserver.New(t)
			d := newDesk(t, carrier)
			d.join(server)
			link := server.Sessions.Link(testserver.Machine)
			d.wantRead(server, "hello\n", "", endpoint.CodeNotFound)

			d.share("")
			d.wantRead(server, "hello\n", "world", "")
			d.wantRead(server, "home/profile.yaml", "", endpoint.CodeNotFound)
			listed, err := elastic.Call(t.Context(), server.Invoker, testserver.Machine, endpoint.WorkspaceList, endpoint.ListInput{Folder: "all"}, elastic.Options{})
			if err != nil || len(listed.Output.Entries) != 1 {
				t.Errorf("listed %+v, %v; want neither home nor data", listed.Output, err)
			}
			status, err := control.Ask(t.Context(), d.home)
			must(t, err)
			if s := status.Servers[0]; !s.Connected || s.Carrier != carrier || s.Why == "" || !s.Folders[0].Available {
				t.Errorf("the status is %+v", s)
			}

			d.change(profile.Change{Unshare: "all"})
			d.wantRead(server, "hello\n", "", endpoint.CodeNotFound)
			if server.Sessions.Link(testserver.Machine) != link {
				t.Error("changing the folders replaced the Session Link")
			}
		})
	}
}

func TestEachServerSeesOnlyItsOwnFolders(t *testing.T) {
	work, play := testserver.New(t), testserver.New(t)
	d := newDesk(t, quictransport.Auto)
	workName, playName := d.join(work), d.join(play)
	d.share(workName)
	d.wantRead(work, "hello\n", "world", "")
	d.wantRead(play, "hello\n", "", endpoint.CodeNotFound)
	for server, want := range map[*testserver.Server][]endpoint.Folder{work: {{Name: "all", Available: true}}, play: nil} {
		reply, err := elastic.Call(t.Context(), server.Invoker, testserver.Machine, endpoint.MachineFolders, endpoint.FoldersInput{}, elastic.Options{})
		if err != nil || !slices.EqualFunc(reply.Output.Folders, want, func(got, want endpoint.Folder) bool {
			want.ID = got.ID // It is made from the directory.
			return got == want && got.ID != ""
		}) {
			t.Errorf("got %+v, %v; want %+v", reply.Output, err, want)
		}
	}
	d.change(profile.Change{Server: playName, Leave: true})
	d.wantRead(work, "hello\n", "world", "")
	if status := d.Status(); len(status) != 1 || status[0].Name != workName {
		t.Errorf("after leaving, the status is %+v", status)
	}
}

func TestMoveTakesEffectOnARunningDaemon(t *testing.T) {
	server := testserver.New(t)
	d := newDesk(t, quictransport.Auto)
	d.join(server)
	d.share("")
	url := server.Listen(false)
	_, err := enrol.Move(t.Context(), d.home, "", enrol.Destination{URL: url})
	must(t, err)
	d.await()
	d.wantRead(server, "hello\n", "world", "")
	if s := d.Status()[0]; s.URL != url || s.Carrier == quictransport.QUIC {
		t.Errorf("the status is %+v", s)
	}
}

func TestFailedChangeLeavesTheFileAndTheLinksAsTheyWere(t *testing.T) {
	server := testserver.New(t)
	d := newDesk(t, quictransport.Auto)
	d.join(server)
	d.share("")
	before, err := os.ReadFile(profile.Path(d.home))
	must(t, err)

	_, err = control.Apply(t.Context(), d.home, profile.Change{Move: &profile.Address{URL: d.Status()[0].URL, CAFile: filepath.Join(d.dir, "missing.pem")}})
	if after, _ := os.ReadFile(profile.Path(d.home)); err == nil || string(after) != string(before) {
		t.Errorf("got %v, and the profile\n%s", err, after)
	}
	must(t, os.WriteFile(profile.Path(d.home), append(before, "typo: 1\n"...), 0o600))
	if _, err = control.Apply(t.Context(), d.home, profile.Change{Unshare: "all"}); err == nil || !strings.Contains(err.Error(), `unknown key "typo"`) {
		t.Errorf("got %v", err)
	}
	d.wantRead(server, "hello\n", "world", "")
}

func TestHomeHasOneDaemonAndIsFreeAfterAFailedStart(t *testing.T) {
	config := Config{Home: t.TempDir(), Logger: slog.New(slog.DiscardHandler)}
	must(t, os.WriteFile(profile.Path(config.Home), []byte("typo: 1\n"), 0o600))
	if _, err := Start(t.Context(), config); err == nil {
		t.Fatal("it started on a damaged profile")
	}
	config.Profile = new(profile.Profile)
	d, err := Start(t.Context(), config)
	must(t, err)
	if _, err := Start(t.Context(), config); !errors.Is(err, control.ErrRunning) {
		t.Errorf("a second daemon gets %v", err)
	}
	must(t, d.Close())
	if _, err := control.Ask(t.Context(), config.Home); !errors.Is(err, control.ErrNotRunning) {
		t.Errorf("after closing, asking gives %v", err)
	}
}

func TestEditsByHandAndRepairReachTheLinks(t *testing.T) {
	server := testserver.New(t)
	d := newDesk(t, quictransport.Auto)
	d.join(server)
	d.share("")
	edit := func(change func(*profile.Server), taken func() bool) {
		saved, err := profile.Load(d.home)
		must(t, err)
		change(&saved.Servers[0])
		must(t, profile.Save(d.home, saved))
		for end := time.Now().Add(time.Minute); !taken(); time.Sleep(20 * time.Millisecond) {
			if time.Now().After(end) {
				t.Fatal("the edit was not noticed")
			}
		}
	}
	link := server.Sessions.Link(testserver.Machine)
	edit(func(s *profile.Server) { s.Folders = nil }, func() bool { return len(d.Status()[0].Folders) == 0 })
	d.wantRead(server, "hello\n", "", endpoint.CodeNotFound)
	url := server.Listen(false)
	edit(func(s *profile.Server) { s.URL = url }, func() bool { return d.profile.Problem() != nil })
	if status, err := control.Ask(t.Context(), d.home); err != nil || !strings.Contains(status.ProfileProblem, "line 3") || server.Sessions.Link(testserver.Machine) != link {
		t.Errorf("the link was replaced, or the status is %+v, %v", status, err)
	}
	_, err := control.Repair(t.Context(), d.home, "")
	must(t, err)
	if d.await(); d.Status()[0].URL != url || d.profile.Problem() != nil {
		t.Errorf("after the repair, the status is %+v", d.Status())
	}
}

func TestJoinKeepsItsInviteWhileTheDaemonRefusesTheFile(t *testing.T) {
	work, play := testserver.New(t), testserver.New(t)
	d := newDesk(t, quictransport.Auto)
	d.join(work)
	saved, err := profile.Load(d.home)
	must(t, err)
	saved.Servers[0].Machine = "renamed"
	must(t, profile.Save(d.home, saved))
	_, err = enrol.Join(t.Context(), d.home, play.Entry(play.Listen(true)), "token")
	if n := play.Secrets.Load(); err == nil || !strings.Contains(err.Error(), "agentteam repair") || n > 0 {
		t.Errorf("got %v, and the token was sent %d times", err, n)
	}
}
