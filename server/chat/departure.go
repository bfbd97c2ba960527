package chat

import (
	"context"
	"slices"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/server/auth"
)

// RemovePerson takes someone out of the actor's workspace in one transaction, with their
// agents and all that they had asked of other people's. What was said stays. It returns
// the IDs of the machines that lost their keys.
func (s *Service) RemovePerson(ctx context.Context, actor auth.Actor, ref string) (machines []string, err error) {
	err = s.update(ctx, actor.Workspace, func(c *change) error {
		person, err := auth.RemoveMember(ctx, c.Tx, actor, ref)
		if err != nil {
			return err
		}
		for _, step := range []func(string) error{c.removeAgentsOf, c.recallTurnsOf, c.leaveChannels} {
			if err := step(person.ID); err != nil {
				return err
			}
		}
		if err := c.SettleOrphans(); err != nil {
			return err
		}
		machines, err = c.MachineIDs(person.ID)
		return err
	})
	if err != nil {
		return nil, err
	}
	return machines, nil
}

func (c *change) removeAgentsOf(personID string) error {
	agents, err := c.AgentsOf(personID, c.workspace)
	for i := 0; err == nil && i < len(agents); i++ {
		err = c.removeAgent(agents[i])
	}
	return err
}

// recallTurnsOf withdraws a person's messages that no agent has started on, and interrupts the rest.
func (c *change) recallTurnsOf(personID string) error {
	turns, err := c.OpenTurnsBegunBy(personID)
	if err != nil {
		return err
	}
	// The newest go first, so that none starts because the one ahead of it has ended.
	for _, turn := range slices.Backward(turns) {
		if turn.Relayed || mayHaveRun(turn) {
			err = c.recall(turn, command.Interrupt)
		} else if err = c.recall(turn, command.Withdraw); err == nil {
			err = c.settleWithdrawal(turn.Message)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// leaveChannels archives a channel that has no other person, since nobody could reach it again.
func (c *change) leaveChannels(personID string) error {
	conversations, err := c.ConversationsOf(personID, c.workspace)
	conversations = slices.DeleteFunc(conversations, func(c api.Conversation) bool { return c.Kind != api.Channel })
	for i := 0; err == nil && i < len(conversations); i++ {
		channel := conversations[i]
		if channel.CreatorID == personID {
			channel.Archived = true
		} else {
			channel.Members = slices.DeleteFunc(channel.Members, is(personID))
		}
		err = c.saveConversation(channel)
	}
	return err
}
