package chat

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

const (
	// endless is above every counter.
	endless = math.MaxInt64
	// maxPageText makes a page of long messages shorter.
	maxPageText = 4 << 20
)

// messageOf finds a message in one of the actor's conversations.
func messageOf(v store.View, actor auth.Actor, id string) (api.Message, error) {
	message, err := v.Message(id)
	if err == nil {
		_, err = v.SharedConversation(actor.ID, actor.Person, actor.Workspace, message.Conversation)
	}
	if err != nil {
		return api.Message{}, store.Explain(err, "Your conversations have no message %.80q.", id)
	}
	return withTurns(v, actor, message)
}

func withTurns(v store.View, actor auth.Actor, message api.Message) (api.Message, error) {
	messages := []api.Message{message}
	err := addTurns(v, actor, messages)
	return messages[0], err
}

// addTurns gives messages the turns that the actor sees, which the rest of a channel do not.
func addTurns(v store.View, actor auth.Actor, messages []api.Message) error {
	ids := mapped(messages, func(m api.Message) string { return m.ID })
	turns, err := v.TurnsOn(ids...)
	for _, turn := range turns {
		if seen, visible := turnFor(actor.ID, turn); visible {
			message := &messages[slices.Index(ids, turn.Message)]
			message.Turns = append(message.Turns, seen)
		}
	}
	return err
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
	n := fitting(page.Messages, limit, func(m api.Message) int { return len(m.Text) })
	page.Messages, page.More = page.Messages[:n], n < len(page.Messages)
	if !span.Oldest {
		slices.Reverse(page.Messages)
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
	before, err := positionOf(cursor)
	if err != nil {
		return page, err
	}
	found, err := v.Search(actor.ID, actor.Person, scope, words, before, limit+1)
	if errors.Is(err, store.ErrNoWords) {
		return page, remote.Errorf(remote.CodeBadRequest, "Search for at least one word. Punctuation is not indexed.")
	} else if err != nil {
		return page, err
	}
	n := fitting(found, limit, func(f store.Found) int { return len(f.Text) })
	if n < len(found) {
		page.Next = strconv.FormatInt(found[n-1].Position, 10)
	}
	page.Messages = mapped(found[:n], func(f store.Found) api.Message { return f.Message })
	return page, addTurns(v, actor, page.Messages)
}

// fitting returns how many of the first items make a page.
func fitting[T any](items []T, limit int, size func(T) int) (n int) {
	for text := 0; n < min(len(items), limit) && text < maxPageText; n++ {
		text += size(items[n])
	}
	return n
}

// positionOf reads the cursor of a list whose positions fall.
func positionOf(cursor string) (int64, error) {
	if cursor == "" {
		return endless, nil
	}
	position, err := strconv.ParseInt(cursor, 10, 64)
	if err != nil {
		return 0, remote.Errorf(remote.CodeBadRequest, "That is no cursor. Pass the next of the page before, or none.")
	}
	return position, nil
}
