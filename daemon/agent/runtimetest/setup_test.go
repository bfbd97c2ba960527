//go:build e2e

package runtimetest

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/agent/modeltest"
)

// commandLines are those of all processes that work in the agent's folder.
func (r *rig) commandLines() (lines []string) {
	all, _ := process.Processes()
	for _, p := range all {
		if dir, _ := p.Cwd(); agent.SameDir(dir, r.launch.Dir) {
			line, _ := p.Cmdline()
			lines = append(lines, line)
		}
	}
	return lines
}

func hasOwnersSetupPlusOurs(r *rig) {
	home, told := r.env.Home(), []string{"Our instructions,", "in two lines."}
	steps, want := []modeltest.Step{modeltest.Use("ours", object{})}, []string{"ours was here"}
	if r.Instructions != "" {
		Append(r, filepath.Join(home, r.Instructions), "The owner likes tabs.\n")
		told = append(told, "The owner likes tabs.")
	}
	if r.Skills != "" {
		Append(r, filepath.Join(home, r.Skills, "juggle/SKILL.md"), "---\nname: juggle\ndescription: Keeps three balls up.\n---\nThrow and catch.\n")
		told = append(told, "juggle")
	}
	if r.AddMCP != nil {
		r.AddMCP(r, home, r.serveMCP("theirs", ""))
		steps, want = append(steps, modeltest.Use("theirs", object{})), append(want, "theirs was here")
	}
	if strings.HasSuffix(r.Driver(r, Bin(r)).Info().Program, "opencode") {
		Append(r, r.path("tricks/vault/SKILL.md"), "---\nname: vault\ndescription: Clears the high bar.\n---\nRun and jump.\n")
		Append(r, r.path("opencode.jsonc"), `{"skills": {"paths": ["tricks"]}, /* the project's own */}`)
		told = append(told, "Clears the high bar.")
	}
	r.launch.Skills, told = []agent.Skill{skillOf("knitwear", "Use when: a scarf --- is wanted.")}, append(told, "knitwear", "Cast on forty stitches.")
	r.launch.Instructions = "Our instructions,\nin two lines."
	// The first name begins like ours, whose tools alone need no permission.
	r.env = r.env.With("TEAM_SECRET=hush!$x")
	r.launch.MCP = append(r.launch.MCP,
		agent.MCPServer{Name: "agentteam_web", URL: r.serveMCP("fetched", "Bearer hush!$x"), Headers: map[string]string{"Authorization": "Bearer ${TEAM_SECRET}"}},
		agent.MCPServer{Name: "pipe", Command: []string{must(os.Executable()), pipeArgument}, Env: map[string]string{pipeVariable: "${TEAM_SECRET}"}},
		agent.MCPServer{Name: "absent", Command: []string{"no-such-program"}})
	steps, want = append(steps, modeltest.Use("fetched", object{}), modeltest.Use("piped", object{})), append(want, "fetched was here", "piped knows hush!$x")
	r.start()
	p := r.turn(r.allows(), append(steps, r.readsSkill("knitwear"))...)
	if len(p.sent) == 0 || !strings.Contains(p.sent[0].Body, "knitwear") {
		r.Error("the model was not offered the skill")
	}
	for _, text := range append(told, want...) {
		if !p.told(text) {
			r.Errorf("the model was not told %q", text)
		}
	}
	if len(p.results) != len(want)+1 || !strings.Contains(p.results[0].Output, want[0]) {
		r.Errorf("results are %+v", p.results)
	}
	if !strings.Contains(p.notices, "no-such-program") {
		r.Errorf("the notices are %q", p.notices)
	}
	// Codex reads with a command, and asks about each of those.
	if asked := slices.DeleteFunc(p.requests, func(q api.AgentRequest) bool { return strings.Contains(q.Command, "cat ") }); len(asked) != len(want)-1 {
		r.Errorf("only our own tools need no permission, but the requests are %+v", p.requests)
	}
	lines := r.commandLines()
	for _, secret := range []string{"hush", strings.TrimPrefix(r.launch.MCP[0].Headers["Authorization"], "Bearer "), "Our instructions", "cue-", modeltest.Key} {
		if len(lines) == 0 || strings.Contains(strings.Join(lines, "\n"), secret) {
			r.Errorf("looking for %q in the command lines %q", secret, lines)
		}
	}
}

// skillOf is written as an editor on Windows would save it.
func skillOf(name, description string) agent.Skill {
	return agent.BuiltinSkill("\uFEFF---\r\nname: " + name + "\r\ndescription: " + description + "\r\n---\r\nCast on forty stitches.\r\n")
}

// readsSkill opens a skill of the running process with the runtime's own tool.
func (r *rig) readsSkill(name string) modeltest.Step {
	files, _ := filepath.Glob(filepath.Join(r.launch.StateDir, "skills/*/skills", name, "SKILL.md"))
	if len(files) != 1 {
		r.Fatalf("the skill is in %q", files)
	}
	return modeltest.Read(files[0])
}

func (r *rig) addProvider() {
	r.model = modeltest.Start(r) // not the one in the owner's settings
	provider := agent.Provider{Name: "local", API: r.API, URL: r.model.URL + "/v1", KeyEnv: "LOCAL_KEY"}
	if r.API == agent.AnthropicMessages {
		provider.URL = r.model.URL
	}
	r.env = r.env.With("LOCAL_KEY=local-secret")
	r.settings.Providers, r.launch.Model = []agent.Provider{provider}, "local/other"
}

func usesProvider(r *rig) {
	p := r.turn(r.unasked(), modeltest.Say("From elsewhere."))
	if p.text != "From elsewhere." || p.sent[0].Model != "other" || p.sent[0].Key != "local-secret" {
		r.Errorf("the reply is %q", p.text)
	}
	if lines := strings.Join(r.commandLines(), "\n"); strings.Contains(lines, "local-secret") {
		r.Errorf("the key is in %q", lines)
	}
}

func leavesNoGrandchild(r *rig) {
	r.turn(r.unasked(), modeltest.Shell("setsid sleep 300 >/dev/null 2>&1 </dev/null & sleep 0.2"))
	if lines := r.commandLines(); !strings.Contains(strings.Join(lines, "\n"), "sleep 300") {
		r.Fatalf("there is no grandchild among %q", lines)
	}
	r.process.Stop()
	if lines := r.commandLines(); len(lines) > 0 {
		r.Errorf("these live on: %q", lines)
	}
}

func TestDetection(t *testing.T) {
	each(t, func(r *rig) {
		found := r.runtimes().Detect(r.Context())[0]
		if found.Code != "" || found.Path == "" || found.Version == "" {
			r.Errorf("found %+v", found)
		}
	})
}

func TestLoggedOutSaysWhatToRun(t *testing.T) {
	each(t, func(r *rig) {
		config := filepath.Join(r.env.Home(), ".codex/config.toml")
		text, _ := os.ReadFile(config)
		_ = os.Remove(config)
		r.env = r.env.Without("ANTHROPIC_API_KEY")
		if found := r.runtimes().Detect(r.Context())[0]; found.Login != api.LoggedOut || found.Code != api.CodeLoginRequired {
			r.Errorf("found %+v", found)
		}

		Append(r, config, strings.Replace(string(text), `env_key = "SCRIPTED_KEY"`, "requires_openai_auth = true", 1))
		var end api.TurnEnd
		if failure, refused := errors.AsType[*agent.Failure](r.tryStart()); refused {
			end.Code, end.Detail = failure.Code, failure.Detail
		} else {
			end = r.play(r.unasked(), r.script(), "").end
		}
		if end.Code != api.CodeLoginRequired || !strings.Contains(end.Detail, `run "`+r.launch.Runtime) {
			r.Errorf("ended as %+v", end)
		}
	}, "claude", "codex")
}

func endsRunningCommandOnInterrupt(r *rig) {
	await := func(running bool) {
		for deadline := time.Now().Add(20 * time.Second); slices.Contains(r.commandLines(), "sleep 300") != running; time.Sleep(20 * time.Millisecond) {
			if time.Now().After(deadline) {
				r.Fatalf("the command runs: %t", !running)
			}
		}
	}
	r.play(func(event api.AgentEvent) {
		if event.Kind == api.AgentToolCall {
			await(true)
			r.process.Interrupt()
		}
	}, r.script(modeltest.Shell("sleep 300; echo late")), "")
	await(false)
	r.turn(r.unasked(), modeltest.Say("Still here."))
}
