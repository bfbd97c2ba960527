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
	seen, visible := turnFor(actor.ID, turn)
	if turn.Turn = seen; err == nil && (!visible || turn.WorkspaceID != actor.Workspace) {
		turn, err = store.Turn{}, store.ErrNotFound
	}
	return turn, store.Explain(err, "You have no turn %.80q.", id)
}

func plainTurn(turn store.Turn) api.Turn { return turn.Turn }

// Turn finds a turn of one of the actor's agents, or one that they began.
func (s *Service) Turn(ctx context.Context, actor auth.Actor, id string) (api.Turn, error) {
	turn, err := turnOf(s.store.View(ctx), actor, id)
	return turn.Turn, err
}

// Turns gives a page of an agent's turns, newest first. A guest gets those that they began.
func (s *Service) Turns(ctx context.Context, actor auth.Actor, ref, cursor string, limit int) (api.Turns, error) {
	v := s.store.View(ctx)
	agent, err := reachableAgent(v, actor, ref)
	if err != nil {
		return api.Turns{}, err
	}
	before, err := positionOf(cursor)
	if err != nil {
		return api.Turns{}, err
	}
	began := actor.ID
	if actor.ID == agent.Owner.ID {
		began = ""
	}
	turns, err := v.TurnsOf(agent.ID, began, before, limit+1)
	for i, turn := range turns {
		turns[i].Turn, _ = turnFor(actor.ID, turn)
	}
	next := ""
	if len(turns) > limit {
		turns, next = turns[:limit], strconv.FormatInt(turns[limit-1].Number, 10)
	}
	return api.Turns{Turns: mapped(turns, plainTurn), Next: next}, err
}

// Halt interrupts, shuts down or resets an agent. It takes its place behind the
// messages that were sent before it, and waits like them for a machine that is offline.
func (s *Service) Halt(ctx context.Context, actor auth.Actor, ref string, action command.Action) (api.Halt, error) {
	var agent store.Agent
	var turns []store.Turn
	asked := action != command.Interrupt
	err := s.update(ctx, actor.Workspace, func(c *change) (err error) {
		if agent, err = agentOf(c.View, actor, ref); err != nil {
			return err
		}
		if turns, err = c.OpenTurns(agent.ID); err != nil || action == command.Interrupt {
			return err
		}
		// This comes first, so it also ends the turns that reach the machine before they are recalled.
		return c.queue(agent.Machine.ID, agent.ID, "", &store.Command{Halt: &command.Halt{Action: action}})
	})
	if err != nil {
		return api.Halt{}, err
	}
	if action == command.Interrupt {
		seen := map[string]bool{}
		turns = slices.DeleteFunc(turns, func(t store.Turn) (behind bool) {
			behind, seen[t.Conversation] = seen[t.Conversation], true
			return behind
		})
	}
	err = s.eachOpen(context.WithoutCancel(ctx), turns, func(c *change, turn store.Turn) error {
		err := c.recall(turn, action)
		asked = asked || len(c.machines) > 0
		return err
	})
	return s.halted(agent.Machine.ID, asked, turns), err
}

// eachOpen changes those of one workspace's turns that have not ended by then, a few
// to a transaction, so that thousands of them hold up nobody else's writes.
func (s *Service) eachOpen(ctx context.Context, turns []store.Turn, step func(*change, store.Turn) error) error {
	for batch := range slices.Chunk(turns, maxBatch) {
		err := s.update(ctx, batch[0].WorkspaceID, func(c *change) error {
			for _, listed := range batch {
				turn, err := c.Turn(listed.ID)
				if err == nil && !turn.Status.Ended() {
					err = step(c, turn)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// InterruptTurn ends one turn, whether it runs or waits.
func (s *Service) InterruptTurn(ctx context.Context, actor auth.Actor, id string) (api.Halt, error) {
	halt := api.Halt{Turns: []api.Turn{}}
	err := s.update(ctx, actor.Workspace, func(c *change) error {
		seen, err := turnOf(c.View, actor, id)
		if err != nil || seen.Status.Ended() {
			return err
		}
		turn, err := c.Turn(id)
		if err == nil {
			err = c.recall(turn, command.Interrupt)
		}
		halt = s.halted(turn.MachineID, len(c.machines) > 0, []store.Turn{seen})
		return err
	})
	return halt, err
}

func (s *Service) halted(machineID string, asked bool, turns []store.Turn) api.Halt {
	return api.Halt{Turns: mapped(turns, plainTurn), Waiting: asked && !s.online(machineID)}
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
			case mayHaveRun(turn):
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

// mayHaveRun counts any turn that was cut, since the report of its start may be lost too.
func mayHaveRun(turn store.Turn) bool {
	return !turn.Started.IsZero() || turn.Status == api.TurnCompleted || turn.Status == api.TurnCut
}

// settleWithdrawal empties a message once it is certain that no runtime will see it.
func (c *change) settleWithdrawal(messageID string) error {
	message, err := c.Message(messageID)
	if err != nil {
		return err
	}
	turns, err := c.TurnsOn(message.ID)
	if err != nil || slices.ContainsFunc(turns, func(t store.Turn) bool { return !t.Status.Ended() || mayHaveRun(t) }) {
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
	if turn.PersonID != turn.OwnerID {
		err := c.PublishTo(turn.ID, store.Audience{Conversation: turn.Conversation, UserID: turn.PersonID}, api.Event{Type: api.EventTurn, Turn: new(turn.ForGuest())})
		if err != nil {
			return err
		}
	}
	return c.Publish(turn.ID, store.Audience{Conversation: turn.Conversation, UserID: turn.OwnerID}, api.Event{Type: api.EventTurn, Turn: &turn.Turn})
}
