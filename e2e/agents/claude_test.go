//go:build e2e && linux

package agents

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/bench/rig"
	"github.com/agentteam/agentteam/daemon/agent/modeltest"
	"github.com/agentteam/agentteam/daemon/agent/runtimetest"
)

func TestWhatAUserCanDoWithClaudeCode(t *testing.T) {
	s := newOwnerSite(t, "claude")
	runtimetest.Append(t, filepath.Join(s.home, ".claude/CLAUDE.md"), "The owner likes tabs.\n")
	s.run(0, "runtimes").has(`^claude +\d\S+ +ready`)
	s.run(0, "agent", "create", "fixer", "--machine", "laptop", "--runtime", "claude", "--folder", "app")

	s.model.On("make the tests pass", modeltest.Write("fix.txt", "fixed\n"), modeltest.Shell("sh test.sh"), modeltest.Shell("rm test.sh"), modeltest.Say("The tests pass now."))
	turn := s.begin("send", "fixer", "make the tests pass", "--wait")
	s.run(0, "approve", turn.prints(`(?s)│ \+fixed$.*?agentteam approve (\w+) `))
	s.run(0, "approve", turn.prints(`(?s)│ sh test.sh$.*?agentteam approve (\w+) `))
	s.run(0, "deny", turn.prints(`(?s)│ rm test.sh$.*?agentteam approve (\w+) `), "we need that file")
	turn.exits(0).has(`^> Write .*fix.txt`, `^> Bash sh test.sh$`, `^  PASS$`, `we need that file`, `^The tests pass now\.$`, `^Changed 1 file: fix.txt`)

	s.run(0, "diff").has(`^\+\+\+ b/fix.txt$`, `^\+fixed$`)
	s.run(0, "rewind")
	if status := s.atTerminal("git status --short").text; status != "" {
		t.Errorf("after the rewind: %s", status)
	}

	s.model.On("think for ever", modeltest.Step{Text: "Pondering ", Hang: true})
	turn = s.begin("send", "fixer", "think for ever", "--wait")
	turn.prints("Pondering")
	s.run(0, "agent", "interrupt", "fixer")
	turn.exits(2)

	s.run(0, "agent", "stop", "fixer")
	s.run(0, "agent", "set", "fixer", "--model", "another-model", "--instructions", "Answer in verse.")
	seen := s.modelSees("fixer", "after the change")
	for _, want := range []string{"Answer in verse.", "The owner likes tabs.", "You are fixer", "The tests pass now."} {
		if !strings.Contains(seen.Body, want) || seen.Model != "another-model" {
			t.Errorf("the model %s was not told %q", seen.Model, want)
		}
	}

	s.run(0, "agent", "restart", "fixer")
	if strings.Contains(s.modelSees("fixer", "from the top").Body, "The tests pass now.") {
		t.Error("a restart kept the context")
	}
	s.run(0, "history", "fixer").has(`(?s)make the tests pass.*The tests pass now.*interrupted.*from the top`)
	s.run(0, "token").has(`^fixer +another-model +140 +60 +22$`)
}

func TestAWorktreesCommitsShowAndOutliveTheAgent(t *testing.T) {
	s := newOwnerSite(t, "claude")
	s.run(0, "agent", "create", "porter", "--runtime", "claude", "--folder", "app", "--worktree", "--mode", "allow-all")
	s.model.On("port it", modeltest.Shell("echo ported > port.txt && git add . && git commit -qm 'Port it'"), modeltest.Say("Committed."))
	s.run(0, "send", "porter", "port it", "--wait")
	s.run(0, "changes", "porter", "--all").has(`Port it$`, `added .* port.txt$`)
	s.run(0, "diff", "porter").has(`^\+ported$`)
	s.run(0, "agent", "remove", "porter").has("agentteam/porter")
	s.atTerminal("test ! -e port.txt && git show agentteam/porter:port.txt").has("^ported$")
}

func TestAConversationFromTheTerminalIsAdoptedAndOutlivesTheDaemon(t *testing.T) {
	s := newOwnerSite(t, "claude")
	s.model.On("at the desk", modeltest.Say("The password is swordfish."))
	id := s.atTerminal("claude --output-format json -p 'at the desk'").has(`"session_id":"([\w-]+)"`)
	s.run(0, "agent", "create", "fixer", "--runtime", "claude", "--folder", "app", "--resume", id)
	if !strings.Contains(s.modelSees("fixer", "on the road").Body, "swordfish") {
		t.Error("the conversation was not adopted")
	}
	s.check(s.laptop.Stop())
	s.start()
	// A recap would quote what was said through us, but cannot have what was said before.
	if body := s.modelSees("fixer", "next morning").Body; !strings.Contains(body, "swordfish") || !strings.Contains(body, "on the road") {
		t.Error("the conversation was not resumed")
	}
}

func TestAKilledDaemonLeavesNoGrandchildAndReportsTheTurn(t *testing.T) {
	s := newOwnerSite(t, "claude")
	s.run(0, "agent", "create", "fixer", "--runtime", "claude", "--folder", "app")
	s.model.On("serve it", modeltest.Shell(`echo begun > half.txt; setsid sleep 170 >/dev/null 2>&1 & echo "$PPID $$ $! ." > ../pids; sleep 170`))
	turn := s.begin("send", "fixer", "serve it", "--approve")
	pids := regexp.MustCompile(`\d+`).FindAllString(s.atTerminal(`until grep -s '\.' ../pids; do sleep 0.1; done`).text, -1)
	if len(pids) != 3 {
		t.Fatalf("the runtime, its shell and their child are %v", pids)
	}

	s.laptop.Kill()
	s.check(rig.Await(t.Context(), func(context.Context) error {
		for _, pid := range pids {
			if status, err := os.ReadFile("/proc/" + pid + "/status"); err == nil && !strings.Contains(string(status), "zombie") {
				return fmt.Errorf("of %v, %s lives on", pids, pid)
			}
		}
		return nil
	}))
	s.start()
	turn.exits(1).has("daemon", `agentteam resend msg_`)
	s.run(0, "diff").has(`^\+begun$`)
	if asked := len(s.model.Requests("serve it")); asked != 1 {
		t.Errorf("the model was asked %d times", asked)
	}
	if !strings.Contains(s.modelSees("fixer", "go on").Body, "serve it") {
		t.Error("the conversation was not resumed")
	}
}

func TestAnExpiredLoginSaysWhatToRun(t *testing.T) {
	s := newOwnerSite(t, "claude")
	s.run(0, "agent", "create", "fixer", "--runtime", "claude")
	s.model.On("good morning", modeltest.Step{Status: 401})
	message := s.run(1, "send", "fixer", "good morning", "--wait").has("claude auth login", `agentteam resend (\w+)`)
	s.model.On("good morning", modeltest.Say("Back again."))
	s.run(0, "resend", message, "--wait").has("^Back again.$")
}
