package runtimetest

import (
	"fmt"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/agent/acp"
	"github.com/agentteam/agentteam/daemon/agent/modeltest"
)

const kimiConfig = `default_model = %[1]q

[providers.own]
type = "openai"
base_url = "%[2]s/v1"
api_key = %[3]q

[models.%[1]s]
provider = "own"
model = %[1]q
max_context_size = 200000
`

var kimiRuntime = Runtime{
	Driver: func(testing.TB, string) agent.Driver { return acp.Kimi{} },
	Configure: func(t testing.TB, home, modelURL string) agent.Env {
		Append(t, filepath.Join(home, ".kimi-code/config.toml"), fmt.Sprintf(kimiConfig, Model, modelURL, modeltest.Key))
		return agent.Env{"KIMI_DISABLE_TELEMETRY=1", "KIMI_CODE_NO_AUTO_UPDATE=1", "KIMI_CODE_MODEL_CATALOG_REFRESH_ON_START=0"}
	},
	API:          agent.OpenAIChat,
	Instructions: ".kimi-code/AGENTS.md",
	Skills:       ".kimi-code/skills",
	AddMCP: func(t testing.TB, home, url string) {
		Append(t, filepath.Join(home, ".kimi-code/mcp.json"), fmt.Sprintf(`{"mcpServers": {"own": {"url": %q}}}`, url))
	},
	Question: modeltest.Use("AskUserQuestion", object{"questions": []object{{"question": "Which colour?", "header": "Colour", "options": colours}}}),
	Plan: func(text string) []modeltest.Step {
		write := func(r modeltest.Request) modeltest.Call {
			files := regexp.MustCompile(`/[^ "]*/plans/[\w-]+\.md`).FindAllString(r.Body, -1)
			return modeltest.Write(files[len(files)-1], text+"\n").Call(r)
		}
		return []modeltest.Step{{Call: write}, modeltest.Use("ExitPlanMode", object{})}
	},
}
