package runtimetest

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/agent/modeltest"
	"github.com/agentteam/agentteam/daemon/agent/pi"
)

var piRuntime = Runtime{
	Driver: func(testing.TB, string) agent.Driver { return pi.Driver{} },
	Configure: func(t testing.TB, home, modelURL string) agent.Env {
		Append(t, filepath.Join(home, ".pi/agent/models.json"), fmt.Sprintf(
			`{"providers": {"own": {"baseUrl": "%s/v1", "api": "openai-completions", "apiKey": %q, "models": [{"id": %q}]}}}`, modelURL, modeltest.Key, Model))
		return agent.Env{"PI_OFFLINE=1"}
	},
	API:          agent.OpenAIChat,
	Instructions: ".pi/agent/AGENTS.md",
	Skills:       ".pi/agent/skills",
	AddMCP: func(t testing.TB, home, url string) {
		Append(t, filepath.Join(home, ".pi/agent/mcp.json"), fmt.Sprintf(`{"mcpServers": {"own": {"url": %q, "exposure": "direct"}}}`, url))
	},
	Question: modeltest.Use("ask_user", object{"question": "Which colour?", "options": []string{"red", "blue"}}),
	Plan: func(text string) []modeltest.Step {
		return []modeltest.Step{modeltest.Use("propose_plan", object{"plan": text})}
	},
}
