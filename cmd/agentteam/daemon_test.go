//go:build unix

package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/daemon/control"
)

func TestTwentyDaemonProcessesLeaveOneThatItsOwnerAloneStops(t *testing.T) {
	u, home := desktopUser{t}, t.TempDir()
	t.Setenv("AGENTTEAM_HOME", home)
	codes := make(chan int)
	for range 20 {
		daemon := command(t, []string{"HOME=" + home}, "daemon", "--home", home, "--owner", "electron")
		u.must(daemon.Start())
		go func() {
			_ = daemon.Wait()
			codes <- daemon.ProcessState.ExitCode()
		}()
	}
	for range 19 {
		// On a busy machine the winner may not answer in time, which is a plain failure.
		if code := <-codes; code != exitRunning && code != 1 {
			t.Errorf("a daemon that lost ends with %d", code)
		}
	}
	running, err := control.Await(t.Context(), home)
	u.must(err)
	if running.Owner.Process.PID != os.Getpid() {
		t.Errorf("the owner is %+v", running.Owner)
	}
	u.sees("error: this daemon belongs to the desktop application", "stop")
	u.must(control.Stop(t.Context(), home, control.OwnerElectron))
	log, err := os.ReadFile(logPath(home))
	if code := <-codes; code != 0 || err != nil || bytes.Count(log, []byte("daemon started")) != 1 || bytes.Contains(log, []byte("ERROR")) {
		t.Errorf("the daemon ends with %d, and its log is %s, %v", code, log, err)
	}
}

func TestDaemonLogRotates(t *testing.T) {
	u, home := desktopUser{t}, t.TempDir()
	u.must(os.Mkdir(filepath.Dir(logPath(home)), 0o700))
	u.must(os.WriteFile(logPath(home), nil, 0o600))
	u.must(os.Truncate(logPath(home), logMiB<<20))
	daemon := command(t, []string{"AGENTTEAM_HOME=" + home}, "daemon")
	u.must(daemon.Start())
	_, err := control.Await(t.Context(), home)
	u.must(err)
	u.must(control.Stop(t.Context(), home, control.OwnerCLI))
	u.must(daemon.Wait())
	earlier, _ := filepath.Glob(filepath.Join(home, "logs", "daemon-*.log"))
	if log, _ := os.ReadFile(logPath(home)); len(earlier) != 1 || !strings.HasPrefix(string(log), `{"time"`) {
		t.Errorf("the earlier logs are %v, and the new one has %d bytes", earlier, len(log))
	}
}
