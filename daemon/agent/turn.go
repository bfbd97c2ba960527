package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/agentteam/agentteam/api"
)

// interruptGrace is how long a runtime has to obey an interrupt.
const interruptGrace = 10 * time.Second

var errInterrupted = errors.New("interrupted")

// turn is the state of one prompt, under the process's mu.
type turn struct {
	ctx    context.Context
	cancel context.CancelCauseFunc

	heard    time.Time
	tools    map[string]bool // those that run
	requests map[string]chan api.Decision
}

func newTurn(life context.Context) *turn {
	t := &turn{heard: time.Now(), tools: map[string]bool{}, requests: map[string]chan api.Decision{}}
	t.ctx, t.cancel = context.WithCancelCause(life)
	return t
}

func (t *turn) note(event api.AgentEvent) {
	switch event.Kind {
	case api.AgentNotice:
		return
	case api.AgentToolCall:
		t.tools[event.Tool.ID] = true
	case api.AgentToolResult:
		delete(t.tools, event.Tool.ID)
	}
	t.heard = time.Now()
}

func (p *Process) run(t *turn, prompt string) {
	result := make(chan error, 1)
	go func() { result <- p.session.Turn(t.ctx, prompt) }()
	wake := stayAwake(p.host.Program.Env, p.host.Log)
	err := p.watch(t, result)
	if cause := context.Cause(t.ctx); cause != nil {
		err = cause
	}
	t.cancel(nil)
	end := p.ending(err)
	// A runtime reads its credentials as it starts, so only a new one sees a new login.
	if end.Code == api.CodeLoginRequired || end.Code == api.CodeRuntimeCrashed || end.Code == api.CodeRuntimeSilent {
		p.end(err)
	}
	p.work.Done()

	p.sending <- struct{}{}
	p.mu.Lock()
	p.turn = nil
	p.mu.Unlock()
	p.events <- api.AgentEvent{Kind: api.AgentTurnEnd, End: end}
	<-p.sending
	wake()
}

// watch waits for the driver's result, and ends a runtime that is silent or deaf.
func (p *Process) watch(t *turn, result <-chan error) error {
	name, cancelled, warned := p.host.info.Name, t.ctx.Done(), false
	var deaf <-chan time.Time
	tick := time.NewTicker(p.silence / 20)
	defer tick.Stop()
	for {
		select {
		case err := <-result:
			return err
		case <-cancelled:
			cancelled, deaf = nil, time.After(interruptGrace)
		case <-deaf:
			p.end(errInterrupted)
		case <-tick.C:
			quiet, inTool := p.quiet(t)
			switch {
			case quiet < p.silence/5:
				warned = false
			case quiet >= p.silence && !inTool: // A build may take hours.
				t.cancel(Failf(api.CodeRuntimeSilent, "%s said nothing for %s and was stopped: check that the machine can reach the model, then send the message again", name, p.silence))
			case !warned:
				warned = true
				p.host.Notice(fmt.Sprintf("%s has said nothing for %s: wait, or interrupt the turn", name, quiet.Round(time.Second)))
			}
		}
	}
}

// quiet does not count the time that a person or a slow reader takes.
func (p *Process) quiet(t *turn) (quiet time.Duration, inTool bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(t.requests) > 0 || len(p.events) == cap(p.events) {
		t.heard = time.Now()
	}
	return time.Since(t.heard), len(t.tools) > 0
}

func (p *Process) ending(err error) *api.TurnEnd {
	switch {
	case err == nil:
		return &api.TurnEnd{Outcome: api.OutcomeCompleted}
	case errors.Is(err, errInterrupted):
		return &api.TurnEnd{Outcome: api.OutcomeInterrupted}
	}
	failure, ok := errors.AsType[*Failure](err)
	if !ok {
		failure = Failf(api.CodeTurnFailed, "%s could not finish the turn: %.2000s", p.host.info.Name, err)
	}
	return &api.TurnEnd{Outcome: api.OutcomeFailed, Code: failure.Code, Detail: failure.Detail}
}
