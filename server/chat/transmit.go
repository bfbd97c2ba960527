package chat

import (
	"slices"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/server/store"
)

const (
	workPage = 64
	// A mention brings this many of the channel's earlier messages, each cut to
	// contextText bytes, so that a delivery always fits one frame.
	contextMessages = 20
	contextText     = 8 << 10
)

// catchUp sends the machine all that it has not been told.
func (f *feed) catchUp() error {
	v := f.service.store.View(f.link.Current())
	// One read gives both counters, so no work overtakes the change to its agent that came before it.
	progress, err := v.Progress(f.machine.ID)
	if err != nil {
		return err
	}
	if progress.AgentsVersion != f.version {
		if err := f.sendAgents(v, progress.AgentsVersion); err != nil {
			return err
		}
		f.version = progress.AgentsVersion
	}
	for f.sent < progress.Offered {
		page, err := v.Work(f.machine.ID, f.sent, progress.Offered, workPage)
		if err != nil {
			return err
		}
		for _, work := range page {
			if err := f.sendWork(v, work); err != nil {
				return err
			}
			f.sent = work.Seq
		}
		if len(page) < workPage {
			f.sent = progress.Offered
		}
	}
	if progress.Offered == progress.Last {
		return nil
	}
	// Work that waited must stop being withdrawable before it is sent. The change offers it, and wakes this feed.
	return f.update(func(c *change) error {
		c.machines[f.machine.ID] = struct{}{}
		return nil
	})
}

func (f *feed) sendWork(v store.View, work store.Work) error {
	switch order := work.Command; {
	case order == nil:
		// A daemon that has lost its state would not know a turn for a repeat.
		turn, err := v.Turn(work.Turn)
		if err != nil || turn.Status != api.TurnWaiting {
			return err
		}
		delivery, err := deliveryOf(v, work, turn)
		if err != nil || delivery.Message.Withdrawn {
			return err
		}
		if turn.PersonID != turn.OwnerID {
			f.guests.Store(turn.ID, turn.PersonID)
		}
		return command.Deliver.Send(f.link, delivery)
	case order.Halt != nil:
		order.Halt.Work = work.Work
		return command.Stop.Send(f.link, *order.Halt)
	default:
		order.Answer.Work = work.Work
		return command.Decide.Send(f.link, *order.Answer)
	}
}

func deliveryOf(v store.View, work store.Work, turn store.Turn) (delivery command.Delivery, err error) {
	conversation, err := v.Conversation(turn.Conversation)
	if err != nil {
		return delivery, err
	}
	delivery = command.Delivery{Work: work.Work, Turn: turn.ID, Conversation: api.Ref{ID: conversation.ID, Name: conversation.Name}, Kind: conversation.Kind}
	delivery.Person, delivery.Guest = turn.PersonID, turn.Guest
	if delivery.Message, err = v.Message(turn.Message); err != nil || conversation.Kind == api.Direct {
		return delivery, err
	}
	delivery.Context, err = contextOf(v, turn, delivery.Message.Thread)
	return delivery, err
}

// contextOf returns what an agent has missed in a channel, and what a thread is about.
func contextOf(v store.View, turn store.Turn, thread string) (missed []api.Message, err error) {
	told, err := v.LastTold(turn)
	if err != nil {
		return nil, err
	}
	earlier, err := v.Messages(store.Span{Conversation: turn.Conversation, After: told, Before: turn.MessageSeq, Limit: contextMessages})
	if err != nil {
		return nil, err
	}
	earlier = slices.DeleteFunc(earlier, func(m api.Message) bool { return m.Author.ID == turn.Agent.ID })
	if thread != "" && !slices.ContainsFunc(earlier, func(m api.Message) bool { return m.ID == thread }) {
		first, err := v.Message(thread)
		if err != nil {
			return nil, err
		}
		earlier = append(earlier, first)
	}
	for _, message := range slices.Backward(earlier) {
		if !message.Withdrawn {
			message.Text = shorten(message.Text, contextText)
			missed = append(missed, message)
		}
	}
	return missed, nil
}
