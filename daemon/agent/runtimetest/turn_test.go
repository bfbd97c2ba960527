//go:build e2e

package runtimetest

import (
	"errors"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/agent/modeltest"
)

// wantUsage expects the tokens of the turn's own requests. Those that a runtime makes on
// the side, in its first turn, may be counted too.
func (r *rig) wantUsage(p played, exact bool) {
	r.Helper()
	if _, lacks := r.Lacks["usage"]; lacks {
		return
	}
	n := int64(len(p.sent))
	for model, got := range p.usage {
		if !exact {
			n = max(n, got.Output/modeltest.OutputTokens)
		}
		want := api.TokenUsage{Model: model, Input: n * modeltest.InputTokens, Cached: n * modeltest.CachedTokens, Output: n * modeltest.OutputTokens}
		if got != want || !strings.HasSuffix(model, Model) {
			r.Errorf("usage is %+v, want %+v of %s", got, want, Model)
		}
	}
	if len(p.usage) != 1 {
		r.Errorf("usage is %+v, want that of one model", p.usage)
	}
}

func repliesAndCountsUsage(r *rig) {
	const reply = "Grüße, \"world\" <&>\nand more"
	p := r.turn(r.unasked(), modeltest.Step{Thinking: "Let me see.", Text: reply})
	if p.text != reply || p.pieces < 2 || p.thinking != "Let me see." {
		r.Errorf("got %q in %d pieces after thinking %q", p.text, p.pieces, p.thinking)
	}
	r.wantUsage(p, false)

	p = r.play(r.unasked(), r.script(modeltest.Say("Again.")), "\n--help %PATH% $(second line)")
	if p.text != "Again." || !p.told(`\n--help %PATH% $(second line)`) || !p.told("and more") {
		r.Errorf("the second turn said %q, or lacked its prompt or its history", p.text)
	}
	r.wantUsage(p, true)
}

func isInterrupted(r *rig) {
	on := func(kind api.AgentEventKind) person {
		return func(event api.AgentEvent) {
			if event.Kind == kind {
				r.process.Interrupt()
			}
		}
	}
	if p := r.play(on(api.AgentText), r.script(modeltest.Step{Text: "This goes on and on and on ", Hang: true}), ""); p.end.Outcome != api.OutcomeInterrupted {
		r.Errorf("a reply ended as %+v", p.end)
	}
	if err := r.process.Send(r.script(modeltest.Step{Hang: true})); err != nil {
		r.Fatal(err)
	}
	r.process.Interrupt() // before the runtime has begun
	for event := range r.process.Events() {
		if event.Kind == api.AgentTurnEnd {
			break
		}
	}
	p := r.play(on(api.AgentAsks), r.script(modeltest.Shell("echo no > late.txt")), "")
	if p.end.Outcome != api.OutcomeInterrupted || len(p.requests) != 1 {
		r.Fatalf("a request ended as %+v", p.end)
	}
	if err := r.process.Answer(p.requests[0].ID, api.Decision{Verdict: api.AllowOnce}); !errors.Is(err, agent.ErrNoRequest) {
		r.Errorf("a late answer: %v", err)
	}
	if p := r.turn(r.unasked(), modeltest.Say("Still here.")); p.text != "Still here." {
		r.Errorf("the next turn said %q", p.text)
	}
	r.wantFile("late.txt", "")
}

func resumesAfterDaemonRestart(r *rig) {
	r.turn(r.unasked(), modeltest.Say("The word is marzipan."))
	r.launch.Skills = []agent.Skill{skillOf("darning", "Mends a sock.")}
	r.launch.Resume, r.launch.Instructions = r.process.SessionID(), "You have new instructions."
	r.start()
	p := r.turn(r.unasked(), modeltest.Say("I remember."))
	if p.text != "I remember." || !p.told("marzipan") || !p.told("You have new instructions.") {
		r.Errorf("said %q; has its history: %t; has the instructions: %t", p.text, p.told("marzipan"), p.told("You have new instructions."))
	}
	r.wantUsage(p, true)
	if !p.told("darning") {
		r.Error("it was not told of the skill that it has been given since")
	}
	if left, _ := os.ReadDir(r.launch.Dir); len(left) > 0 {
		r.Errorf("the folder has %v", left)
	}

	r.launch.Resume = "0198c0de-0000-7000-8000-000000000000"
	if failure, ok := errors.AsType[*agent.Failure](r.tryStart()); !ok || failure.Code != api.CodeResumeFailed {
		r.Errorf("resuming what never was: %+v", failure)
	}
}

func TestAdoptsConversationFromTerminal(t *testing.T) {
	each(t, func(r *rig) {
		cmd := exec.CommandContext(r.Context(), Bin(r)+"/"+r.launch.Runtime, append(r.Terminal, r.script(modeltest.Say("The word is nougat.")))...)
		cmd.Dir, cmd.Env = r.launch.Dir, r.env
		output, err := cmd.Output()
		id := regexp.MustCompile(`"(?:session|thread)_id":"([^"]+)"`).FindSubmatch(output)
		if id == nil {
			r.Fatalf("in the terminal: %v: %s", err, output)
		}
		r.launch.Resume = string(id[1])
		r.start()
		p := r.turn(r.allows(), modeltest.Shell("echo hi > adopted.txt"))
		if !p.told("nougat") || !p.told(r.launch.Instructions) || len(p.requests) != 1 {
			r.Errorf("has its history: %t; has our instructions: %t; asked %d times", p.told("nougat"), p.told(r.launch.Instructions), len(p.requests))
		}
		r.wantUsage(p, true)
	}, "claude", "codex")
}

func TestPiResumesByTheIDThatItShows(t *testing.T) {
	each(t, func(r *rig) {
		r.start()
		r.turn(r.unasked(), modeltest.Say("The word is nougat."))
		file := r.process.SessionID()
		r.process.Stop()
		r.launch.Resume = strings.TrimSuffix(file[strings.LastIndexByte(file, '_')+1:], ".jsonl")
		r.start()
		if p := r.turn(r.unasked(), modeltest.Say("Yes.")); !p.told("nougat") {
			r.Errorf("%s did not resume %s", r.launch.Resume, file)
		}
	}, "pi")
}

func tellsOfExpiredLoginAtOnce(r *rig) {
	p := r.play(r.unasked(), r.script(modeltest.Step{Status: http.StatusUnauthorized}), "")
	if advice := r.Driver(r, Bin(r)).Info().Login; p.end.Code != api.CodeLoginRequired || !strings.Contains(p.end.Detail, advice) {
		r.Errorf("ended as %+v", p.end)
	}
	if len(p.sent) > 2 || p.text != "" {
		r.Errorf("it took %d tries, and the reply was %q", len(p.sent), p.text)
	}
}

func survivesModelError(r *rig) {
	p := r.play(r.unasked(), r.script(modeltest.Step{Status: http.StatusBadRequest}), "")
	if p.end.Code != api.CodeTurnFailed || !strings.Contains(p.end.Detail, "the scripted model says") {
		r.Errorf("ended as %+v", p.end)
	}
	r.turn(r.unasked(), modeltest.Say("Better."))
}

func survivesBinaryAndHugeOutput(r *rig) {
	p := r.turn(r.unasked(), modeltest.Shell(`printf 'a\000b\377c\n'`), modeltest.Shell(`head -c 20000000 /dev/zero | tr '\0' x`), modeltest.Say("Survived."))
	if p.text != "Survived." || len(p.results) != 2 || strings.Contains(p.results[0].Output, "\x00") {
		r.Errorf("said %q after %d results", p.text, len(p.results))
	}
}
