package faults

import (
	"fmt"
	"slices"

	"github.com/agentteam/agentteam/api"
)

type findings []string

func (f *findings) addf(format string, args ...any) { *f = append(*f, fmt.Sprintf(format, args...)) }

// findings are the broken promises.
func (h *history) findings() findings {
	found := findings(slices.Clone(h.wrong))
	for _, r := range h.registers {
		r.checkChanges(&found)
		r.checkReads(&found)
	}
	seen := map[string]bool{}
	for i, event := range h.events {
		if i > 0 && event.Cursor <= h.events[i-1].Cursor {
			found.addf("event out of order: %d after %d", event.Cursor, h.events[i-1].Cursor)
		}
		if event.Message != nil {
			seen[event.Message.ID] = true
		}
	}
	for _, c := range h.chats {
		c.checkMessages(&found, seen)
		c.checkTurns(&found)
	}
	return found
}

func (r *register) checkChanges(found *findings) {
	for version, c := range r.changes {
		left, right := r.kept[copyOf{version, parts[0]}], r.kept[copyOf{version, parts[1]}]
		switch about := fmt.Sprintf("%s, version %d, %+v", r.name, version, c); {
		case c.deletes:
		case max(left, right) > 1:
			found.addf("write ran twice: %s", about)
		case left != right:
			found.addf("write torn: %s", about)
		case c.outcome == acknowledged && left == 0:
			found.addf("write lost: %s", about)
		case c.outcome == refused && left == 1:
			found.addf("refused write ran: %s", about)
		}
	}
}

func (r *register) checkReads(found *findings) {
	for _, got := range r.reads {
		// The newest change that was acknowledged before the read began hides all earlier ones.
		newest := absent
		for version, c := range r.changes {
			if c.outcome == acknowledged && c.ended < got.began {
				newest = version
			}
		}
		explained := got.version == absent && newest == absent
		for version, c := range r.changes {
			visible := c.began < got.ended && (c.outcome == unknown || c.outcome == acknowledged && version >= newest)
			explained = explained || visible && (c.deletes && got.version == absent || !c.deletes && got.version == version)
		}
		if got.version == garbled {
			found.addf("wrong bytes: %s, %+v", r.name, got.span)
		} else if !explained {
			found.addf("wrong version: %s, %+v, when version %d and the next were %+v", r.name, got, newest, r.changes[max(newest, 0):min(newest+3, len(r.changes))])
		}
	}
}

func (c *chat) checkMessages(found *findings, seen map[string]bool) {
	ids := map[string][]string{}
	for i, message := range c.stored {
		if message.Seq != int64(i+1) {
			found.addf("gap in %s: message %d has the number %d", c.name, i+1, message.Seq)
		}
		if !seen[message.ID] {
			found.addf("event lost: message %d of %s", message.Seq, c.name)
		}
		if message.Author.Kind == api.MemberPerson {
			ids[message.Text] = append(ids[message.Text], message.ID)
		}
	}
	for text, id := range c.sent {
		if len(ids[text]) > 1 {
			found.addf("message stored twice: %s", text)
		} else if id != "" && !slices.Contains(ids[text], id) {
			found.addf("message lost: %s", text)
		}
	}
}

func (c *chat) checkTurns(found *findings) {
	replies := map[string][]string{}
	for _, message := range c.stored {
		if message.Author.Kind == api.MemberAgent {
			replies[message.Turn] = append(replies[message.Turn], message.Text)
		}
	}
	for _, message := range c.stored {
		if message.Author.Kind != api.MemberPerson {
			continue
		}
		if len(message.Turns) != 1 {
			found.addf("%d turns for %s", len(message.Turns), message.Text)
			continue
		}
		turn, runs := message.Turns[0], c.prompts[message.Text]
		switch said := replies[turn.ID]; {
		case runs > 1:
			found.addf("turn ran twice: %s", message.Text)
		case !turn.Status.Ended():
			found.addf("turn never ended: %s is %s", message.Text, turn.Status)
		case turn.Status == api.TurnCompleted && runs == 0:
			found.addf("turn completed without running: %s", message.Text)
		case (turn.Status == api.TurnCompleted || said != nil) && !slices.Equal(said, []string{replyTo(message.Text)}):
			found.addf("wrong reply: %q to %s", said, message.Text)
		}
	}
}
