package chat

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/server/store"
)

const (
	// maxBatch is how many arrivals or turns share a commit, during which others wait to write.
	maxBatch  = 32
	maxDetail = 8 << 10
)

// receive applies all that has arrived, unless the link ends first.
func (f *feed) receive() {
	for batch := f.arrivals.take(maxBatch); len(batch) > 0; batch = f.arrivals.take(maxBatch) {
		f.service.nodes.Flush(f.link.Current()) // Output that came before these goes first on other nodes too.
		if !f.persist(func() error { return f.store(batch) }) {
			return
		}
	}
}

// store is harmless to repeat.
func (f *feed) store(batch []arrival) error {
	// Looking ahead is safe: a link has one standing, which comes before any ack.
	if i := slices.IndexFunc(batch, func(a arrival) bool { return a.standing != nil }); i >= 0 {
		if err := f.reconcile(*batch[i].standing); err != nil {
			return err
		}
		batch[i].standing = nil // It knows nothing of the turns that the batch acknowledges.
	}
	var reported command.Position
	err := f.update(func(c *change) error {
		progress, err := c.Progress(f.machine.ID)
		if err != nil {
			return err
		}
		reported = progress.Reported
		for _, a := range batch {
			if a.ack != nil {
				err = c.acknowledge(f.machine.ID, *a.ack)
			} else if a.record != nil && follows(*a.record, reported) {
				reported, err = a.record.Position, c.apply(f.machine.ID, *a.record)
			}
			if err != nil {
				return err
			}
		}
		if reported == progress.Reported {
			return nil
		}
		return c.SetReported(f.machine.ID, reported)
	})
	if err != nil || !slices.ContainsFunc(batch, func(a arrival) bool { return a.record != nil }) {
		return err
	}
	for _, a := range batch {
		if a.record != nil && a.record.Ended != nil {
			f.guests.Delete(a.record.Turn)
		}
	}
	return command.Stored.Send(f.link, reported)
}

// follows reports whether a record is the next one: neither a repeat, nor ahead of one that was lost.
func follows(record command.Record, last command.Position) bool {
	if record.Outbox != last.Outbox {
		last.Seq = 0
	}
	return record.After <= last.Seq && last.Seq < record.Seq
}

func (c *change) acknowledge(machineID string, ack command.Work) error {
	taken, err := c.Acknowledge(machineID, ack)
	if err != nil {
		return err
	}
	for _, work := range taken {
		if work.Command != nil {
			continue
		}
		turn, err := c.Turn(work.Turn)
		if err == nil && turn.Status == api.TurnWaiting {
			turn.Status = api.TurnQueued
			err = c.saveTurn(turn)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// apply believes a machine only about its own turns. It refuses nothing, since the
// machine would send the record for ever: what is too long is cut.
func (c *change) apply(machineID string, record command.Record) error {
	turn, err := c.Turn(record.Turn)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return nil
	case err != nil || turn.MachineID != machineID || turn.Status.Ended():
		return err
	case record.Started != nil:
		turn.Status, turn.Started, turn.Before = api.TurnRunning, store.Now(), api.CleanText(record.Started.Before)
		return c.saveTurn(turn)
	case record.Reply != nil:
		return c.reply(turn, record.Reply.Text)
	case record.Asked != nil:
		return c.saveApproval(turn, api.Approval{
			ID: store.NewID("r"), Agent: turn.Agent, Conversation: turn.Conversation, Turn: turn.ID,
			Request: record.Asked.Request, Cut: record.Asked.Cut, Status: api.ApprovalOpen, Created: store.Now(),
		})
	case record.Dropped != nil:
		return c.closeApprovals(turn, func(a api.Approval) bool { return a.Request.ID == record.Dropped.Request })
	case record.Ended != nil:
		return c.conclude(turn, *record.Ended)
	}
	return nil
}

// placeOf returns where a turn's words go, and the message that they answer. That is
// nil once its agent has been taken out of the channel.
func (c *change) placeOf(turn store.Turn) (api.Conversation, *api.Message, error) {
	conversation, err := c.Conversation(turn.Conversation)
	if err != nil || !slices.ContainsFunc(conversation.Members, is(turn.Agent.ID)) {
		return conversation, nil, err
	}
	asked, err := c.Message(turn.Message)
	return conversation, &asked, err
}

func (c *change) reply(turn store.Turn, text string) error {
	conversation, asked, err := c.placeOf(turn)
	if err != nil || asked == nil {
		return err
	}
	message := api.Message{
		Conversation: turn.Conversation, Thread: asked.Thread, Turn: turn.ID, Text: shorten(text, api.MaxMessage),
		Author: api.Member{Kind: api.MemberAgent, ID: turn.Agent.ID, Name: turn.Agent.Name},
	}
	if err := c.addMessage(&message, store.Receipt{}); err != nil {
		return err
	}
	_, err = c.address(conversation, message, cause{person: turn.PersonID, chain: turn.Chain})
	return err
}

// conclude publishes the turn's end last, so that a viewer who stops there has seen the rest.
func (c *change) conclude(turn store.Turn, end command.Ended) error {
	if !end.Status.Ended() {
		end.Status = api.TurnFailed
	}
	turn.Code, turn.Detail = shorten(end.Code, maxDetail), shorten(end.Detail, maxDetail)
	turn.Before, turn.After = api.CleanText(cmp.Or(end.Before, turn.Before)), api.CleanText(end.After)
	turn.Files, turn.Changed = end.Files[:min(len(end.Files), api.MaxTurnFiles)], max(end.Changed, len(end.Files))
	if end.Status == api.TurnFailed || end.Status == api.TurnCut {
		_, asked, err := c.placeOf(turn)
		if err == nil && asked != nil {
			err = c.notice(*asked, turn.ID, strings.TrimSpace(fmt.Sprintf("%s could not finish. %s", turn.Agent.Name, turn.Detail)))
		}
		if err != nil {
			return err
		}
	}
	if err := c.endTurn(turn, end.Status); err != nil || end.Status != api.TurnWithdrawn {
		return err
	}
	return c.settleWithdrawal(turn.Message)
}

// shorten makes text fit a limit in bytes, as the store will keep it.
func shorten(text string, limit int) string {
	const mark = " [cut]"
	if text = api.CleanText(text); len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(mark)], "") + mark
}
