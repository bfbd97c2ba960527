package agent

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func batchFile(t *testing.T, dir, name, line string) string {
	path := filepath.Join(dir, name)
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(path, []byte("@"+line+"\r\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestArgumentsPassAShimWhateverItsDirectoryIsCalled(t *testing.T) {
	if at := slices.Index(os.Args, "--"); at >= 0 {
		_ = json.NewEncoder(os.Stdout).Encode(os.Args[at+1:])
		os.Exit(0)
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"plain", "with space", "R&D", "tools (x86)"} {
		dir := filepath.Join(t.TempDir(), name)
		shim := batchFile(t, dir, "runtime.CMD", `"`+self+`" -test.run `+t.Name()+" -- %*")
		want := []string{"--settings", filepath.Join(dir, "settings.json"), "", dir + `\`, "+grep,+find"}
		output, err := Program{Path: shim, Env: os.Environ(), forest: newForest(dir)}.Output(t.Context(), want...)
		var got []string
		if err != nil || json.Unmarshal(output, &got) != nil || !slices.Equal(got, want) {
			t.Errorf("in %s: got %s, %v; want %q", name, output, err, want)
		}
	}
}

// Wine's cmd.exe ignores the variable, so this stops short of its effect.
func TestAShimIsToldToTakeNoProgramFromTheFolder(t *testing.T) {
	bin := t.TempDir()
	program := Program{Path: batchFile(t, bin, "runtime.cmd", "echo [%NoDefaultCurrentDirectoryInExePath%]"), Env: Env{}, forest: newForest(bin)}
	if output, err := program.Output(t.Context()); err != nil || string(output) != "[1]\r\n" {
		t.Errorf("got %q, %v", output, err)
	}
}

func TestAShimIsRefusedANetworkPath(t *testing.T) {
	err := throughInterpreter(&exec.Cmd{Path: `C:\npm\runtime.cmd`, Dir: `\\localhost\share\app`, SysProcAttr: &syscall.SysProcAttr{}})
	if err == nil || !strings.Contains(err.Error(), "drive letter") {
		t.Errorf("got %v", err)
	}
}
