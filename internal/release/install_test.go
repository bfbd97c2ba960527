//go:build unix

package release_test

import (
	"errors"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/agentteam/agentteam/internal/release/releasetest"
)

// piped runs a script as "curl … | sh" does, in a home of its own.
func piped(t *testing.T, home, script string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "sh", append([]string{"-s", "--"}, args...)...)
	cmd.Stdin, cmd.Dir, cmd.Env = strings.NewReader(script), home, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
	return cmd
}

func wantOutput(t *testing.T, cmd *exec.Cmd, succeeds bool, want string) {
	t.Helper()
	if output, err := cmd.CombinedOutput(); (err == nil) != succeeds || !strings.Contains(string(output), want) {
		t.Errorf("got %v and %q, want %q", err, output, want)
	}
}

func wantNothingIn(t *testing.T, home string) {
	t.Helper()
	if left, _ := filepath.Glob(filepath.Join(home, ".local/*/*")); len(left) > 0 {
		t.Errorf("it left %q", left)
	}
}

func TestInstallerInstallsAndThenLeavesUpdatingToTheProgram(t *testing.T) {
	site, home := twoReleases(t), t.TempDir()
	const prefix = "my $odd 'place"
	script, link := site.Read("install.sh"), filepath.Join(home, prefix, "bin/agentteam")
	wantOutput(t, piped(t, home, script, "--prefix", prefix), true, "Installed AgentTeam 2.0.0")
	wantOutput(t, exec.Command(link, "--version"), true, "version 2.0.0")
	if got := contents(t, filepath.Join(home, prefix, "lib/agentteam")); !maps.Equal(got, releasetest.Files("2.0.0")) {
		t.Errorf("it installed %q", got)
	}

	// As after a cut between its last two steps.
	must(t, os.Remove(link))
	wantOutput(t, piped(t, home, script, "--prefix", prefix), true, "update --from "+site.Address)
	wantOutput(t, exec.Command(link, "--version"), true, "version 2.0.0")

	must(t, errors.Join(os.Remove(link), os.WriteFile(link, nil, 0o700)))
	wantOutput(t, piped(t, home, script, "--prefix", prefix), false, "installed in another way")
	wantOutput(t, piped(t, home, script, "--prefix"), false, "usage")
	wantOutput(t, piped(t, home, script, "--from", strings.TrimPrefix(site.Address, "http://")), false, "https://")
}

func TestInstallerRefusesAndLeavesNothing(t *testing.T) {
	for _, f := range faults {
		if f.installing == "" {
			continue
		}
		t.Run(f.name, func(t *testing.T) {
			site, home := twoReleases(t), t.TempDir()
			f.spoil(t, site)
			wantOutput(t, piped(t, home, site.Read("install.sh")), false, f.installing)
			wantNothingIn(t, home)
		})
	}
}

func TestAPartOfTheInstallerDoesNothing(t *testing.T) {
	script, home := strings.TrimSpace(twoReleases(t).Read("install.sh")), t.TempDir()
	for end := len(script) - 1; end > 0; end -= 97 {
		_ = piped(t, home, script[:end]).Run() // A part that is all comment succeeds.
		if made, _ := os.ReadDir(home); len(made) > 0 {
			t.Fatalf("its first %d bytes made %s", end, made[0].Name())
		}
	}
}

func TestAnInterruptedInstallerLeavesNothing(t *testing.T) {
	site, home := twoReleases(t), t.TempDir()
	downloading := make(chan struct{})
	site.Instead.Store(new(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		close(downloading)
		<-r.Context().Done()
	})))
	cmd := piped(t, home, site.Read("install.sh"))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must(t, cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	select {
	case err := <-ended:
		t.Fatalf("it ended before the download: %v", err)
	case <-downloading:
	}
	must(t, syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM))
	if <-ended == nil {
		t.Error("it reported success")
	}
	wantNothingIn(t, home)
}
