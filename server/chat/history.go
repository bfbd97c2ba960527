package chat

import (
	"cmp"
	"context"
	"errors"
	"math"
	"strconv"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

// endless is above every counter.
const endless = math.MaxInt64

// messageOf finds a message in one of the actor's conversations.
func messageOf(v store.View, actor auth.Actor, id string) (api.Message, error) {
	message, err := v.Message(id)
	if err == nil {
		_, err = v.ConversationOf(actor.ID, actor.Workspace, message.Conversation)
	}
	if err != nil {
		return api.Message{}, explain(err, "Your conversations have no message %.80q.", id)
	}
	return withTurns(v, actor, message)
}

func withTurns(v store.View, actor auth.Actor, message api.Message) (api.Message, error) {
	messages := []api.Message{message}
	err := addTurns(v, actor, messages)
	return messages[0], err
}

// addTurns gives messages the turns of the actor's own agents. A turn names files
// on a machine, so it is not for the rest of a channel.
func addTurns(v store.View, actor auth.Actor, messages []api.Message) error {
	for len(messages) > 0 {
		// A run of neighbours takes one query.
		first, n := messages[0], 1
		for n < len(messages) && messages[n].Conversation == first.Conversation && messages[n].Seq == first.Seq+int64(n) {
			n++
		}
		turns, err := v.TurnsOn(first.Conversation, first.Seq, messages[n-1].Seq)
		if err != nil {
			return err
		}
		for _, turn := range turns {
			if message := &messages[turn.MessageSeq-first.Seq]; turn.OwnerID == actor.ID {
				message.Turns = append(message.Turns, turn.Turn)
			}
		}
		messages = messages[n:]
	}
	return nil
}

// Message finds a message by its ID.
func (s *Service) Message(ctx context.Context, actor auth.Actor, id string) (api.Message, error) {
	return messageOf(s.store.View(ctx), actor, id)
}

// History gives a span of a conversation, which the span names by ID or name. A
// Before of zero leaves it open.
func (s *Service) History(ctx context.Context, actor auth.Actor, span store.Span) (page api.History, err error) {
	v := s.store.View(ctx)
	conversation, err := conversationOf(v, actor, span.Conversation)
	if err != nil {
		return page, err
	}
	if span.Thread != "" {
		if span.Thread, err = threadOf(v, conversation.ID, span.Thread); err != nil {
			return page, err
		}
	}
	// Taken first, so that a change in between is seen twice rather than never.
	if page.Cursor, err = v.Head(actor.Workspace); err != nil {
		return page, err
	}
	limit := span.Limit
	span.Conversation, span.Before, span.Limit = conversation.ID, cmp.Or(span.Before, endless), limit+1
	if page.Messages, err = v.Messages(span); err != nil {
		return page, err
	}
	if page.More = len(page.Messages) > limit; page.More && span.Oldest {
		page.Messages = page.Messages[:limit]
	} else if page.More {
		page.Messages = page.Messages[1:]
	}
	return page, addTurns(v, actor, page.Messages)
}

// Search finds messages that have all the words: in one conversation, or with "" in
// all of the actor's.
func (s *Service) Search(ctx context.Context, actor auth.Actor, words, ref, cursor string, limit int) (page api.FoundMessages, err error) {
	v, scope := s.store.View(ctx), actor.Workspace
	if ref != "" {
		conversation, err := conversationOf(v, actor, ref)
		if err != nil {
			return page, err
		}
		scope = conversation.ID
	}
	found, next, err := paged(cursor, limit, func(f store.Found) int64 { return f.Position }, func(before int64, limit int) ([]store.Found, error) {
		return v.Search(actor.ID, scope, words, before, limit)
	})
	if errors.Is(err, store.ErrNoWords) {
		return page, remote.Errorf(remote.CodeBadRequest, "Search for at least one word. Punctuation is not indexed.")
	} else if err != nil {
		return page, err
	}
	page = api.FoundMessages{Messages: mapped(found, func(f store.Found) api.Message { return f.Message }), Next: next}
	return page, addTurns(v, actor, page.Messages)
}

// paged reads one page of a list whose positions fall.
func paged[T any](cursor string, limit int, position func(T) int64, list func(before int64, limit int) ([]T, error)) (page []T, next string, err error) {
	before := int64(endless)
	if cursor != "" {
		if before, err = strconv.ParseInt(cursor, 10, 64); err != nil {
			return nil, "", remote.Errorf(remote.CodeBadRequest, "That is no cursor. Pass the next of the page before, or none.")
		}
	}
	if page, err = list(before, limit+1); len(page) > limit {
		page, next = page[:limit], strconv.FormatInt(position(page[limit-1]), 10)
	}
	return page, next, err
}
