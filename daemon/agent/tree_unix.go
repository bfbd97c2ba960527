//go:build unix

package agent

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// hold is what a tree needs to be cleared.
type hold struct {
	release func()
	// seen are the members at the time of stop. One that has dropped the mark and left
	// the session can be found only while its parent lives.
	seen []member
}

// identity tells a home from one at the same path in a container, whose processes the
// daemon can see too.
func identity(home string) string {
	var stat syscall.Stat_t
	_ = syscall.Stat(home, &stat)
	return fmt.Sprint(home, " ", stat.Ino)
}

// launch gives the tree a session of its own, out of reach of the daemon's terminal.
func (t *tree) launch(f *forest) error {
	t.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	t.hold.release = f.guard.acquire(f.variable + "=" + f.run)
	err := t.cmd.Start()
	if err != nil {
		t.hold.release()
	}
	return err
}

func (t *tree) terminate() {
	t.hold.seen = members(t.mark, t.cmd.Process.Pid, nil)
	_ = t.cmd.Process.Signal(syscall.SIGTERM)
}

func (t *tree) clear() {
	sweep(t.mark, t.cmd.Process.Pid, t.hold.seen...)
	t.hold.release()
}

// member is a live process. Its PID and start together name no other.
type member struct {
	pid, parent, session int
	start                int64
}

// members finds the processes that have an environment entry which starts with mark,
// are in the session, or were seen before, and all their descendants. The number of a
// session is not reused while it has a member.
func members(mark string, session int, seen []member) []member {
	var found, rest []member
	for _, m := range processes() {
		again := slices.ContainsFunc(seen, func(old member) bool { return old.pid == m.pid && old.start == m.start })
		switch {
		case m.pid == os.Getpid(): // An agent may have restarted the daemon.
		case again || session != 0 && m.session == session || marked(m.pid, mark):
			found = append(found, m)
		default:
			rest = append(rest, m)
		}
	}
	for i := 0; i < len(found); i++ {
		rest = slices.DeleteFunc(rest, func(m member) bool {
			kin := m.parent == found[i].pid || m.session == found[i].pid
			if kin {
				found = append(found, m)
			}
			return kin
		})
	}
	return found
}

// sweep kills until it finds nobody, since members may fork meanwhile. It gives up on
// those that it may not or cannot kill.
func sweep(mark string, session int, seen ...member) {
	for round := range 20 {
		time.Sleep(time.Duration(round) * 5 * time.Millisecond)
		killed := false
		seen = members(mark, session, seen)
		for _, m := range seen {
			killed = syscall.Kill(m.pid, syscall.SIGKILL) == nil || killed
		}
		if !killed {
			return
		}
	}
}

// guardVariable makes this program a guard, and holds the mark to sweep.
const guardVariable = "AGENTTEAM_GUARD"

// A guard takes over before main, so that every program that can start a runtime can
// also clear up after its own death. Its input closes when that program dies.
func init() {
	if mark := os.Getenv(guardVariable); strings.HasPrefix(mark, "AGENTTEAM_TREE_") {
		_, _ = io.Copy(io.Discard, os.Stdin)
		sweep(mark, 0)
		os.Exit(0)
	}
}

// guard keeps a second copy of this program waiting for as long as any tree lives.
type guard struct {
	mu    sync.Mutex
	trees int
	cmd   *exec.Cmd
}

// acquire goes on without a guard if none starts: the daemon's next start sweeps too.
func (g *guard) acquire(mark string) (release func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.trees++; g.cmd == nil {
		self, _ := os.Executable()
		cmd := &exec.Cmd{Path: self, Args: []string{"agentteam-guard"}, Dir: "/", Env: []string{guardVariable + "=" + mark}, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
		if _, err := cmd.StdinPipe(); err == nil && cmd.Start() == nil {
			g.cmd = cmd
		}
	}
	return func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		if g.trees--; g.trees == 0 && g.cmd != nil {
			_ = g.cmd.Process.Kill()
			_ = g.cmd.Wait()
			g.cmd = nil
		}
	}
}
