//go:build unix

package main

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
)

// terminal is a command that a person watches and types at.
type terminal struct {
	t    *testing.T
	cmd  *exec.Cmd
	keys io.Writer

	mu     sync.Mutex
	unread bytes.Buffer
}

func openTerminal(t *testing.T, cmd *exec.Cmd) *terminal {
	// Standard error is the terminal even where standard input is a pipe.
	device, err := pty.StartWithAttrs(cmd, nil, &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 2})
	if err != nil {
		t.Fatal(err)
	}
	s := &terminal{t: t, cmd: cmd, keys: device}
	go io.Copy(s, device) //nolint:errcheck // it ends with an error when the command does
	t.Cleanup(func() {
		_ = cmd.Wait()
		device.Close()
	})
	return s
}

func (s *terminal) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.unread.Write(p)
}

// sees waits for a text, and returns what came before it.
func (s *terminal) sees(text string) string {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		s.mu.Lock()
		before, _, found := strings.Cut(s.unread.String(), text)
		if found {
			s.unread.Next(len(before) + len(text))
		}
		s.mu.Unlock()
		if found {
			return before
		} else if time.Now().After(deadline) {
			s.t.Fatalf("never saw %q in:\n%s", text, before)
		}
	}
}

func (s *terminal) answers(prompt, keys string) {
	s.t.Helper()
	s.sees(prompt)
	_, _ = io.WriteString(s.keys, keys)
}

func (s *terminal) exits(want int) {
	s.t.Helper()
	if _ = s.cmd.Wait(); s.cmd.ProcessState.ExitCode() != want {
		s.t.Fatalf("%s, want status %d, after:\n%s", s.cmd.ProcessState, want, s.sees(""))
	}
}

func TestAPersonAtATerminal(t *testing.T) {
	// Under nohup the commands would inherit a deaf ear for SIGHUP, unless this process handles it.
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	dir := t.TempDir()
	home := filepath.Join(dir, "home")
	if err := saveScriptedProfile(home, filepath.Join(dir, "acp")); err != nil {
		t.Fatal(err)
	}
	env := []string{"AGENTTEAM_HOME=" + home, "HOME=" + dir, "PATH=" + os.Getenv("PATH"), "SHELL=/bin/sh", "NO_COLOR=1", "DBUS_SYSTEM_BUS_ADDRESS=unix:path=" + dir + "/no-bus"}
	run := func(args ...string) *terminal { return openTerminal(t, command(t, env, args...)) }
	up := run("up", t.TempDir())
	up.sees("Ctrl-C stops it.")
	run("agent", "create", "fixer", "--runtime", "scripted").exits(0)

	// What was typed before a request appeared does not answer it, nor does a bare Enter.
	gate := filepath.Join(dir, "gate")
	s := run("send", "fixer", "[[say ready]][[wait "+gate+"]][[run make\x1b[2K clean]][[write a.txt one]][[ask Sure?]][[plan All of it]]", "--wait")
	s.answers("ready", "y\n")
	s.sees("y\r\n")
	if err := os.WriteFile(gate, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if before := s.sees(`│ make\x1b[2K clean`); strings.Contains(before, "\x1b") {
		t.Errorf("an escape reached the terminal: %q", before)
	}
	s.answers("Allow?", "\n")
	s.answers("Allow?", "n\n")
	s.answers("why", "too risky\n")
	s.sees("denied")
	s.sees("│ +one")
	s.answers("Allow?", "Y\n")
	s.answers("own words", "1\n")
	s.sees("answer: yes")
	s.answers("Go ahead?", "yes\n")
	s.sees("Changed 1 file: a.txt")
	s.exits(0)

	// Text from a pipe leaves the terminal for the answers, and one given elsewhere ends the prompt.
	piped := command(t, env, "send", "fixer", "--wait")
	piped.Stdin = strings.NewReader("[[run one]][[run two]]\n")
	s = openTerminal(t, piped)
	s.answers("Allow?", "y\n")
	s.sees("│ two")
	s.sees("Allow?")
	run("approve", "fixer").exits(0)
	s.sees("ran two")
	s.exits(0)

	// A closed terminal and Ctrl-C in "watch" leave the turn running.
	s = run("send", "fixer", "[[say begun]][[run three]][[hang]]", "--wait")
	s.sees("Allow?")
	_ = s.cmd.Process.Signal(syscall.SIGHUP)
	s.exits(-1)
	s = run("watch", "fixer")
	s.sees("begun")
	s.answers("Allow?", "\x03")
	s.exits(exitInterrupted)
	s = run("watch", "fixer")
	s.answers("Allow?", "y\n")
	s.sees("ran three")
	run("agent", "interrupt", "fixer").exits(0)
	s.exits(exitStopped)

	// Ctrl-C in "send" ends it.
	s = run("send", "fixer", "[[say begun]][[hang]]", "--wait")
	s.answers("begun", "\x03")
	s.sees("Interrupted fixer.")
	s.exits(exitInterrupted)
	run("watch", "fixer").exits(exitStopped)

	up.answers("", "\x03")
	up.exits(0)
}
