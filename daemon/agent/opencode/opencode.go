// Package opencode drives OpenCode's HTTP server on loopback: the owner's own OpenCode as
// the runtime opencode, and the one that comes with AgentTeam as builtin.
package opencode

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/agent"
)

const minVersion = "1.19.0"

type object = map[string]any

// Driver runs the owner's OpenCode, with its own settings, logins and database.
type Driver struct{}

// Info implements [agent.Driver].
func (Driver) Info() agent.Info {
	return agent.Info{
		Name:       "opencode",
		Program:    "opencode",
		MinVersion: minVersion,
		Install:    `run "npm install -g opencode-ai"`,
		Login:      `run "opencode auth login"`,
	}
}

// Login implements [agent.Driver]. It reads the file, because OpenCode's own command
// would open the database outside the start-up gate. Without a saved login, a key in
// the settings or the environment may still work.
func (Driver) Login(_ context.Context, program agent.Program) api.LoginState {
	data := cmp.Or(program.Env.Get("XDG_DATA_HOME"), filepath.Join(program.Env.Home(), ".local", "share"))
	text, _ := os.ReadFile(filepath.Join(data, "opencode", "auth.json"))
	var logins map[string]struct{}
	if json.Unmarshal(text, &logins) == nil && len(logins) > 0 {
		return api.LoggedIn
	}
	return api.LoginUnknown
}

// Open implements [agent.Driver].
func (Driver) Open(ctx context.Context, host *agent.Host) (agent.Session, error) {
	return open(ctx, host, host.Program.Env)
}

// Builtin runs the OpenCode under runtimes/opencode beside our binary. Each agent has
// settings and a database of its own, and none sees those of the owner's OpenCode.
type Builtin struct {
	// Dir stands in for the directory of our binary if it is not empty.
	Dir string
}

func (b Builtin) payload() string {
	if b.Dir == "" {
		self, _ := os.Executable()
		self, _ = filepath.EvalSymlinks(self)
		b.Dir = filepath.Dir(self)
	}
	// The desktop application keeps bin and runtimes side by side.
	if _, err := os.Stat(filepath.Join(b.Dir, "..", "app.asar")); err == nil {
		b.Dir = filepath.Dir(b.Dir)
	}
	return filepath.Join(b.Dir, "runtimes", "opencode")
}

// Info implements [agent.Driver].
func (b Builtin) Info() agent.Info {
	return agent.Info{
		Name:       "builtin",
		Program:    filepath.Join(b.payload(), "opencode"),
		MinVersion: minVersion,
		Install:    "put a current OpenCode program in " + b.payload() + ", or choose another runtime",
		Login:      "add a provider to the profile and name the agent's model as PROVIDER/MODEL",
	}
}

// Login implements [agent.Driver]. The builtin keeps no logins.
func (Builtin) Login(context.Context, agent.Program) api.LoginState { return api.LoginUnknown }

// Open implements [agent.Driver].
func (b Builtin) Open(ctx context.Context, host *agent.Host) (agent.Session, error) {
	if !filepath.IsAbs(host.StateDir) {
		return nil, agent.Failf(api.CodeRuntimeConfig, "builtin needs a directory for the agent's state, and got %q", host.StateDir)
	}
	return open(ctx, host, b.isolate(host.Program.Env, host.StateDir))
}

// isolate leaves the shell, the profile and the launch no way to another database or to
// other settings. Windows ignores the letter case of variables, so every spelling goes.
func (b Builtin) isolate(env agent.Env, stateDir string) agent.Env {
	root := filepath.Join(stateDir, "opencode")
	env = env.Without("OPENCODE_DB", "OPENCODE_TEST_HOME", "OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "OPENCODE_CONFIG_CONTENT", "OPENCODE_PERMISSION")
	env = manage(env, map[string]string{
		"XDG_DATA_HOME":               filepath.Join(root, "data"),
		"XDG_STATE_HOME":              filepath.Join(root, "state"),
		"XDG_CACHE_HOME":              filepath.Join(root, "cache"),
		"XDG_CONFIG_HOME":             filepath.Join(root, "config"),
		"OPENCODE_DISABLE_AUTOUPDATE": "1",
	})
	catalog := filepath.Join(b.payload(), "models.json")
	if _, err := os.Stat(catalog); err == nil {
		env = manage(env, map[string]string{"OPENCODE_MODELS_PATH": catalog})
	}
	return env
}

// manage sets variables, in place of all that are spelled like them.
func manage(env agent.Env, values map[string]string) agent.Env {
	for name, value := range values {
		env = env.Without(name).With(name + "=" + value)
	}
	return env
}
