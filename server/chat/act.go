package chat

import (
	"context"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

// Change is one actor's transaction, in which another package stores its own rows
// together with the messages and turns that come of them.
type Change struct {
	*store.Tx
	Actor auth.Actor
	inner *change
}

// Act runs work in a transaction of the actor's workspace.
func (s *Service) Act(ctx context.Context, actor auth.Actor, work func(Change) error) error {
	return s.update(ctx, actor.Workspace, func(c *change) error { return work(Change{c.Tx, actor, c}) })
}

// WorkingIn returns the ID of the conversation that an agent works in, or of its own
// if it has had no turn. For a person it is empty.
func (c Change) WorkingIn() (string, error) {
	switch {
	case c.Actor.Kind != api.MemberAgent:
		return "", nil
	case c.Actor.Turn == "":
		agent, err := c.Agent(c.Actor.ID)
		return agent.Conversation, err
	}
	turn, err := c.Turn(c.Actor.Turn)
	return turn.Conversation, err
}

// OpenConversation finds one that the actor may write in, by ID or name.
func (c Change) OpenConversation(ref string) (api.Conversation, error) {
	return c.inner.conversationToWrite(c.Actor, ref)
}

// Conversations lists the actor's.
func (c Change) Conversations() ([]api.Conversation, error) {
	return c.SharedConversations(c.Actor.ID, c.Actor.Person, c.Actor.Workspace)
}

// MayAsk refuses a person whose message would not reach an agent.
func (c Change) MayAsk(personID string, agent store.Agent) error {
	return c.inner.admitTurn(agent, cause{person: personID})
}

// Say stores a message from the actor that starts no turn, whoever it mentions.
func (c Change) Say(conversationID, text string) error {
	_, err := c.say(conversationID, text)
	return err
}

func (c Change) say(conversationID, text string) (api.Message, error) {
	message := api.Message{Conversation: conversationID, Author: c.Actor.Member, Text: api.CleanText(text)}
	if len(message.Text) > api.MaxMessage {
		return message, remote.Errorf(remote.CodeTooLarge, "That makes a message of more than %d KiB. Say less, or send the rest as an attachment.", api.MaxMessage>>10)
	}
	if c.Actor.Kind == api.MemberAgent {
		if err := c.inner.admitAgentSend(c.Actor); err != nil {
			return message, err
		}
	}
	// The digest is what counts it toward the send limit.
	return message, c.inner.addMessage(&message, store.Receipt{Digest: digestOf(conversationID, api.NewMessage{Text: text})})
}

// Ask stores a message from the actor and one agent's turn on it, with the rights of
// the actor's Person. After a refusal it has stored nothing.
func (c Change) Ask(conversationID, agentID, text string) (api.Turn, error) {
	agent, err := c.Agent(agentID)
	if err != nil {
		return api.Turn{}, err
	}
	from := causeOf(c.Actor)
	if err := c.inner.admitTurn(agent, from); err != nil {
		return api.Turn{}, err
	}
	message, err := c.say(conversationID, text)
	if err != nil {
		return api.Turn{}, err
	}
	return c.inner.startTurn(agent, message, from)
}

// Withdraw drops a turn that has not ended, unless its runtime has it by now.
func (c Change) Withdraw(turnID string) error {
	turn, err := c.Turn(turnID)
	if err != nil {
		return err
	}
	return c.inner.recall(turn, command.Withdraw)
}
