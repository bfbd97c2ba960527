package dispatcher

import (
	"context"
	"errors"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/journal"
	"github.com/agentteam/agentteam/session/remote"
)

// maxAsked leaves room in a frame for the record around a request.
const maxAsked = remote.MaxFrame * 3 / 4

// follow passes on what the runtime does, and returns why the turn ended.
func (t *turn) follow() error {
	cancelled, stopping, saved := t.ctx.Done(), t.team.life.Done(), t.before.done
	// Decisions wait for the recovery point: that is what lets the two overlap.
	var answers chan command.Answer
	for {
		select {
		case event := <-t.process.Events():
			if t.measure(event); event.Kind == api.AgentTurnEnd {
				t.session.Resume = t.process.SessionID()
				return t.outcome(event.End)
			}
			t.observe(event)
			t.keepSessionID()
		case <-saved:
			saved, answers = nil, t.answers
			t.acceptBefore()
		case answer := <-answers:
			t.trusted = t.trusted || answer.Decision.Verdict == api.AllowSession
			_ = t.process.Answer(answer.Request, answer.Decision) // It may have stopped waiting.
		case <-cancelled:
			if cancelled = nil; errors.Is(context.Cause(t.ctx), errInterrupted) {
				t.process.Interrupt()
			} else {
				t.process.Stop()
			}
		case <-stopping:
			stopping = nil
			t.process.Stop()
		}
	}
}

func (t *turn) outcome(end *api.TurnEnd) error {
	switch {
	case end.Outcome == api.OutcomeCompleted:
		return nil
	case t.ctx.Err() != nil:
		return context.Cause(t.ctx)
	case end.Outcome == api.OutcomeInterrupted:
		return errInterrupted
	}
	return &agent.Failure{Code: end.Code, Detail: end.Detail}
}

// keepSessionID is for runtimes that name a session only in its first turn, which a
// kill may cut.
func (t *turn) keepSessionID() {
	if id := t.process.SessionID(); id != t.session.Resume {
		t.session.Resume = id
		t.record(func(tx *journal.Tx) { tx.PutSession(t.key, t.conversation.id, t.session) })
	}
}

// record fails only as the daemon stops, and then the turn is cut anyway.
func (t *turn) record(change func(*journal.Tx)) { _ = t.team.commit(t.team.life, change) }

// observe sends an event to viewers and the trajectory, and what the server is to
// store of it to the outbox.
func (t *turn) observe(event api.AgentEvent) {
	t.tell(event)
	t.watchOverlap(event)
	switch event.Kind {
	case api.AgentText:
		t.reply.add(event.Text)
	case api.AgentToolCall:
		t.reply.pause()
	case api.AgentAsks:
		// An approved plan ends the asking too.
		t.trusted = t.trusted || event.Request.Kind == api.RequestPlan
		shown, cut := event.Within(maxAsked)
		text := t.reply.take() // It may say why the agent asks.
		t.record(func(tx *journal.Tx) {
			t.reportReply(tx, text)
			tx.Report(command.Record{Turn: t.id, Asked: &command.Asked{Request: *shown.Request, Cut: cut}})
		})
	case api.AgentWithdraws:
		t.record(func(tx *journal.Tx) {
			tx.Report(command.Record{Turn: t.id, Dropped: &command.Dropped{Request: event.Request.ID}})
		})
	}
}

func (t *turn) reportReply(tx *journal.Tx, text string) {
	if text != "" {
		tx.Report(command.Record{Turn: t.id, Reply: &command.Reply{Text: text}})
		tx.Count(t.key, journal.Count{Outbound: 1})
	}
}

// reply gathers a turn's text into messages, in bounded memory.
type reply struct {
	text   []byte
	paused bool
	// latest is the last message that was taken.
	latest string
}

func (r *reply) add(text string) {
	if r.paused {
		r.text, r.paused = append(r.text, "\n\n"...), false
	}
	if r.text = append(r.text, api.Shorten(text, api.MaxMessage)...); len(r.text) > 2*api.MaxMessage {
		r.text = []byte(api.Shorten(string(r.text), api.MaxMessage))
	}
}

// pause makes the next text a new paragraph.
func (r *reply) pause() { r.paused = len(r.text) > 0 }

func (r *reply) take() string {
	text := api.Shorten(strings.TrimSpace(string(r.text)), api.MaxMessage)
	if r.text, r.paused = nil, false; text != "" {
		r.latest = text
	}
	return text
}
