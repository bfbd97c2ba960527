package agent

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/agentteam/agentteam/api"
)

// Errors of a [Process].
var (
	ErrBusy      = errors.New("the agent is in the middle of a turn")
	ErrEnded     = errors.New("the agent's process has ended")
	ErrNoRequest = errors.New("the agent no longer waits for that answer")
)

// Process is one conversation in a running runtime. It is never restarted: once it
// has ended, start another with its SessionID.
type Process struct {
	host    *Host
	session Session
	forest  *forest
	silence time.Duration

	life context.Context
	end  context.CancelCauseFunc
	// work is the driver's turn and a watcher for each child. turns lasts until the end of
	// a turn is read, which Stop does not wait for.
	work, turns sync.WaitGroup
	gone        chan struct{}

	// sending is held while an event waits for the reader, so mu never is. It is a
	// channel so that waiting for it can end with the process.
	sending chan struct{}
	events  chan api.AgentEvent

	mu      sync.Mutex
	turn    *turn
	notices []string
}

// SessionID is what [Launch.Resume] takes. Store it after Start and after each turn.
func (p *Process) SessionID() string { return p.session.ID() }

// Life ends as soon as the process begins to.
func (p *Process) Life() context.Context { return p.life }

// Events yields what happens in turns. Each accepted Send ends in exactly one
// turn_end, whatever becomes of the runtime. The channel is closed when the process
// and all that it started have ended, and the caller must read it until then.
func (p *Process) Events() <-chan api.AgentEvent { return p.events }

// Send begins a turn and returns at once. After an error, which is [ErrBusy] or
// [ErrEnded], the runtime has not seen the prompt.
func (p *Process) Send(prompt string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.life.Err() != nil:
		return ErrEnded
	case p.turn != nil:
		return ErrBusy
	}
	t := newTurn(p.life)
	notices := p.notices
	p.turn, p.notices = t, nil
	p.work.Add(1)
	p.turns.Go(func() {
		for _, notice := range notices {
			p.host.Notice(notice)
		}
		p.run(t, prompt)
	})
	return nil
}

// Answer settles a request, or returns [ErrNoRequest].
func (p *Process) Answer(id string, decision api.Decision) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.turn == nil || p.turn.requests[id] == nil {
		return ErrNoRequest
	}
	p.turn.requests[id] <- decision
	delete(p.turn.requests, id)
	return nil
}

// Interrupt asks for the end of the turn, if there is one, and returns at once. A
// runtime that does not obey is ended.
func (p *Process) Interrupt() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.turn != nil {
		p.turn.cancel(errInterrupted)
	}
}

// Stop ends the runtime and all that it started, and waits for that. A running turn
// ends as interrupted. The reader of Events may call it.
func (p *Process) Stop() {
	p.end(errInterrupted)
	<-p.gone
}

// adopt ties a child's life to the process's, both ways.
func (p *Process) adopt(c *Child) {
	p.work.Go(func() {
		select {
		case <-c.done:
			p.end(c.err)
		case <-p.life.Done():
			_ = c.stdin.Close()
			c.tree.stop()
			<-c.done
		}
	})
}

// retire tidies up after the end of life.
func (p *Process) retire() {
	<-p.life.Done()
	p.mu.Lock() // A Send that saw the process alive has added its work by now.
	session := p.session
	p.mu.Unlock()
	p.work.Wait()
	if session != nil {
		session.Close()
	}
	_ = os.RemoveAll(p.host.scratch)
	close(p.gone)
	p.turns.Wait()
	close(p.events)
}

// emit keeps a few notices from between turns for the next. It drops the rest of what
// comes then: nobody asked for it, so it has no place to go.
func (p *Process) emit(event api.AgentEvent) {
	cleanEvent(&event)
	select {
	case p.sending <- struct{}{}:
		defer func() { <-p.sending }()
	case <-p.life.Done():
		return
	}
	p.mu.Lock()
	t := p.turn
	if t != nil {
		t.note(event)
	} else if event.Kind == api.AgentNotice && len(p.notices) < 8 {
		p.notices = append(p.notices, event.Text)
	}
	p.mu.Unlock()
	if t == nil {
		return
	}
	select {
	case p.events <- event:
	case <-p.life.Done():
	}
}

func (p *Process) heard() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.turn != nil {
		p.turn.heard = time.Now()
	}
}

func (p *Process) ask(ctx context.Context, request api.AgentRequest) api.Decision {
	unanswered := api.Decision{Verdict: api.Deny, Reason: "The turn ended before anyone answered."}
	answer := make(chan api.Decision, 1)
	p.mu.Lock()
	t := p.turn
	if t == nil || t.ctx.Err() != nil {
		p.mu.Unlock()
		return unanswered
	}
	t.requests[request.ID] = answer
	p.mu.Unlock()

	p.emit(api.AgentEvent{Kind: api.AgentAsks, Request: &request})
	defer p.heard()
	select {
	case decision := <-answer:
		return decision
	case <-t.ctx.Done():
	case <-ctx.Done():
	}
	if p.Answer(request.ID, unanswered) == nil && t.ctx.Err() == nil {
		p.emit(api.AgentEvent{Kind: api.AgentWithdraws, Request: &api.AgentRequest{ID: request.ID}})
	}
	return unanswered
}
