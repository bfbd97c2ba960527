package chat

import (
	"context"
	"slices"
	"strconv"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

func turnOf(v store.View, actor auth.Actor, id string) (store.Turn, error) {
	turn, err := v.Turn(id)
	if err == nil && (turn.OwnerID != actor.ID || turn.WorkspaceID != actor.Workspace) {
		turn, err = store.Turn{}, store.ErrNotFound
	}
	return turn, explain(err, "Your agents have no turn %.80q.", id)
}

func plainTurn(turn store.Turn) api.Turn { return turn.Turn }

// Turn finds a turn of one of the actor's agents.
func (s *Service) Turn(ctx context.Context, actor auth.Actor, id string) (api.Turn, error) {
	turn, err := turnOf(s.store.View(ctx), actor, id)
	return turn.Turn, err
}

// Turns gives a page of an agent's turns, newest first.
func (s *Service) Turns(ctx context.Context, actor auth.Actor, ref, cursor string, limit int) (api.Turns, error) {
	v := s.store.View(ctx)
	agent, err := agentOf(v, actor, ref)
	if err != nil {
		return api.Turns{}, err
	}
	before, err := positionOf(cursor)
	if err != nil {
		return api.Turns{}, err
	}
	turns, err := v.TurnsOf(agent.ID, before, limit+1)
	next := ""
	if len(turns) > limit {
		turns, next = turns[:limit], strconv.FormatInt(turns[limit-1].Number, 10)
	}
	return api.Turns{Turns: mapped(turns, plainTurn), Next: next}, err
}

// Halt interrupts, shuts down or resets an agent. It takes its place behind the
// messages that were sent before it, and waits like them for a machine that is offline.
func (s *Service) Halt(ctx context.Context, actor auth.Actor, ref string, action command.Action) (api.Halt, error) {
	var halt api.Halt
	err := s.update(ctx, actor.Workspace, func(c *change) error {
		agent, err := agentOf(c.View, actor, ref)
		if err != nil {
			return err
		}
		turns, err := c.OpenTurns(agent.ID)
		if err != nil {
			return err
		}
		if action == command.Interrupt {
			seen := map[string]bool{}
			turns = slices.DeleteFunc(turns, func(t store.Turn) (behind bool) {
				behind, seen[t.Conversation] = seen[t.Conversation], true
				return behind
			})
		}
		for _, turn := range turns {
			if err := c.recall(turn, action); err != nil {
				return err
			}
		}
		if action != command.Interrupt {
			err = c.queue(agent.Machine.ID, agent.ID, "", &store.Command{Halt: &command.Halt{Action: action}})
		}
		halt = s.halted(c, agent.Machine.ID, turns)
		return err
	})
	return halt, err
}

// InterruptTurn ends one turn, whether it runs or waits.
func (s *Service) InterruptTurn(ctx context.Context, actor auth.Actor, id string) (api.Halt, error) {
	halt := api.Halt{Turns: []api.Turn{}}
	err := s.update(ctx, actor.Workspace, func(c *change) error {
		turn, err := turnOf(c.View, actor, id)
		if err != nil || turn.Status.Ended() {
			return err
		}
		err = c.recall(turn, command.Interrupt)
		halt = s.halted(c, turn.MachineID, []store.Turn{turn})
		return err
	})
	return halt, err
}

func (s *Service) halted(c *change, machineID string, turns []store.Turn) api.Halt {
	_, asked := c.machines[machineID]
	return api.Halt{Turns: mapped(turns, plainTurn), Waiting: asked && s.feed(machineID) == nil}
}

// Withdraw takes back one of the actor's messages, unless an agent has started on it.
func (s *Service) Withdraw(ctx context.Context, actor auth.Actor, id string) (message api.Message, err error) {
	err = s.update(ctx, actor.Workspace, func(c *change) error {
		if message, err = messageOf(c.View, actor, id); err != nil || message.Withdrawn {
			return err
		}
		if message.Author.ID != actor.ID || actor.Kind != api.MemberPerson {
			return remote.Errorf(api.CodeForbidden, "Only the person who sent a message may withdraw it.")
		}
		turns, err := c.TurnsOn(message.ID)
		if err != nil {
			return err
		}
		for _, turn := range turns {
			switch {
			case !turn.Started.IsZero() || turn.Status == api.TurnCompleted:
				return remote.Errorf(api.CodeTooLate, "%s has started on that message, so it cannot be withdrawn. Interrupt the turn if it still runs.", turn.Agent.Name)
			case !turn.Status.Ended():
				if err := c.recall(turn, command.Withdraw); err != nil {
					return err
				}
			}
		}
		if err := c.settleWithdrawal(message.ID); err != nil {
			return err
		}
		message, err = messageOf(c.View, actor, id)
		return err
	})
	return message, err
}

// settleWithdrawal empties a message once it is certain that no runtime will see it.
func (c *change) settleWithdrawal(messageID string) error {
	message, err := c.Message(messageID)
	if err != nil {
		return err
	}
	turns, err := c.TurnsOn(message.ID)
	if err != nil || slices.ContainsFunc(turns, func(t store.Turn) bool { return !t.Status.Ended() || !t.Started.IsZero() }) {
		return err
	}
	c.expired = c.expired || len(message.Attachments) > 0
	if err := c.WithdrawMessage(&message); err != nil {
		return err
	}
	return c.publishMessage(message)
}

// recall ends a turn here if its machine cannot have it, and otherwise leaves the
// verdict to the machine.
func (c *change) recall(turn store.Turn, action command.Action) error {
	withdraw := action == command.Withdraw
	unseen, err := c.Unoffered(turn)
	if err == nil && (unseen || withdraw) {
		err = c.DropDelivery(turn.ID)
	}
	switch {
	case err != nil:
		return err
	case unseen && withdraw:
		return c.endTurn(turn, api.TurnWithdrawn)
	case unseen:
		return c.endTurn(turn, api.TurnInterrupted)
	case withdraw || action == command.Interrupt:
		return c.queue(turn.MachineID, turn.Agent.ID, turn.ID, &store.Command{Halt: &command.Halt{Action: action, Turn: turn.ID}})
	}
	return nil // one halt covers all of the agent's turns
}

func (c *change) endTurn(turn store.Turn, status api.TurnStatus) error {
	if err := c.closeApprovals(turn, func(api.Approval) bool { return true }); err != nil {
		return err
	}
	turn.Status, turn.Ended = status, store.Now()
	return c.saveTurn(turn)
}

func (c *change) saveTurn(turn store.Turn) error {
	if err := c.SaveTurn(turn.Turn); err != nil {
		return err
	}
	return c.publishTurn(turn)
}

func (c *change) publishTurn(turn store.Turn) error {
	return c.Publish(turn.ID, store.Audience{Conversation: turn.Conversation, UserID: turn.OwnerID}, api.Event{Type: api.EventTurn, Turn: &turn.Turn})
}
