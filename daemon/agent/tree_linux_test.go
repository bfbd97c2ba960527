package agent

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"go.uber.org/goleak"
)

// TestMain lets this program stand in for a daemon that a test can kill.
func TestMain(m *testing.M) {
	if home := os.Getenv("TEST_DAEMON_HOME"); home != "" {
		config := Config{Home: home, Drivers: []Driver{shellDriver{}}, Env: Env{"PATH=" + os.Getenv("PATH")}}
		runtimes := NewRuntimes(config)
		if _, err := runtimes.Start(context.Background(), Launch{Runtime: "fake", Dir: "."}); err != nil {
			panic(err)
		}
		fmt.Println(runtimes.forest.guard.cmd.Process.Pid)
		_, _ = os.Stdin.Read(make([]byte, 1))
		return
	}
	goleak.VerifyTestMain(m)
}

// family starts descendants that each escape in another way, and ignores its input's end.
const family = `
	trap '' TERM HUP
	stay='echo $$ >> pids; exec sleep 300'
	echo $$ > pids
	sh -c "$stay" &
	(setsid sh -c "$stay" &)
	(env -i sh -c "$stay" &)
	env -i setsid sh -c "$stay" &
	until [ $(wc -l < pids) = 5 ]; do sleep 0.01; done
	echo {}; exec sleep 300`

func (m *machine) living() (living []int) {
	text, _ := os.ReadFile(filepath.Join(m.dir, "pids"))
	for _, p := range processes() {
		if slices.Contains(strings.Fields(string(text)), strconv.Itoa(p.pid)) {
			living = append(living, p.pid)
		}
	}
	return living
}

func (m *machine) wantLiving(want int) {
	m.Helper()
	if living := m.living(); len(living) != want {
		m.Fatalf("these live: %v, want %d", living, want)
	}
}

func TestStoppedRuntimeLeavesNoGrandchild(t *testing.T) {
	t.Parallel()
	m, other := newMachine(t, family), newMachine(t, `echo $$ > pids; echo {}; read prompt`)
	runtimes := NewRuntimes(m.config)
	p, err := runtimes.Start(t.Context(), m.launch())
	if err != nil {
		t.Fatal(err)
	}
	runtimes.config.Env = other.config.Env
	sibling, err := runtimes.Start(t.Context(), other.launch())
	if err != nil {
		t.Fatal(err)
	}
	defer sibling.Stop()
	m.wantLiving(5)
	p.Stop()
	m.wantLiving(0)
	other.wantLiving(1)
}

func TestCrashedRuntimeLeavesNoGrandchild(t *testing.T) {
	m := newMachine(t, `setsid sleep 300 & echo $! > pids; echo {}; read prompt; kill -9 $$`)
	p := m.start()
	m.wantLiving(1)
	play(t, p)
	<-p.Events()
	m.wantLiving(0)
}

// daemon starts the runtime in another process, and returns that and its guard's PID.
func (m *machine) daemon() (cmd *exec.Cmd, guard int) {
	self, _ := os.Executable()
	cmd = exec.Command(self)
	cmd.Dir, cmd.Env, cmd.Stderr = m.dir, m.config.Env.With("TEST_DAEMON_HOME="+m.config.Home), os.Stderr
	_, _ = cmd.StdinPipe()
	output, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		m.Fatal(err)
	}
	m.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		NewRuntimes(m.config)
	})
	if _, err := fmt.Fscan(bufio.NewReader(output), &guard); err != nil {
		m.Fatal(err)
	}
	m.wantLiving(5)
	return cmd, guard
}

func TestKilledDaemonLeavesNoGrandchild(t *testing.T) {
	m := newMachine(t, family)
	daemon, _ := m.daemon()
	_ = daemon.Process.Kill()
	eventually(t, "the guard has cleared up", func() bool { return len(m.living()) == 0 })
}

func TestNextStartClearsWhatWasLeftAndKillsNoOtherProcess(t *testing.T) {
	m, other := newMachine(t, family), newMachine(t, family)
	other.daemon()
	daemon, guard := m.daemon()
	_ = syscall.Kill(guard, syscall.SIGKILL)
	_ = daemon.Process.Kill()
	_ = daemon.Wait()
	m.wantLiving(5)

	NewRuntimes(m.config)
	m.wantLiving(0)
	other.wantLiving(5)
}

func TestReusedPIDIsNotKilled(t *testing.T) {
	stranger := exec.CommandContext(t.Context(), "sleep", "300")
	if err := stranger.Start(); err != nil {
		t.Fatal(err)
	}
	// The only PIDs that are ever kept are those seen as a stop began.
	sweep("AGENTTEAM_TREE_NOBODY=", 0, member{pid: stranger.Process.Pid, start: 1})
	_ = stranger.Process.Signal(syscall.SIGTERM)
	if err := stranger.Wait(); !strings.Contains(err.Error(), "terminated") {
		t.Errorf("the stranger ended by %v", err)
	}
}
