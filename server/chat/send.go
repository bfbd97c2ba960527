package chat

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

// maxSendsPerMinute bounds the messages that an agent sends with its token.
const maxSendsPerMinute = 30

// Send stores a message and the turns that it asks for. With a key that the actor
// has used before, it returns that message instead.
func (s *Service) Send(ctx context.Context, actor auth.Actor, ref string, in api.NewMessage, key string) (api.Sent, error) {
	in.Text = api.CleanText(in.Text)
	switch {
	case len(in.Text) > api.MaxMessage:
		return api.Sent{}, remote.Errorf(remote.CodeTooLarge, "A message may have %d KiB of text. Send more as an attachment.", api.MaxMessage>>10)
	case strings.TrimSpace(in.Text) == "" && len(in.Attachments) == 0:
		return api.Sent{}, remote.Errorf(remote.CodeBadRequest, "The message is empty. Give it text or an attachment.")
	}
	var sent api.Sent
	err := s.update(ctx, actor.Workspace, func(c *change) error {
		conversation, refusal := c.conversationToWrite(actor, ref)
		if conversation.ID == "" {
			return refusal
		}
		receipt := store.Receipt{Key: key, Digest: digestOf(conversation.ID, in), Cursor: c.Cursor()}
		earlier, first, err := c.MessageByKey(actor.ID, key)
		switch {
		case errors.Is(err, store.ErrNotFound) && refusal != nil:
			return refusal
		case errors.Is(err, store.ErrNotFound):
			sent.Cursor = receipt.Cursor
			sent.Message, err = c.send(actor, conversation, in, receipt)
		case err != nil:
		case first.Digest != receipt.Digest:
			err = remote.Errorf(api.CodeKeyReused, "This %s came with another message before. Use a new key for each message.", api.IdempotencyHeader)
		default:
			sent.Cursor = first.Cursor
			sent.Message, err = withTurns(c.View, actor, earlier)
		}
		return err
	})
	return sent, err
}

func digestOf(conversationID string, in api.NewMessage) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%s %q %q %s", conversationID, in.Thread, in.Attachments, in.Text)
	return fmt.Sprintf("%x", hash.Sum(nil)[:16])
}

func (c *change) send(actor auth.Actor, conversation api.Conversation, in api.NewMessage, receipt store.Receipt) (message api.Message, err error) {
	message = api.Message{Conversation: conversation.ID, Author: actor.Member, Text: in.Text}
	if in.Thread != "" {
		if message.Thread, err = threadOf(c.View, conversation.ID, in.Thread); err != nil {
			return message, err
		}
	}
	if message.Attachments, err = uploadsOf(c.View, actor, conversation.ID, in.Attachments); err != nil {
		return message, err
	}
	if actor.Kind == api.MemberAgent {
		if err := c.admitAgentSend(actor); err != nil {
			return message, err
		}
	}
	if err := c.addMessage(&message, receipt); err != nil {
		return message, err
	}
	from := causeOf(actor)
	from.inPerson = actor.Kind == api.MemberPerson && !actor.Service
	turns, err := c.address(conversation, message, from)
	if actor.Kind == api.MemberPerson {
		message.Turns = turns
	}
	return message, err
}

// causeOf says with whose rights an actor starts turns. An agent goes on with the chain
// that it works in, or last did: only a person can begin a new one.
func causeOf(actor auth.Actor) cause {
	if actor.Kind == api.MemberAgent {
		return cause{person: actor.Person, chain: cmp.Or(actor.Chain, actor.ID)}
	}
	return cause{person: actor.Person}
}

func (c *change) admitAgentSend(actor auth.Actor) error {
	recent, err := c.SentSince(actor.ID, time.Now().Add(-time.Minute))
	if recent >= maxSendsPerMinute {
		return remote.Errorf(api.CodeSendLimit, "An agent may send %d messages a minute. Wait, and say more in each.", maxSendsPerMinute)
	}
	return err
}

// threadOf returns the first message of the thread that a message is in. Threads do not nest.
func threadOf(v store.View, conversationID, messageID string) (string, error) {
	message, err := v.Message(messageID)
	if err == nil && message.Conversation != conversationID {
		err = store.ErrNotFound
	}
	return cmp.Or(message.Thread, message.ID), store.Explain(err, "This conversation has no message %.80q, so no such thread.", messageID)
}

func (c *change) addMessage(message *api.Message, receipt store.Receipt) error {
	if err := c.AddMessage(message, receipt); err != nil {
		return err
	}
	return c.publishMessage(*message)
}

func (c *change) publishMessage(message api.Message) error {
	return c.Publish(message.ID, store.Audience{Conversation: message.Conversation}, api.Event{Type: api.EventMessage, Message: &message})
}

// notice is the server's own word on a message, in that one's thread.
func (c *change) notice(about api.Message, turnID, text string) error {
	return c.addMessage(&api.Message{
		Conversation: about.Conversation, Thread: about.Thread, Turn: turnID, Author: api.Member{Kind: api.MemberServer}, Text: text,
	}, store.Receipt{})
}

// Resend asks again each agent whose last turn on a message, of those that the actor sees,
// did not complete.
func (s *Service) Resend(ctx context.Context, actor auth.Actor, id string) (api.Sent, error) {
	var sent api.Sent
	err := s.update(ctx, actor.Workspace, func(c *change) error {
		message, err := messageOf(c.View, actor, id)
		if err = cmp.Or(actor.OnlyPeople(), err); err != nil {
			return err
		}
		conversation, err := openConversationOf(c.View, actor, message.Conversation)
		if err != nil {
			return err
		}
		// Asking again in one's own name would lend one's rights to another's words.
		earlier, err := c.TurnsOn(message.ID)
		if err != nil {
			return err
		} else if len(earlier) > 0 && earlier[0].PersonID != actor.ID {
			return remote.Errorf(api.CodeForbidden, "Only the person in whose name a message was sent may send it again. Ask them.")
		}
		if message.Withdrawn {
			return remote.Errorf(api.CodeTooLate, "That message was withdrawn. Send a new one.")
		}
		sent = api.Sent{Message: message, Cursor: c.Cursor()}
		last := map[string]api.TurnStatus{}
		for _, turn := range message.Turns {
			last[turn.Agent.ID] = turn.Status
		}
		for _, member := range conversation.Members {
			if status := last[member.ID]; status.Ended() && status != api.TurnCompleted {
				guest := slices.ContainsFunc(earlier, func(t store.Turn) bool { return t.Agent.ID == member.ID && t.Guest })
				agent, err := c.Agent(member.ID)
				if err != nil {
					return err
				}
				turn, err := c.startTurn(agent, message, cause{person: actor.ID, inPerson: !actor.Service && !guest})
				if err != nil {
					return err
				}
				sent.Turns = append(sent.Turns, turn)
			}
		}
		if len(sent.Turns) == len(message.Turns) {
			return remote.Errorf(api.CodeTooLate, "No turn on that message has failed or was stopped. To ask again, send a new message.")
		}
		return nil
	})
	return sent, err
}
