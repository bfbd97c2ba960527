package runtimetest

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/agent/codex"
	"github.com/agentteam/agentteam/daemon/agent/modeltest"
)

const codexConfig = `model = %q
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
features.apps = false
features.remote_models = false

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"
`

var codexRuntime = Runtime{
	Driver: func(testing.TB, string) agent.Driver { return codex.Driver{} },
	Configure: func(t testing.TB, home, modelURL string) agent.Env {
		Append(t, filepath.Join(home, ".codex/config.toml"), fmt.Sprintf(codexConfig, Model, modelURL))
		// Codex sets up its sandbox only if its home is outside the temporary directory.
		return agent.Env{"SCRIPTED_KEY=" + modeltest.Key, "TMPDIR=" + t.TempDir()}
	},
	API:          agent.OpenAIResponses,
	Instructions: ".codex/AGENTS.md",
	Skills:       ".agents/skills",
	AddMCP: func(t testing.TB, home, url string) {
		Append(t, filepath.Join(home, ".codex/config.toml"), fmt.Sprintf("[mcp_servers.own]\nurl = %q\n", url))
	},
	Question: modeltest.Use("request_user_input", object{"questions": []object{{"id": "colour", "question": "Which colour?", "header": "Colour", "options": colours}}}),
	Plan: func(text string) []modeltest.Step {
		return []modeltest.Step{modeltest.Say("<proposed_plan>\n" + text + "\n</proposed_plan>")}
	},
	Terminal: []string{"exec", "--json", "--skip-git-repo-check"},
}
