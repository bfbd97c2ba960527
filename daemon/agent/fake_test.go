//go:build unix

package agent

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/agentteam/agentteam/api"
)

// shellDriver's runtime is a shell script. It reads a prompt from each line of its input,
// and prints {"text": …} for a piece of the reply and {} for the end of the turn.
type shellDriver struct{ minVersion string }

func (d shellDriver) Info() Info {
	return Info{Name: "fake", Program: "fake", MinVersion: d.minVersion, Install: "install it", Login: `run "fake login"`}
}

func (shellDriver) Login(_ context.Context, program Program) api.LoginState {
	if program.Env.Get("FAKE_KEY") == "" {
		return api.LoggedOut
	}
	return api.LoggedIn
}

func (shellDriver) Open(ctx context.Context, host *Host) (Session, error) {
	s := &shellSession{ends: make(chan struct{}, 2)}
	var err error
	s.child, err = host.Spawn(Command{OnLine: func(_ *Child, line []byte) {
		var message struct{ Text string }
		if json.Unmarshal(line, &message) != nil {
			return
		}
		if host.Text(message.Text); message.Text == "" {
			s.ends <- struct{}{}
		}
	}})
	if err != nil {
		return nil, err
	}
	return s, s.wait(ctx)
}

type shellSession struct {
	child *Child
	ends  chan struct{}
}

func (*shellSession) ID() string { return "id" }
func (*shellSession) Close()     {}

func (s *shellSession) Turn(ctx context.Context, prompt string) error {
	return errors.Join(s.child.Send(prompt), s.wait(ctx))
}

func (s *shellSession) wait(ctx context.Context) error {
	select {
	case <-s.ends:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-s.child.Done():
		return s.child.Err()
	}
}

// machine has a directory of programs in front of the system's, and the fake runtime.
type machine struct {
	*testing.T
	bin, dir string
	config   Config
}

func newMachine(t *testing.T, script string) *machine {
	m := &machine{T: t, bin: t.TempDir(), dir: t.TempDir()}
	m.config = Config{Home: t.TempDir(), Drivers: []Driver{shellDriver{}}, Env: Env{"PATH=" + m.bin + ":/usr/bin:/bin"}}
	m.install("fake", script)
	m.install("systemd-inhibit", "")
	m.install("caffeinate", "")
	return m
}

func (m *machine) install(name, script string) {
	// A fork in another test would hold the file open, and so keep it from being run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := os.WriteFile(filepath.Join(m.bin, name), []byte("#!/bin/sh\n"+script+"\n"), 0o700); err != nil {
		m.Fatal(err)
	}
}

func (m *machine) launch() Launch { return Launch{Runtime: "fake", Dir: m.dir} }

func (m *machine) start() *Process {
	m.Helper()
	p, err := NewRuntimes(m.config).Start(m.Context(), m.launch())
	if err != nil {
		m.Fatal(err)
	}
	m.Cleanup(p.Stop)
	return p
}

// play returns the events of one turn but the last, and its end.
func play(t *testing.T, p *Process) ([]api.AgentEvent, api.TurnEnd) {
	t.Helper()
	if err := p.Send("go"); err != nil {
		t.Fatal(err)
	}
	return finish(t, p)
}

func finish(t *testing.T, p *Process) (events []api.AgentEvent, end api.TurnEnd) {
	t.Helper()
	for event := range p.Events() {
		if event.End != nil {
			return events, *event.End
		}
		events = append(events, event)
	}
	t.Fatal("the turn had no end")
	return nil, end
}

func wantFailure(t *testing.T, err error, code string, words ...string) {
	t.Helper()
	failure, ok := errors.AsType[*Failure](err)
	if !ok || failure.Code != code {
		t.Fatalf("got %#v, want %s", err, code)
	}
	for _, word := range words {
		if !strings.Contains(failure.Detail, word) {
			t.Errorf("%q lacks %q", failure.Detail, word)
		}
	}
}
