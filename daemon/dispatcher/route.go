package dispatcher

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/daemon/journal"
)

var instructions = map[string]command.Action{"/stop": command.Shutdown, "/reset": command.Reset}

// instruction returns what a message asks of us and not of the runtime, if anything.
// It must be all that a person wrote, apart from whom they mention. It ends every turn in
// its conversation, so a guest can give one only in their own.
func instruction(delivery command.Delivery) (action command.Action) {
	message := delivery.Message
	theirs := delivery.Kind == api.Direct && message.Author.ID == delivery.Person
	if message.Author.Kind == api.MemberAgent || len(message.Attachments) > 0 || delivery.Guest && !theirs {
		return ""
	}
	for word := range strings.FieldsSeq(message.Text) {
		if strings.HasPrefix(word, "@") {
			continue
		}
		if action != "" {
			return ""
		}
		if action = instructions[strings.ToLower(word)]; action == "" {
			return ""
		}
	}
	return action
}

// take makes a piece of work durable with change and then, under mu, acts on it. A
// repeat does neither. Work for an unknown agent ends its turn, if it has one.
func (t *Team) take(ctx context.Context, work command.Work, turn string, change func(*journal.Tx, *member), act func(*member)) error {
	t.taking.Lock()
	defer t.taking.Unlock()
	m, fresh := t.member(work.Agent), false
	err := t.commit(ctx, func(tx *journal.Tx) {
		if fresh = m != nil && tx.Take(m.key, work.Seq); fresh {
			change(tx, m)
		} else if m == nil && turn != "" {
			tx.Report(command.Record{Turn: turn, Ended: endedBy(errNoAgent)})
		}
	})
	if err == nil && fresh {
		t.mu.Lock()
		defer t.mu.Unlock()
		act(m)
	}
	return err
}

// Deliver puts a message last in its conversation's inbox. An instruction first ends
// what is ahead of it there. Like [Team.Halt] and [Team.Decide], it returns once the
// work is durable, and fails only when ctx has ended.
func (t *Team) Deliver(ctx context.Context, delivery command.Delivery) error {
	action, conversation := instruction(delivery), delivery.Conversation.ID
	if action == "" && t.handOver(delivery) {
		return nil
	}
	return t.take(ctx, delivery.Work, delivery.Turn, func(tx *journal.Tx, m *member) {
		m.enqueue(tx, action, delivery)
	}, func(m *member) {
		if c := m.conversations[conversation]; c != nil && action != "" {
			c.cancel("", errInterrupted)
		}
		m.wake(conversation)
	})
}

// handOverLimit is how long an acknowledgement waits for its turn to start.
const handOverLimit = 20 * time.Millisecond

// handOver gives a message to an idle conversation without waiting for the disk, so
// that the one sync which marks its turn as started makes it durable too. If it reports
// that this has not happened, taking the message as usual does, even as a repeat.
func (t *Team) handOver(delivery command.Delivery) (durable bool) {
	var synced <-chan struct{}
	t.taking.Lock()
	t.mu.Lock()
	m, id := t.members[delivery.Agent], delivery.Conversation.ID
	idle := m != nil && m.conversations[id] != nil && m.conversations[id].turn == nil
	t.mu.Unlock()
	if idle {
		synced = t.book.Stage(func(tx *journal.Tx) {
			if tx.Take(m.key, delivery.Seq) {
				tx.Enqueue(m.key, "", delivery)
			}
		})
		t.mu.Lock()
		m.wake(id)
		t.mu.Unlock()
	}
	if t.taking.Unlock(); synced == nil {
		return false
	}
	select {
	case <-synced:
		return true
	case <-time.After(handOverLimit):
		return false
	}
}

func (m *member) enqueue(tx *journal.Tx, action command.Action, delivery command.Delivery) {
	if action != "" {
		for _, turn := range tx.CancelAll(m.key, delivery.Conversation.ID) {
			tx.Report(command.Record{Turn: turn, Ended: endedBy(errInterrupted)})
		}
	}
	tx.Enqueue(m.key, action, delivery)
}

// Halt ends one turn, or does in each of an agent's conversations what an instruction
// does in one.
func (t *Team) Halt(ctx context.Context, halt command.Halt) error {
	var conversations []string
	cancel := false
	return t.take(ctx, halt.Work, halt.Turn, func(tx *journal.Tx, m *member) {
		switch halt.Action {
		case command.Shutdown, command.Reset:
			cancel, conversations = true, tx.Conversations(m.key)
			for _, id := range conversations {
				m.enqueue(tx, halt.Action, command.Delivery{Conversation: api.Ref{ID: id}})
			}
		case command.Withdraw, command.Interrupt:
			ended := endedBy(errInterrupted)
			if halt.Action == command.Withdraw {
				ended.Status = api.TurnWithdrawn
			}
			unstarted := tx.Cancel(m.key, halt.Turn)
			if cancel = unstarted || halt.Action == command.Interrupt; unstarted {
				tx.Report(command.Record{Turn: halt.Turn, Ended: ended})
			}
		}
	}, func(m *member) {
		for id, c := range m.conversations {
			if slices.Contains(conversations, id) {
				c.cancel("", errInterrupted)
			} else if cancel && halt.Turn != "" {
				c.cancel(halt.Turn, errInterrupted)
			}
		}
		for _, id := range conversations {
			m.wake(id)
		}
	})
}

// Decide passes a person's decision to the runtime that waits for it, if one does.
func (t *Team) Decide(ctx context.Context, answer command.Answer) error {
	return t.take(ctx, answer.Work, "", func(*journal.Tx, *member) {}, func(m *member) {
		for _, c := range m.conversations {
			if turn := c.turn; turn != nil && turn.id == answer.Turn {
				t.spawn(func() { turn.pass(answer) })
			}
		}
	})
}
