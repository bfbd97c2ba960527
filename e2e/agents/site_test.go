//go:build unix

package agents

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/bench/rig"
	"github.com/agentteam/agentteam/daemon/agent/acp/acptest"
)

// patience bounds a test, or the time between two steps of a long one. It is far
// above what any should take.
const patience = 3 * time.Minute

var binary func() (string, error)

func TestMain(m *testing.M) {
	acptest.Main()
	// The tests mostly wait, so more can run at once than there are processors.
	_ = flag.Set("test.parallel", "8")
	dir := must(os.MkdirTemp("", "agentteam-agents-"))
	defer os.RemoveAll(dir)
	binary = sync.OnceValues(func() (string, error) { return rig.Build(context.Background(), dir) })
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// site is a server, and the machine "laptop", which reaches it through a relay and
// shares the writable folder "app". The daemon is not yet started.
type site struct {
	t   *testing.T
	ctx context.Context
	// stalled ends ctx, unless it is reset.
	stalled *time.Timer
	server  *rig.Server
	laptop  *rig.Machine
	relay   *rig.Relay
	api     *client.Client
	// dir is for the test's own files, app the shared folder, and acp the scripted agent's record.
	dir, app, acp string
}

func newSite(t *testing.T, joinFlags ...string) *site {
	t.Parallel()
	if testing.Short() {
		t.Skip("builds agentteam")
	}
	program, dir := must(binary()), t.TempDir()
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour) // a deadline lifts the rig's own limit on waits
	t.Cleanup(cancel)
	s := &site{t: t, ctx: ctx, stalled: time.AfterFunc(patience, cancel), dir: dir, app: filepath.Join(dir, "app"), acp: filepath.Join(dir, "acp")}
	s.check(os.Mkdir(s.app, 0o700))
	s.server = must(rig.StartServer(ctx, rig.ServerConfig{Binary: program, Dir: dir}))
	s.relay, s.api = must(rig.NewRelay(s.server.Listen)), s.server.API()
	t.Cleanup(func() {
		if s.laptop != nil && s.laptop.Process != nil {
			_ = s.laptop.Stop() // gracefully, so that its runtimes end before their files go
		}
		s.server.Close()
		s.relay.Close()
		if t.Failed() {
			t.Log(s.server.Logs())
		}
	})
	s.check(s.server.Stop())
	s.server.Config.URL = "https://" + s.relay.Address
	s.check(s.server.Start(ctx))
	s.laptop = must(s.server.Join(ctx, rig.MachineConfig{Name: "laptop", Folder: t.TempDir(), JoinFlags: joinFlags}))
	must(s.laptop.Run(ctx, "share", s.app, "--name", "app", "--write"))
	return s
}

func (s *site) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// start starts the daemon, and waits until this one answers through the server.
func (s *site) start() {
	s.t.Helper()
	s.check(s.laptop.Start())
	s.check(rig.Await(s.ctx, func(ctx context.Context) error {
		_, err := s.api.Folders(ctx, "laptop")
		return err
	}))
}

// command is a client's, on a computer that has nothing but the server's address and a token.
func (s *site) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.ctx, s.server.Config.Binary, args...)
	cmd.Env = []string{"HOME=" + s.dir, "AGENTTEAM_URL=http://" + s.server.Local, "AGENTTEAM_TOKEN=" + s.server.Token}
	return cmd
}

// run runs a client's command, and returns all that it printed.
func (s *site) run(status int, args ...string) printed {
	s.t.Helper()
	cmd := s.command(args...)
	output, _ := cmd.CombinedOutput()
	s.t.Logf("$ agentteam %s\n%s", strings.Join(args, " "), output)
	if cmd.ProcessState.ExitCode() != status {
		s.t.Fatalf("%s, want status %d", cmd.ProcessState, status)
	}
	return printed{s.t, string(output)}
}

type printed struct {
	t    *testing.T
	text string
}

// has wants each pattern, and returns the last group of the last.
func (p printed) has(patterns ...string) (group string) {
	p.t.Helper()
	for _, pattern := range patterns {
		match := regexp.MustCompile("(?m)" + pattern).FindStringSubmatch(p.text)
		if match == nil {
			p.t.Fatalf("it did not print %s", pattern)
		}
		group = match[len(match)-1]
	}
	return group
}

// background is a client's command that goes on running.
type background struct {
	*site
	cmd *exec.Cmd
	log string
}

func (s *site) begin(args ...string) background {
	log := must(os.CreateTemp(s.dir, "output"))
	defer log.Close()
	cmd := s.command(args...)
	cmd.Stdout, cmd.Stderr = log, log
	s.check(cmd.Start())
	s.t.Cleanup(func() { _ = cmd.Wait() })
	return background{s, cmd, log.Name()}
}

func (b background) prints(pattern string) (group string) {
	b.t.Helper()
	var text []byte
	b.check(rig.Await(b.ctx, func(context.Context) error {
		if text = must(os.ReadFile(b.log)); !regexp.MustCompile("(?m)" + pattern).Match(text) {
			return fmt.Errorf("no %s in:\n%s", pattern, text)
		}
		return nil
	}))
	return printed{b.t, string(text)}.has(pattern)
}

func (b background) exits(status int) printed {
	b.t.Helper()
	_ = b.cmd.Wait()
	output := must(os.ReadFile(b.log))
	b.t.Logf("$ agentteam %s\n%s", strings.Join(b.cmd.Args[1:], " "), output)
	if b.cmd.ProcessState.ExitCode() != status {
		b.t.Fatalf("%s, want status %d", b.cmd.ProcessState, status)
	}
	return printed{b.t, string(output)}
}
