// Package runtimetest sets up the real runtimes for tests: installed at pinned versions,
// in a home of their own, and able to reach only a scripted model. Its own tests are the
// contract that every driver keeps.
package runtimetest

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/agent/modeltest"
)

// Runtime is how tests use one runtime.
type Runtime struct {
	// Driver is given the directory of the installed programs.
	Driver func(t testing.TB, bin string) agent.Driver
	// Configure points the runtime at the model, as its owner would, with files in home
	// and with the variables that it returns. The model's name is [Model].
	Configure func(t testing.TB, home, modelURL string) agent.Env
	// API is one that a provider of the profile may speak to it.
	API string
	// Instructions is the owner's file of instructions, and Skills their directory of
	// skills, both relative to the home.
	Instructions, Skills string
	// AddMCP adds a server named "own" to the owner's settings.
	AddMCP func(t testing.TB, home, url string)
	// Question asks "Which colour?" with the options red and blue.
	Question modeltest.Step
	// Plan proposes a plan with the given text.
	Plan func(text string) []modeltest.Step
	// Terminal are arguments that run one turn without us. The prompt follows them, and
	// the first UUID that is printed names the conversation.
	Terminal []string
	// Lacks names the tests of the contract that cannot hold, each with the reason.
	Lacks map[string]string
}

// Model is the name of the model that [Runtime.Configure] chooses.
const Model = "scripted"

// All has each runtime under its name.
var All = map[string]Runtime{
	"claude":   claudeRuntime,
	"codex":    codexRuntime,
	"opencode": opencodeRuntime,
	"builtin":  builtinRuntime,
	"kimi":     kimiRuntime,
	"pi":       piRuntime,
}

var install = sync.OnceValues(func() (string, error) {
	_, file, _, _ := runtime.Caller(0)
	cmd := exec.Command(filepath.Join(filepath.Dir(file), "../../../e2e/runtimes.sh"))
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	return string(bytes.TrimSpace(output)), err
})

// Bin returns the directory of the runtimes, and installs them if need be.
func Bin(t testing.TB) string {
	t.Helper()
	bin, err := install()
	if err != nil {
		t.Fatalf("install the runtimes: %v", err)
	}
	return bin
}

// Env makes a home for the runtime, and returns the whole environment to run it in.
func (r Runtime) Env(t testing.TB, model *modeltest.Model) agent.Env {
	home := t.TempDir()
	env := agent.Env{"HOME=" + home, "PATH=" + strings.Join([]string{Bin(t), "/usr/bin", "/bin"}, ":")}
	// Staying awake goes through the system's bus, which tests leave alone.
	env = env.With("DBUS_SYSTEM_BUS_ADDRESS=unix:path=" + filepath.Join(home, "no-bus"))
	return env.With(r.Configure(t, home, model.URL)...)
}

// Append adds text to a file, which it makes if need be, with its directories.
func Append(t testing.TB, path, text string) {
	t.Helper()
	before, _ := os.ReadFile(path)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, append(before, text...), 0o600); err != nil {
		t.Fatal(err)
	}
}

type object = map[string]any

var colours = []object{{"label": "red", "description": "Warm"}, {"label": "blue", "description": "Cool"}}
