//go:build e2e

package runtimetest

import (
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/agent/modeltest"
)

// rig is one runtime on a machine of its own.
type rig struct {
	*testing.T
	Runtime
	model    *modeltest.Model
	env      agent.Env
	home     string // the daemon's
	settings agent.Settings
	launch   agent.Launch
	process  *agent.Process
	cues     int
}

// each runs a test of the contract on every runtime, or on those named.
func each(t *testing.T, test func(*rig), only ...string) {
	t.Parallel()
	contract := t.Name()
	if only == nil {
		only = slices.Sorted(maps.Keys(All))
	}
	for _, name := range only {
		t.Run(name, func(t *testing.T) {
			if reason, ok := All[name].Lacks[contract]; ok {
				t.Skip(reason)
			}
			t.Parallel()
			r := &rig{T: t, Runtime: All[name], model: modeltest.Start(t), home: t.TempDir()}
			r.env = r.Env(t, r.model)
			r.launch = agent.Launch{Runtime: name, Dir: t.TempDir(), StateDir: filepath.Join(r.home, "agent"), Instructions: "You are under test."}
			test(r)
		})
	}
}

// runtimes is what a daemon has after it starts.
func (r *rig) runtimes() *agent.Runtimes {
	return agent.NewRuntimes(agent.Config{
		Home: r.home, Drivers: []agent.Driver{r.Driver(r, Bin(r))}, Env: r.env, Settings: func() agent.Settings { return r.settings },
		Log: slog.New(slog.NewTextHandler(r.Output(), nil)),
	})
}

// start takes the place of the process before, as after a restart of the daemon.
func (r *rig) start() {
	r.Helper()
	if err := r.tryStart(); err != nil {
		r.Fatalf("start: %v", err)
	}
}

func (r *rig) tryStart() (err error) {
	if r.process != nil {
		r.process.Stop()
	}
	if r.process, err = r.runtimes().Start(r.Context(), r.launch); err == nil {
		r.Cleanup(r.process.Stop)
	}
	return err
}

// played is what happened in a turn.
type played struct {
	text, thinking string
	pieces         int
	notices        string
	calls, results []api.ToolCall
	requests       []api.AgentRequest
	usage          map[string]api.TokenUsage
	end            api.TurnEnd
	// sent are the runtime's requests to the model.
	sent []modeltest.Request
}

// told reports whether the model's last request had text anywhere in it.
func (p played) told(text string) bool {
	return len(p.sent) > 0 && strings.Contains(p.sent[len(p.sent)-1].Body, text)
}

// A person reacts to the events of a turn.
type person func(api.AgentEvent)

func (r *rig) decides(decision api.Decision) person {
	return func(event api.AgentEvent) {
		if event.Kind == api.AgentAsks {
			if err := r.process.Answer(event.Request.ID, decision); err != nil {
				r.Errorf("answer: %v", err)
			}
		}
	}
}

func (r *rig) allows() person { return r.decides(api.Decision{Verdict: api.AllowOnce}) }

// unasked fails the test on any request.
func (r *rig) unasked() person {
	return func(event api.AgentEvent) {
		if event.Kind == api.AgentAsks {
			r.Fatalf("nobody should be asked, but: %+v", *event.Request)
		}
	}
}

// script gives the model steps, and returns a prompt that leads to them.
func (r *rig) script(steps ...modeltest.Step) (cue string) {
	r.cues++
	cue = fmt.Sprintf("cue-%d-please", r.cues)
	r.model.On(cue, steps...)
	return cue
}

// turn plays steps, and expects the turn to complete.
func (r *rig) turn(who person, steps ...modeltest.Step) played {
	r.Helper()
	p := r.play(who, r.script(steps...), "")
	if p.end.Outcome != api.OutcomeCompleted {
		r.Fatalf("the turn ended as %+v", p.end)
	}
	return p
}

func (r *rig) play(who person, cue, more string) (p played) {
	r.Helper()
	if err := r.process.Send(cue + more); err != nil {
		r.Fatalf("send: %v", err)
	}
	p.usage = map[string]api.TokenUsage{}
	for limit := time.After(2 * time.Minute); p.end.Outcome == ""; {
		select {
		case event := <-r.process.Events():
			r.Logf("%s %.300q %.300q", event.Kind, event.Text, fmt.Sprint(event.Tool, event.Request, event.Usage, event.End))
			p.add(event)
			who(event)
		case <-limit:
			r.Fatal("the turn did not end")
		}
	}
	p.sent = r.model.Requests(cue)
	return p
}

func (p *played) add(event api.AgentEvent) {
	switch event.Kind {
	case api.AgentText:
		p.text, p.pieces = p.text+event.Text, p.pieces+1
	case api.AgentThinking:
		p.thinking += event.Text
	case api.AgentNotice:
		p.notices += event.Text
	case api.AgentToolCall:
		p.calls = append(p.calls, *event.Tool)
	case api.AgentToolResult:
		p.results = append(p.results, *event.Tool)
	case api.AgentAsks:
		p.requests = append(p.requests, *event.Request)
	case api.AgentUsage:
		u, sum := event.Usage, p.usage[event.Usage.Model]
		p.usage[u.Model] = api.TokenUsage{Model: u.Model, Input: sum.Input + u.Input, Cached: sum.Cached + u.Cached, Output: sum.Output + u.Output}
	case api.AgentTurnEnd:
		p.end = *event.End
	}
}

func (r *rig) path(name string) string { return filepath.Join(r.launch.Dir, name) }

// wantFile takes "" for a file that must not exist.
func (r *rig) wantFile(name, want string) {
	r.Helper()
	if got, err := os.ReadFile(r.path(name)); string(got) != want || want == "" && err == nil {
		r.Errorf("%s holds %q (%v), want %q", name, got, err, want)
	}
}
