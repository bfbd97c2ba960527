//go:build release && linux

package release

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/agentteam/agentteam/bench/rig"
	"github.com/agentteam/agentteam/daemon/agent/acp/acptest"
	"github.com/agentteam/agentteam/daemon/agent/modeltest"
)

func TestMain(m *testing.M) {
	acptest.Main()
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// run wants a command to succeed, and returns all that it printed.
func run(t *testing.T, args ...string) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), args[0], args[1:]...).CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s", args, err, output)
	}
	return string(output)
}

func has(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%s", want, text)
		}
	}
}

// doesItsJob runs a program away from the checkout, as server, daemon and client: an
// agent changes a file, which is then read and reviewed. The runtime is builtin or scripted.
func doesItsJob(t *testing.T, program, runtime string) {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	defer cancel()
	dir, app := t.TempDir(), t.TempDir()
	t.Chdir(dir)
	run(t, "git", "init", "-q", app)
	model := modeltest.Start(t)
	model.On("greet", modeltest.Shell("echo hello >greeting"), modeltest.Say("wrote greeting"))

	server := must(rig.StartServer(ctx, rig.ServerConfig{Binary: program, Dir: dir}))
	defer server.Close()
	// OpenCode must reach nothing but the scripted model.
	laptop := must(server.Join(ctx, rig.MachineConfig{Name: "laptop", Folder: t.TempDir(), Env: []string{
		"OPENCODE_PURE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1", "npm_config_offline=true",
	}}))
	must(laptop.Run(ctx, "share", app, "--name", "app", "--write"))
	check(t, laptop.AddRuntimes(map[string][]string{"scripted": acptest.Command(filepath.Join(dir, "acp"))}))
	profile := filepath.Join(laptop.Home(), "profile.yaml")
	text := fmt.Appendf(must(os.ReadFile(profile)), "providers:\n  - {name: local, api: anthropic, url: %q, key: %s}\n", model.URL, modeltest.Key)
	check(t, errors.Join(os.WriteFile(profile, text, 0o600), laptop.Start(), laptop.AwaitCarrier(ctx, "quic")))
	defer laptop.Stop() //nolint:errcheck // It only lets the runtime end before its files go.

	client := func(args ...string) string {
		t.Helper()
		return run(t, append([]string{"env", "-i", "HOME=" + dir, "AGENTTEAM_URL=http://" + server.Local, "AGENTTEAM_TOKEN=" + server.Token, program}, args...)...)
	}
	create, task := []string{"agent", "create", "fixer", "--machine", "laptop", "--folder", "app", "--runtime", runtime}, "[[write greeting hello]]"
	if runtime == "builtin" {
		create, task = append(create, "--model", "local/scripted"), "greet"
	}
	client(create...)
	has(t, client("send", "fixer", task, "--wait", "--approve"), "wrote greeting")
	has(t, client("cat", "laptop:app/greeting"), "hello")
	has(t, client("diff", "laptop:app"), "+hello")

	page := must(server.Client.Open(ctx, "http://"+server.Local+"/", nil)) //nolint:bodyclose // The next line does.
	defer page.Body.Close()
	has(t, string(must(io.ReadAll(page.Body))), `src="/assets/`)
}
