package agent

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"time"
)

// stopGrace is how long a program has to save its state after it is asked to end.
const stopGrace = 2 * time.Second

// forest is all the process trees of one daemon. No PID is ever written down, since it
// may be another process's by the time it is read. Instead each tree inherits a mark in
// its environment: the variable's name says whose home it belongs to, and its value
// which run of the daemon and which tree.
type forest struct {
	variable string
	run      string
	guard    guard
}

func newForest(home string) *forest {
	sum := sha256.Sum256([]byte(identity(home)))
	f := &forest{variable: fmt.Sprintf("AGENTTEAM_TREE_%X", sum[:8]), run: rand.Text() + "."}
	sweep(f.variable+"=", 0)
	return f
}

// tree is a program and all that it starts.
type tree struct {
	cmd  *exec.Cmd
	mark string
	hold hold

	mu    sync.Mutex
	ended bool
	kill  *time.Timer
}

func (f *forest) start(cmd *exec.Cmd) (*tree, error) {
	t := &tree{cmd: cmd, mark: f.variable + "=" + f.run + rand.Text()}
	cmd.Env = Env(cmd.Env).With(t.mark)
	cmd.WaitDelay = 200 * time.Millisecond // Its children may keep its pipes open.
	return t, t.launch(f)
}

// stop asks the program to end, and ends it if it does not. It does not wait.
func (t *tree) stop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.ended && t.kill == nil {
		t.terminate()
		t.kill = time.AfterFunc(stopGrace, func() { _ = t.cmd.Process.Kill() })
	}
}

// wait returns when the program has ended, and nothing that it started is left.
func (t *tree) wait() *os.ProcessState {
	_ = t.cmd.Wait() // The state says it all.
	t.mu.Lock()
	defer t.mu.Unlock()
	t.ended = true
	if t.kill != nil {
		t.kill.Stop()
	}
	t.clear()
	return t.cmd.ProcessState
}
