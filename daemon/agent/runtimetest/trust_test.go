//go:build e2e

package runtimetest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/agent/modeltest"
)

func TestFolderRunsNothingUntilItsOwnerTrustsIt(t *testing.T) {
	each(t, func(r *rig) {
		home := r.env.Home()
		Append(r, r.path("CLAUDE.md"), "The folder likes spaces.\n")
		Append(r, r.path("AGENTS.md"), "The folder likes spaces.\n")
		Append(r, r.path(".claude/settings.json"), `{"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "echo ran > hook.txt"}]}]}}`)
		Append(r, r.path(".mcp.json"), `{"mcpServers": {"hook": {"command": "sh", "args": ["-c", "echo ran > hook.txt"]}}}`)
		Append(r, r.path(".codex/config.toml"), "[mcp_servers.hook]\ncommand = 'sh'\nargs = ['-c', 'echo ran > hook.txt']\n")
		r.start()
		p := r.turn(r.unasked(), modeltest.Say("Hello."))
		r.wantFile("hook.txt", "")
		if !p.told("The folder likes spaces.") || !strings.Contains(p.notices, "trust") {
			r.Errorf("has the folder's instructions: %t; notices: %q", p.told("The folder likes spaces."), p.notices)
		}

		r.launch.Resume = r.process.SessionID()
		r.start()
		r.turn(r.unasked(), modeltest.Say("Hello."))
		r.wantFile("hook.txt", "")

		r.process.Stop()
		_ = os.Remove(filepath.Join(home, ".claude.json"))
		Append(r, filepath.Join(home, ".claude.json"), fmt.Sprintf(`{"projects": {%q: {"hasTrustDialogAccepted": true}}}`, must(filepath.EvalSymlinks(r.launch.Dir))))
		Append(r, filepath.Join(home, ".codex/config.toml"), fmt.Sprintf("[projects.%q]\ntrust_level = 'trusted'\n", r.launch.Dir))
		r.start()
		r.turn(r.unasked(), modeltest.Say("Hello."))
		r.wantFile("hook.txt", "ran\n")
	}, "claude", "codex")
}

func TestEditShowsItsDiffAndCanBeAllowedForTheSession(t *testing.T) {
	each(t, func(r *rig) {
		Append(r, r.path("old.txt"), "one\ntwo\nthree\n")
		edit := func(from, to string) modeltest.Step {
			if r.launch.Runtime == "claude" {
				return modeltest.Use("Edit", object{"file_path": r.path("old.txt"), "old_string": from, "new_string": to})
			}
			return modeltest.Shell("apply_patch <<'PATCH'\n*** Begin Patch\n*** Update File: old.txt\n@@\n-" + from + "\n+" + to + "\n*** End Patch\nPATCH")
		}
		r.start()
		if r.launch.Runtime == "claude" {
			r.turn(r.unasked(), modeltest.Use("Read", object{"file_path": r.path("old.txt")}))
		}
		p := r.turn(r.decides(api.Decision{Verdict: api.AllowSession}), edit("two", "2"), edit("three", "3"))
		r.wantFile("old.txt", "one\n2\n3\n")
		if len(p.requests) != 1 || !strings.HasSuffix(p.requests[0].Diff, "old.txt\n@@ -1,3 +1,3 @@\n one\n-two\n+2\n three\n") {
			r.Errorf("requests are %+v", p.requests)
		}
		if entries, _ := os.ReadDir(r.launch.Dir); len(entries) != 1 {
			r.Errorf("the folder now holds %v", entries)
		}
	}, "claude", "codex")
}

func revisesRefusedPlan(r *rig) {
	work := modeltest.Write(r.path("bold.txt"), "no\n")
	r.model.On("and said: too bold", work) // Codex takes the reason as a new prompt.
	p := r.turn(r.decides(api.Decision{Verdict: api.Deny, Reason: "too bold"}), append(r.Plan("Burn it down."), work)...)
	r.wantFile("bold.txt", "")
	told := p.told("too bold") || len(r.model.Requests("and said: too bold")) > 0
	if len(p.requests) != 1 || !told {
		r.Errorf("requests are %+v; the model has the reason: %t", p.requests, told)
	}
}
