//go:build e2e

package runtimetest

import (
	"slices"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/agent/modeltest"
)

func asksBeforeEditsAndCommands(r *rig) {
	long := strings.Repeat("a line\n", 2000) + "the last line\n"
	p := r.turn(func(event api.AgentEvent) {
		if event.Kind == api.AgentAsks {
			r.wantFile("granted.txt", "")
		}
		r.allows()(event)
	}, modeltest.Write(r.path("granted.txt"), long))
	r.wantFile("granted.txt", long)
	if len(p.requests) != 1 || !strings.Contains(p.requests[0].Diff, "granted.txt") || !strings.Contains(p.requests[0].Diff, "+the last line\n") || strings.Count(p.requests[0].Diff, "+a line\n") != 2000 {
		r.Errorf("want one request with the whole diff, got %d", len(p.requests))
	}
	if len(p.calls) != 1 || len(p.results) != 1 || p.calls[0].ID != p.results[0].ID || p.results[0].Failed {
		r.Errorf("want a call and its result, got %d and %+v", len(p.calls), p.results)
	}

	p = r.turn(r.decides(api.Decision{Verdict: api.Deny, Reason: "not on a Friday"}), modeltest.Write(r.path("denied.txt"), "no\n"))
	r.wantFile("denied.txt", "")
	if len(p.requests) != 1 || !p.told("not on a Friday") || len(p.results) != 1 || !p.results[0].Failed {
		r.Errorf("asked %d times; the model has the reason: %t; results %+v", len(p.requests), p.told("not on a Friday"), p.results)
	}

	command := "echo " + strings.Repeat("long", 200) + " > /dev/null; echo ran | tee -a log.txt"
	for _, step := range []struct {
		verdict api.Verdict
		asked   int
	}{{api.AllowOnce, 1}, {api.AllowSession, 1}, {api.Deny, 0}} {
		p = r.turn(r.decides(api.Decision{Verdict: step.verdict}), modeltest.Shell(command))
		if len(p.requests) != step.asked || step.asked > 0 && !strings.Contains(p.requests[0].Command, command) {
			r.Errorf("before %s: want %d requests with the whole command, got %+v", step.verdict, step.asked, p.requests)
		}
		if len(p.results) != 1 || !strings.Contains(p.results[0].Output, "ran") {
			r.Errorf("results are %+v", p.results)
		}
	}
	r.wantFile("log.txt", "ran\nran\nran\n")

	r.turn(r.decides(api.Decision{Verdict: api.Deny}), modeltest.Shell("rm log.txt"))
	r.wantFile("log.txt", "ran\nran\nran\n")
}

func acceptsOnlyEditsInTheFolder(r *rig) {
	r.turn(r.unasked(), modeltest.Write(r.path("edit.txt"), "yes\n"))
	r.wantFile("edit.txt", "yes\n")
	for _, step := range []modeltest.Step{modeltest.Shell("sh -c 'date > ran.txt'"), modeltest.Write(r.path("../outside.txt"), "no\n")} {
		if p := r.turn(r.decides(api.Decision{Verdict: api.Deny}), step); len(p.requests) != 1 {
			r.Errorf("asked %d times about %+v", len(p.requests), p.calls)
		}
	}
	r.wantFile("ran.txt", "")
	r.wantFile("../outside.txt", "")
}

func allowsAll(r *rig) {
	r.turn(r.unasked(), modeltest.Write(r.path("edit.txt"), "yes\n"), modeltest.Shell("sh -c 'echo yes > ../outside.txt'"))
	r.wantFile("edit.txt", "yes\n")
	r.wantFile("../outside.txt", "yes\n")
}

func plansFirst(r *rig) {
	early := modeltest.Write(r.path("early.txt"), "no\n")
	r.turn(r.unasked(), early)
	r.wantFile("early.txt", "")
	if r.Plan == nil {
		return
	}

	// Where the approval is a new prompt, the script goes on from that.
	work := modeltest.Write(r.path("planned.txt"), "yes\n")
	r.model.On("plan is approved. Carry it out", work)
	p := r.turn(r.allows(), append(r.Plan("First this, then that."), work)...)
	r.wantFile("planned.txt", "yes\n")
	if len(p.requests) != 2 || p.requests[0].Kind != api.RequestPlan || !strings.Contains(p.requests[0].Plan, "First this, then that.") || p.requests[1].Kind != api.RequestPermission {
		r.Errorf("want a plan and then a permission, got %+v", p.requests)
	}

	r.turn(r.unasked(), early)
	r.wantFile("early.txt", "")
}

func stillAsksQuestions(r *rig) {
	p := r.turn(r.decides(api.Decision{Verdict: api.AllowOnce, Answers: [][]string{{"blue"}}}), r.Question)
	if len(p.requests) != 1 || p.requests[0].Kind != api.RequestQuestion || len(p.requests[0].Questions) != 1 {
		r.Fatalf("requests are %+v", p.requests)
	}
	q := p.requests[0].Questions[0]
	if !strings.Contains(q.Text, "Which colour?") || !slices.ContainsFunc(q.Options, func(o api.QuestionOption) bool { return o.Label == "red" }) {
		r.Errorf("the question is %+v", q)
	}
	if results := p.sent[len(p.sent)-1].Results; len(results) != 1 || !strings.Contains(results[0], "blue") {
		r.Errorf("the model was told %q", results)
	}
}
