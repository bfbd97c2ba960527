//go:build unix

package main

import (
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agentteam/agentteam/daemon"
	"github.com/agentteam/agentteam/daemon/control"
	"github.com/agentteam/agentteam/daemon/doctor"
	"github.com/agentteam/agentteam/server"
)

// desktopUser types commands on a desktop of their own.
type desktopUser struct{ *testing.T }

func (u desktopUser) must(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

// sees runs a command, and wants its output or its error to hold some text.
func (u desktopUser) sees(want string, args ...string) string {
	u.Helper()
	var out strings.Builder
	root := rootCommand()
	root.SetArgs(args)
	root.SetOut(&out)
	root.SetErr(&out)
	if err := root.ExecuteContext(u.Context()); err != nil {
		out.WriteString("error: " + err.Error())
	}
	if !strings.Contains(out.String(), want) {
		u.Errorf("agentteam %s printed\n%s\nwant %q", args[0], &out, want)
	}
	return out.String()
}

func (u desktopUser) startServer(dir string) (invite func(lifetime time.Duration) string) {
	data, err := server.OpenData(u.Context(), dir)
	u.must(err)
	listening, err := server.Listen(u.Context(), data, server.Config{Listen: "127.0.0.1:0", Logger: slog.New(slog.DiscardHandler)})
	u.must(err)
	var serving sync.WaitGroup
	serving.Go(func() { _ = listening.Serve(u.Context()) })
	u.Cleanup(func() {
		serving.Wait()
		data.Close()
	})
	return func(lifetime time.Duration) string {
		join, err := data.Invite(u.Context(), "", listening.URL(), lifetime)
		u.must(err)
		return join.String()
	}
}

func TestDesktopCommandsFromJoinToLeave(t *testing.T) {
	u, top := desktopUser{t}, t.TempDir()
	home, odd := filepath.Join(top, "state"), filepath.Join(top, "my\x1b[2Japp")
	t.Setenv("AGENTTEAM_HOME", home)
	t.Setenv("HOME", top)
	u.must(os.Mkdir(odd, 0o700))
	invite := u.startServer(filepath.Join(top, "data"))
	join := invite(time.Hour)

	u.sees("error: this machine has joined no server", "share", odd)
	u.sees("error: the join string is cut short", "join", join[:40])
	u.sees("expired", "join", invite(-time.Hour), "--name", "laptop")
	u.sees("pinned key", "doctor", join)
	u.sees("as laptop. This machine now belongs to", "join", join, "--name", "laptop", "--no-agents")
	u.sees("--broad", "share", "~")
	u.sees("never served", "share", "~/data")
	u.sees(`my\x1b[2Japp" with 127.0.0.1 as app, read-only`, "share", odd, "--name", "app")
	u.sees("No daemon is running", "status")
	u.sees("error: there is no carrier", "daemon", "--carrier", "udp")

	running, err := daemon.Start(t.Context(), daemon.Config{Home: home, Logger: slog.New(slog.DiscardHandler)})
	u.must(err)
	defer running.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	u.must(running.Await(ctx))
	u.sees("writable", "share", odd, "--name", "app", "--write")
	u.sees("as app, read-only", "share", odd)
	u.sees("as app, writable", "share", odd, "--write")
	u.sees(`my\x1b[2Japp", writable`, "status")

	var examined struct{ Servers []doctor.Report }
	u.must(json.Unmarshal([]byte(u.sees("connected over", "doctor", "--json")), &examined))
	var status control.Status
	u.must(json.Unmarshal([]byte(u.sees("round_trip_ms", "status", "--json")), &status))
	if !examined.Servers[0].Healthy() || !status.Servers[0].Connected || !status.Servers[0].Folders[0].Writable {
		t.Errorf("doctor says %+v, and status %+v", examined, status)
	}

	u.sees("no longer shared", "unshare", odd)
	u.sees(`error: "app" is not shared`, "unshare", "app")
	u.sees("Left 127.0.0.1", "leave")
	u.sees("already used", "join", join, "--name", "again")
}
