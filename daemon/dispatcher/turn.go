package dispatcher

import (
	"context"
	"errors"
	"os"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/daemon/journal"
	"github.com/agentteam/agentteam/daemon/prompt"
	"github.com/agentteam/agentteam/session/remote"
)

// turn is the work on one item of an inbox. Only ctx, cancel and answers are for
// other goroutines than the conversation's.
type turn struct {
	*conversation
	id      string
	item    *journal.Item
	session journal.Session

	ctx     context.Context
	cancel  context.CancelCauseFunc
	answers chan command.Answer
	// acting is set, under the team's mu, while the runtime has the message.
	acting bool
	// counted is set once a daemon that drains would wait for the turn.
	counted bool

	// folder is set while the turn occupies it, until leave.
	folder *folder.Folder
	leave  func()
	before *saving
	reply  reply
}

func newTurn(c *conversation, item *journal.Item, session journal.Session) *turn {
	t := &turn{conversation: c, id: item.Delivery.Turn, item: item, session: session, answers: make(chan command.Answer), leave: func() {}}
	t.ctx, t.cancel = context.WithCancelCause(c.team.life)
	return t
}

func (t *turn) run() {
	defer t.cancel(nil)
	var err error
	switch {
	case t.item.Action != "":
		t.obey()
	case t.item.Started:
		err = errStopping // of the daemon before this one
		t.team.mu.Lock()
		f, barred := t.workplace()
		t.team.mu.Unlock()
		if barred == nil {
			_ = t.occupy(f) // Without the folder, the turn is reported without its changes.
		}
	default:
		if err = t.begin(); err == nil {
			err = t.follow()
		} else if t.ctx.Err() != nil {
			err = context.Cause(t.ctx)
		}
		t.act(false)
		t.countCrash(err)
	}
	if t.finish(err); t.counted {
		t.team.machine.running.leave()
	}
}

// obey does what an instruction asks. The turns ahead of it have ended.
func (t *turn) obey() {
	t.rest()
	t.team.mu.Lock()
	t.crashes = crashes{}
	t.team.mu.Unlock()
	answer := "Stopped. The next message picks up where this conversation left off."
	if t.item.Action == command.Reset {
		answer, t.session = "The next message starts with a fresh context.", journal.Session{}
		_ = os.RemoveAll(t.attachmentDir())
	}
	if t.id != "" {
		t.observe(api.AgentEvent{Kind: api.AgentText, Text: answer})
	}
}

// finish puts the turn's end into the outbox in the transaction that takes its item
// out of the inbox.
func (t *turn) finish(err error) {
	ended := endedBy(err)
	if ended.Code == string(remote.CodeInternal) {
		t.team.logger.Error("a turn failed", "turn", t.id, "error", err)
	}
	t.closePoints(ended)
	t.leave()
	if errors.Is(err, errStopping) && !t.item.Started {
		return // The next daemon runs it.
	}
	if t.id != "" {
		t.tell(api.AgentEvent{Kind: api.AgentTurnEnd, End: turnEnd(ended)})
		t.team.machine.journal.Flush()
	}
	text := t.reply.take()
	if t.item.Started && (ended.Status == api.TurnCompleted || t.reply.latest != "") {
		t.session.Recap, t.session.Forgotten = prompt.Recap(t.session.Recap, t.item.Delivery.Message, t.reply.latest), false
	}
	_ = t.team.commit(t.team.afterlife, func(tx *journal.Tx) {
		tx.PutSession(t.key, t.conversation.id, t.session)
		if tx.Finish(t.item.ID) && t.id != "" {
			if t.item.Action != "" {
				tx.Report(command.Record{Turn: t.id, Started: &command.Started{}})
			}
			t.reportReply(tx, text)
			tx.Report(command.Record{Turn: t.id, Ended: ended})
		}
	}) // If that fails to the last, the next daemon finds the item and reports it.
}

func (t *turn) tell(event api.AgentEvent) { t.emit(t.conversation.id, t.id, event) }

func (t *turn) notice(text string) { t.tell(api.AgentEvent{Kind: api.AgentNotice, Text: text}) }

// pass hands a decision to the turn's goroutine.
func (t *turn) pass(answer command.Answer) {
	select {
	case t.answers <- answer:
	case <-t.ctx.Done():
	}
}

func endedBy(err error) *command.Ended {
	switch {
	case err == nil:
		return &command.Ended{Status: api.TurnCompleted}
	case errors.Is(err, errInterrupted):
		return &command.Ended{Status: api.TurnInterrupted}
	}
	failure := remote.Public(public(err))
	ended := &command.Ended{Status: api.TurnFailed, Code: string(failure.Code), Detail: api.Shorten(failure.Message, maxShown/2)}
	if failure.Code == endpoint.CodeDaemonStopped {
		ended.Status = api.TurnCut
	}
	return ended
}

func turnEnd(ended *command.Ended) *api.TurnEnd {
	switch ended.Status {
	case api.TurnCompleted:
		return &api.TurnEnd{Outcome: api.OutcomeCompleted}
	case api.TurnInterrupted:
		return &api.TurnEnd{Outcome: api.OutcomeInterrupted}
	default:
		return &api.TurnEnd{Outcome: api.OutcomeFailed, Code: ended.Code, Detail: ended.Detail}
	}
}
