//go:build e2e && linux

package agents

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/bench/rig"
	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/agent/modeltest"
	"github.com/agentteam/agentteam/daemon/agent/runtimetest"
)

// ownerSite is a site whose daemon starts as a service would, with a bare environment.
// Only the owner's login shell knows where the runtime is, and its key.
type ownerSite struct {
	*site
	model *modeltest.Model
	// owner is the environment of the owner's terminal, and home their home.
	owner []string
	home  string
}

func newOwnerSite(t *testing.T, runtime string) *ownerSite {
	s := &ownerSite{site: newSite(t), model: modeltest.Start(t)}
	env := s.install(s.laptop, runtime)
	s.owner, s.home = env, env.Get("HOME")

	runtimetest.Append(t, filepath.Join(s.home, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n")
	runtimetest.Append(t, filepath.Join(s.app, "test.sh"), "test -f fix.txt && echo PASS\n")
	s.atTerminal("git init -q -b main && git add . && git commit -qm first")
	s.start()
	return s
}

// install gives a machine's owner a home with the runtime, and returns their environment.
func (s *ownerSite) install(machine *rig.Machine, runtime string) agent.Env {
	env := runtimetest.All[runtime].Env(s.t, s.model)
	for _, setting := range env {
		runtimetest.Append(s.t, filepath.Join(env.Home(), ".profile"), fmt.Sprintf("export %q\n", setting))
	}
	machine.Config.Bare = true
	machine.Config.Env = []string{"HOME=" + env.Home(), "SHELL=/bin/sh", "PATH=/usr/bin:/bin"}
	s.t.Cleanup(func() { _ = machine.Stop() }) // before its home goes
	return env
}

// atTerminal runs a command as the owner would, in the shared folder.
func (s *ownerSite) atTerminal(command string) printed {
	s.t.Helper()
	cmd := exec.CommandContext(s.ctx, "/bin/sh", "-c", command)
	cmd.Env, cmd.Dir = s.owner, s.app
	output, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return printed{s.t, string(output)}
}

// modelSees sends a cue, and returns all that the model was told with it.
func (s *ownerSite) modelSees(agent, cue string) modeltest.Request {
	s.t.Helper()
	s.model.On(cue, modeltest.Say("Noted."))
	s.run(0, "send", agent, cue, "--wait").has("^Noted.$")
	return s.model.Requests(cue)[0]
}

// The drivers have a contract of their own. This shows that the binary has each of them.
func TestEachRuntimeEditsAFileCallsAToolAndResumesAfterTheDaemon(t *testing.T) {
	t.Parallel()
	for name := range runtimetest.All {
		t.Run(name, func(t *testing.T) {
			s := newOwnerSite(t, name)
			if name == "builtin" {
				beside := filepath.Join(filepath.Dir(s.server.Config.Binary), "runtimes/opencode")
				s.check(os.RemoveAll(beside))
				s.check(os.MkdirAll(beside, 0o700))
				s.check(os.Symlink(filepath.Join(runtimetest.Bin(t), "opencode"), filepath.Join(beside, "opencode")))
			}
			s.run(0, "agent", "create", "fixer", "--runtime", name, "--folder", "app")
			s.model.On("mend it", modeltest.Write("fix.txt", "swordfish\n"),
				modeltest.Use("send_message", map[string]any{"text": "Here is the fix.", "files": []string{"fix.txt"}}), modeltest.Say("Mended."))
			turn := s.begin("send", "fixer", "mend it", "--wait")
			request := turn.prints(`(?s)│ [^\n]*swordfish.*?agentteam approve (\w+) `)
			s.atTerminal("test ! -e fix.txt")
			s.run(0, "approve", request)
			turn.exits(0).has(`^Mended\.$`, `^Changed 1 file: fix.txt`)
			if sent := must(s.api.SearchMessages(s.ctx, "Here is the fix", "", "", 0)).Messages; len(sent) != 1 || sent[0].Author.Name != "fixer" || len(sent[0].Attachments) != 1 {
				t.Errorf("its tool sent %+v", sent)
			}
			s.run(0, "rewind")
			s.atTerminal("test ! -e fix.txt")

			s.check(s.laptop.Stop())
			s.start()
			s.run(0, "agent", "set", "fixer", "--instructions", "Answer in verse.")
			// A recap has messages only, so a tool call shows that the runtime itself resumed.
			body := s.modelSees("fixer", "and now").Body
			for _, want := range []string{"swordfish", "Answer in verse."} {
				if !strings.Contains(body, want) {
					t.Errorf("the model was not told %q", want)
				}
			}
			s.run(0, "token").has(`^fixer .* [1-9]\d*$`)
		})
	}
}
