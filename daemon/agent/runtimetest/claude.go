package runtimetest

import (
	"fmt"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/agent/claude"
	"github.com/agentteam/agentteam/daemon/agent/modeltest"
)

var claudeRuntime = Runtime{
	Driver: func(testing.TB, string) agent.Driver { return claude.Driver{} },
	Configure: func(_ testing.TB, _, modelURL string) agent.Env {
		return agent.Env{
			"ANTHROPIC_BASE_URL=" + modelURL, "ANTHROPIC_API_KEY=" + modeltest.Key, "ANTHROPIC_MODEL=" + Model,
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DISABLE_AUTOUPDATER=1", "DISABLE_ERROR_REPORTING=1",
		}
	},
	API:          agent.AnthropicMessages,
	Instructions: ".claude/CLAUDE.md",
	Skills:       ".claude/skills",
	AddMCP: func(t testing.TB, home, url string) {
		Append(t, filepath.Join(home, ".claude.json"), fmt.Sprintf(`{"mcpServers": {"own": {"type": "http", "url": %q, "alwaysLoad": true}}}`, url))
	},
	Question: modeltest.Use("AskUserQuestion", object{"questions": []object{{"question": "Which colour?", "header": "Colour", "multiSelect": false, "options": colours}}}),
	Plan: func(text string) []modeltest.Step {
		// The model is told which file to write its plan to.
		write := func(r modeltest.Request) modeltest.Call {
			return modeltest.Write(regexp.MustCompile(`/[^ "]*/plans/[\w-]+\.md`).FindString(r.Body), text+"\n").Call(r)
		}
		return []modeltest.Step{{Call: write}, modeltest.Use("ExitPlanMode", object{})}
	},
	Terminal: []string{"--output-format", "json", "-p"},
}
