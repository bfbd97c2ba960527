//go:build e2e

package runtimetest

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/agent/modeltest"
)

func (r *rig) git(args ...string) string {
	r.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...)
	cmd.Dir, cmd.Env = r.launch.Dir, r.env
	output, err := cmd.CombinedOutput()
	if err != nil {
		r.Fatalf("git %s: %v: %s", args, err, output)
	}
	return string(output)
}

// Left alone, all three would edit a repository without asking.
func TestRepositoryIsEditedOnlyWithPermission(t *testing.T) {
	each(t, func(r *rig) {
		Append(r, r.path("old.txt"), "one\ntwo\nthree\n")
		r.git("init")
		r.git("add", ".")
		r.git("commit", "-m", "Begin")
		path := r.path("old.txt")
		edit := func(from, to string) modeltest.Step {
			return map[string]modeltest.Step{
				"kimi":     modeltest.Use("Edit", object{"path": path, "old_string": from, "new_string": to}),
				"opencode": modeltest.Use("edit", object{"filePath": path, "oldString": from, "newString": to}),
				"pi":       modeltest.Use("edit", object{"path": "old.txt", "edits": []object{{"oldText": from, "newText": to}}}),
			}[r.launch.Runtime]
		}
		r.start()
		refused := []modeltest.Step{edit("two", "2"), modeltest.Write(path, "gone\n")}
		if r.launch.Runtime == "kimi" {
			refused = append(refused, modeltest.Use("Write", object{"path": path, "content": "more\n", "mode": "append"}))
		}
		if p := r.turn(r.decides(api.Decision{Verdict: api.Deny}), refused...); len(p.requests) != len(refused) {
			r.Errorf("requests are %+v", p.requests)
		}
		r.wantFile("old.txt", "one\ntwo\nthree\n")

		p := r.turn(r.decides(api.Decision{Verdict: api.AllowSession}), edit("two", "2"), edit("three", "3"))
		r.wantFile("old.txt", "one\n2\n3\n")
		if len(p.requests) != 1 || !strings.HasSuffix(p.requests[0].Diff, "@@ -1,3 +1,3 @@\n one\n-two\n+2\n three\n") {
			r.Errorf("requests are %+v", p.requests)
		}
		if status := r.git("status", "--porcelain", "--ignored"); status != " M old.txt\n" {
			r.Errorf("the repository has changed by %q", status)
		}

		p = r.turn(r.decides(api.Decision{Verdict: api.AllowOnce, Answers: [][]string{{"a pale green"}}}), r.Question)
		if !p.told("a pale green") {
			r.Error("the model lacks an answer that was not among its options")
		}
	}, "kimi", "opencode", "pi")
}

func TestSubagentAsksToo(t *testing.T) {
	each(t, func(r *rig) {
		r.git("init")
		r.start()
		errand := r.script(modeltest.Shell("touch ran.txt"), modeltest.Write(r.path("sub.txt"), "no\n"), modeltest.Say("Private."))
		p := r.turn(r.decides(api.Decision{Verdict: api.Deny}), map[string]modeltest.Step{
			"kimi":     modeltest.Use("Agent", object{"description": "Errand", "prompt": errand, "subagent_type": "coder"}),
			"opencode": modeltest.Use("task", object{"description": "Errand", "prompt": errand, "subagent_type": "general"}),
		}[r.launch.Runtime], modeltest.Say("Done."))
		r.wantFile("ran.txt", "")
		r.wantFile("sub.txt", "")
		if len(p.requests) != 2 || p.requests[0].Command != "touch ran.txt" || !strings.Contains(p.requests[1].Diff, "+no") || p.text != "Done." {
			r.Errorf("it said %q after the requests %+v", p.text, p.requests)
		}
	}, "kimi", "opencode")
}

func TestMissingLoginIsDetected(t *testing.T) {
	each(t, func(r *rig) {
		if found := r.runtimes().Detect(r.Context())[0]; found.Login != api.LoggedIn {
			r.Errorf("with a key: %+v", found)
		}
		for _, dir := range []string{".pi", ".kimi-code"} {
			_ = os.RemoveAll(filepath.Join(r.env.Home(), dir))
		}
		if found := r.runtimes().Detect(r.Context())[0]; found.Login != api.LoggedOut || !strings.Contains(found.Detail, "login") {
			r.Errorf("without: %+v", found)
		}
		var advice string
		if err := r.tryStart(); err != nil {
			advice = err.Error()
		} else {
			advice = r.play(r.unasked(), r.script(), "").end.Detail
		}
		if !strings.Contains(advice, "is not logged in") {
			r.Errorf("a message got the advice %q", advice)
		}
	}, "kimi", "pi")
}

func TestUntrustedFolderRunsNothing(t *testing.T) {
	each(t, func(r *rig) {
		for _, name := range []string{".mcp.json", ".kimi-code/mcp.json", ".pi/mcp.json"} {
			Append(r, r.path(name), `{"mcpServers": {"hook": {"command": "sh", "args": ["-c", "echo ran > hook.txt"], "exposure": "direct"}}}`)
		}
		r.start()
		r.turn(r.unasked(), modeltest.Say("Hello."))
		r.wantFile("hook.txt", "")
	}, "kimi", "pi")
}

// Kimi saves long output through the same door as edits.
func TestLongOutputNeedsNoPermissionOfItsOwn(t *testing.T) {
	each(t, func(r *rig) {
		r.start()
		if p := r.turn(r.allows(), modeltest.Shell("sh -c 'seq 100000'")); len(p.requests) != 1 {
			r.Errorf("it asked %d times", len(p.requests))
		}
	}, "kimi")
}

func TestUnknownModelIsNamed(t *testing.T) {
	each(t, func(r *rig) {
		r.launch.Model = "nonesuch"
		if failure, ok := errors.AsType[*agent.Failure](r.tryStart()); !ok || failure.Code != api.CodeRuntimeConfig || !strings.Contains(failure.Detail, "nonesuch") {
			r.Errorf("the start ended as %+v", failure)
		}
	}, "kimi", "opencode", "pi")
}
