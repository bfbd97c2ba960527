package chat

import (
	"cmp"
	"context"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/store"
)

// MarkRead records that a person has read a conversation up to a Seq, or to its end if that is sooner.
func (s *Service) MarkRead(ctx context.Context, actor auth.Actor, ref string, seq int64) (mark api.ReadMark, err error) {
	err = s.update(ctx, actor.Workspace, func(c *change) error {
		conversation, err := conversationOf(c.View, actor, ref)
		if err = cmp.Or(actor.OnlyPeople(), err); err != nil {
			return err
		}
		mark, err = c.MarkRead(actor.ID, api.ReadMark{Conversation: conversation.ID, Read: min(seq, conversation.Last)})
		return err
	})
	return mark, err
}

// UnreadFailures lists the newest failed and cut turns that the actor has not read of.
func (s *Service) UnreadFailures(ctx context.Context, actor auth.Actor, limit int) ([]api.Turn, error) {
	turns, err := s.store.View(ctx).UnreadFailures(actor.ID, actor.Workspace, limit)
	return mapped(turns, func(turn store.Turn) api.Turn {
		seen, _ := turnFor(actor.ID, turn)
		return seen
	}), err
}
