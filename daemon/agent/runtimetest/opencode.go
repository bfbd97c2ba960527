package runtimetest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/agent/modeltest"
	"github.com/agentteam/agentteam/daemon/agent/opencode"
)

// opencodeOffline also keeps OpenCode from fetching its package for plugins.
var opencodeOffline = agent.Env{
	"OPENCODE_PURE=1", "OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1",
	"OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1", "npm_config_offline=true",
}

// opencodeConfig writes settings into dir.
func opencodeConfig(dir string) func(t testing.TB, home, modelURL string) agent.Env {
	return func(t testing.TB, home, modelURL string) agent.Env {
		Append(t, filepath.Join(home, dir, "opencode.json"), fmt.Sprintf(`{"model": "own/%[1]s", "provider": {"own": {"npm": "@ai-sdk/openai-compatible",
			"options": {"baseURL": "%[2]s/v1", "apiKey": %[3]q}, "models": {%[1]q: {}}}}}`, Model, modelURL, modeltest.Key))
		return opencodeOffline
	}
}

var opencodeRuntime = Runtime{
	Driver:       func(testing.TB, string) agent.Driver { return opencode.Driver{} },
	Configure:    opencodeConfig(".config/opencode"),
	API:          agent.OpenAIChat,
	Instructions: ".config/opencode/AGENTS.md",
	Skills:       ".config/opencode/skills",
	AddMCP: func(t testing.TB, home, url string) {
		Append(t, filepath.Join(home, ".config/opencode/opencode.jsonc"), fmt.Sprintf(`{"mcp": {"own": {"type": "remote", "url": %q, "oauth": false}}}`, url))
	},
	Question: modeltest.Use("question", object{"questions": []object{{"question": "Which colour?", "header": "Colour", "options": colours}}}),
	Plan: func(text string) []modeltest.Step {
		return []modeltest.Step{modeltest.Use("question", object{"questions": []object{{"question": text, "header": "Plan", "options": []object{}}}})}
	},
}

// The builtin sees none of the owner's XDG directories, but it does read ~/.opencode.
var builtinRuntime = Runtime{
	Driver: func(t testing.TB, bin string) agent.Driver {
		dir := t.TempDir()
		payload := filepath.Join(dir, "runtimes/opencode")
		if err := errors.Join(os.MkdirAll(payload, 0o700), os.Symlink(filepath.Join(bin, "opencode"), filepath.Join(payload, "opencode"))); err != nil {
			t.Fatal(err)
		}
		return opencode.Builtin{Dir: dir}
	},
	Configure: opencodeConfig(".opencode"),
	API:       agent.AnthropicMessages,
	Skills:    ".agents/skills",
	Question:  opencodeRuntime.Question,
	Plan:      opencodeRuntime.Plan,
}
