//go:build e2e && linux

package agents

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/daemon/agent/acp/acptest"
)

// brokenSite has the agent "fixer", whose runtime is a script that the test rewrites.
type brokenSite struct {
	*site
	script string
}

func newBrokenSite(t *testing.T) brokenSite {
	s := brokenSite{site: newSite(t)}
	s.script = filepath.Join(s.dir, "runtime")
	s.becomes()
	s.check(s.laptop.AddRuntimes(map[string][]string{"scripted": {s.script}}))
	s.start()
	s.run(0, "agent", "create", "fixer", "--runtime", "scripted")
	return s
}

func (s brokenSite) becomes(quirks ...acptest.Quirk) {
	s.check(os.WriteFile(s.script, []byte("#!/bin/sh\nexec '"+strings.Join(acptest.Command(s.acp, quirks...), "' '")+"'\n"), 0o700))
}

// fails wants advice both where the person waits and in the conversation, and returns the message.
func (s *site) fails(advice string) (message string) {
	s.t.Helper()
	message = s.run(1, "send", "fixer", "my words", "--wait").has(advice, `agentteam resend (\w+)`)
	s.run(0, "history", "fixer").has(`^  my words\n\[fixer: failed\]$`, advice)
	return message
}

func (s brokenSite) recovers(message string) {
	s.t.Helper()
	s.becomes()
	s.run(0, "resend", message, "--wait").has("^echo: my words$")
}

// It waits out the real limit, so it comes first.
func TestASilentRuntime(t *testing.T) {
	s := newBrokenSite(t)
	s.becomes(acptest.Silent)
	s.recovers(s.fails(`scripted .*2m0s.*: .+`))
}

func TestAMissingRuntime(t *testing.T) {
	s := newBrokenSite(t)
	s.check(os.Remove(s.script))
	s.run(1, "agent", "create", "other", "--runtime", "scripted").has("not installed.*correct its command")
	s.recovers(s.fails("not installed.*correct its command"))
}

func TestALoggedOutRuntime(t *testing.T) {
	s := newBrokenSite(t)
	s.becomes(acptest.LoggedOut)
	s.recovers(s.fails("on the machine, .*log"))
}

func TestARuntimeThatCrashesInALoop(t *testing.T) {
	s := newBrokenSite(t)
	s.becomes(acptest.CrashAtStart)
	for range 3 {
		s.fails("the scripted agent crashed")
	}
	message := s.fails("3 times in a row.*stop the agent")
	s.run(0, "agent", "stop", "fixer")
	s.recovers(message)
}

func TestClaudeCodeThatIsTooOldOrLoggedOut(t *testing.T) {
	s := newOwnerSite(t, "claude")
	s.check(s.laptop.Stop())
	// The owner's shell now has no key, and finds this script before the real program.
	shim, program := filepath.Join(s.dir, "claude"), s.atTerminal("command -v claude").has(`\S+`)
	s.atTerminal("echo 'unset ANTHROPIC_API_KEY; PATH=" + s.dir + ":$PATH' >> ~/.profile")
	s.check(os.WriteFile(shim, []byte("#!/bin/sh\nexec "+program+` "$@"`), 0o700))
	s.start()
	s.run(0, "agent", "create", "fixer", "--runtime", "claude").has("cannot work yet.*claude auth login")
	s.fails("claude auth login")

	s.check(os.WriteFile(shim, []byte("#!/bin/sh\necho '1.0.3 (Claude Code)'\n"), 0o700))
	const advice = `version 1\.0\.3, and .* or later is needed.*npm install`
	s.fails(advice)
	s.run(0, "runtimes").has(`^claude +1\.0\.3 +too old`, advice)
	s.run(1, "agent", "create", "other", "--runtime", "claude").has(advice)
}

func TestAFolderMustBeWritable(t *testing.T) {
	s := newBrokenSite(t)
	s.run(1, "agent", "create", "reader", "--runtime", "scripted", "--folder", "files").has("read-only.*--write")
	s.run(1, "agent", "create", "brancher", "--runtime", "scripted", "--folder", "app", "--worktree").has("repository")
}

func TestAMachineMayRefuseAgents(t *testing.T) {
	s := newSite(t, "--no-agents")
	s.check(s.laptop.AddRuntimes(map[string][]string{"scripted": acptest.Command(s.acp)}))
	s.start()
	s.run(1, "agent", "create", "fixer", "--runtime", "scripted").has("agents: true")
}
