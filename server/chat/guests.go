package chat

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

// reachableAgent finds an agent that is the actor's own, or open to them.
func reachableAgent(v store.View, actor auth.Actor, ref string) (store.Agent, error) {
	if err := actor.OnlyPeople(); err != nil {
		return store.Agent{}, err
	}
	name := strings.TrimPrefix(ref, "@")
	agent, err := v.AgentOf(actor.ID, actor.Workspace, name)
	if !errors.Is(err, store.ErrNotFound) {
		return agent, err
	}
	open, err := v.AgentsOpenTo(actor.ID, actor.Workspace)
	for _, matches := range []func(store.Agent) bool{
		func(a store.Agent) bool { return a.ID == name },
		func(a store.Agent) bool { return strings.EqualFold(a.Name, name) },
	} {
		if i := slices.IndexFunc(open, matches); i >= 0 {
			return open[i], nil
		}
	}
	return store.Agent{}, cmp.Or(err, noAgent(ref))
}

// agentFor is an agent as a person sees it.
func agentFor(v store.View, personID string, agent store.Agent) (api.Agent, error) {
	if personID == agent.Owner.ID {
		return agent.Agent, nil
	}
	access, err := v.AgentAccess(personID, agent)
	if err != nil {
		return api.Agent{}, err
	}
	conversation, err := v.DirectOf(personID, agent.ID)
	return agent.ForGuest(access, conversation), err
}

// ReachableAgent is [Service.Agent] for what a guest may do too.
func (s *Service) ReachableAgent(ctx context.Context, actor auth.Actor, ref string) (api.Agent, error) {
	v := s.store.View(ctx)
	agent, err := reachableAgent(v, actor, ref)
	if err == nil && agent.Owner.ID != actor.ID {
		err = s.welcome(ctx, actor)
	}
	if err != nil {
		return api.Agent{}, err
	}
	agent.Agent = s.describe(agent)
	return agentFor(v, actor.ID, agent)
}

// ReachableAgents lists the actor's agents, and then those that are open to them.
func (s *Service) ReachableAgents(ctx context.Context, actor auth.Actor) (api.Agents, error) {
	list, err := s.Agents(ctx, actor)
	if err = cmp.Or(err, s.welcome(ctx, actor)); err != nil {
		return list, err
	}
	v := s.store.View(ctx)
	open, err := v.AgentsOpenTo(actor.ID, actor.Workspace)
	for _, agent := range open {
		agent.Agent = s.describe(agent)
		seen, err := agentFor(v, actor.ID, agent)
		if err != nil {
			return list, err
		}
		list.Agents = append(list.Agents, seen)
	}
	return list, err
}

// welcome gives someone who joined after an agent was opened to everyone their
// conversation with it, when they first look for that.
func (s *Service) welcome(ctx context.Context, actor auth.Actor) error {
	v := s.store.View(ctx)
	open, err := v.AgentsOpenTo(actor.ID, actor.Workspace)
	for _, agent := range open {
		id, err := v.DirectOf(actor.ID, agent.ID)
		if err == nil && id == "" {
			err = s.update(ctx, actor.Workspace, func(c *change) error {
				if access, err := c.AgentAccess(actor.ID, agent); access == "" {
					return err
				}
				_, err := c.directWith(actor.Member, agent)
				return err
			})
		}
		if err != nil {
			return err
		}
	}
	return err
}

// directWith returns the ID of a person's direct conversation with an agent, and begins
// it if need be. The caller has checked that they may talk to it.
func (c *change) directWith(person api.Member, agent store.Agent) (string, error) {
	id, err := c.DirectOf(person.ID, agent.ID)
	if err != nil || id != "" {
		return id, err
	}
	id = store.NewID("c")
	return id, c.saveConversation(api.Conversation{
		CreatorID: person.ID, ID: id, Name: agent.Name, Kind: api.Direct, Members: []api.Member{person, memberOf(agent)},
	})
}

// OpenAgent gives a member, or everyone, access to one of the actor's agents.
func (s *Service) OpenAgent(ctx context.Context, actor auth.Actor, ref, member string, access api.Access) (api.Grant, error) {
	var opened api.Grant
	err := s.regrant(ctx, actor, ref, func(c *change, grant store.Grant) (err error) {
		grant.Member, err = auth.Grantee(c.View, actor, member)
		if err = cmp.Or(auth.CheckOpener(actor), err); err != nil {
			return err
		}
		if access == api.AccessApprove && grant.Member == nil {
			return remote.Errorf(remote.CodeBadRequest, "An approver can have the agent do anything on your machine, so each must be named. Open it to everyone for talking only.")
		}
		grant.Access = access
		opened = grant.Grant
		return c.SaveGrant(grant)
	})
	return opened, err
}

// CloseAgent ends a member's grant, or with "" all, and the turns that came of them. The
// conversations stay, to be read.
func (s *Service) CloseAgent(ctx context.Context, actor auth.Actor, ref, member string) (left api.Grants, err error) {
	err = s.regrant(ctx, actor, ref, func(c *change, grant store.Grant) (err error) {
		left, err = auth.Revoke(c.Tx, actor, grant, member)
		return err
	})
	return left, err
}

// regrant changes the grants of one of the actor's agents, and draws the consequences.
func (s *Service) regrant(ctx context.Context, actor auth.Actor, ref string, edit func(*change, store.Grant) error) error {
	var unwanted []store.Turn
	err := s.update(ctx, actor.Workspace, func(c *change) error {
		agent, err := agentOf(c.View, actor, ref)
		if err != nil {
			return err
		}
		before, err := c.Guests(agent)
		if err = cmp.Or(err, edit(c, grantOn(agent))); err != nil {
			return err
		}
		after, err := c.Guests(agent)
		if err != nil {
			return err
		}
		gone := slices.DeleteFunc(before, func(m api.Member) bool { return slices.ContainsFunc(after, is(m.ID)) })
		if err := c.tellGuests(agent, append(after, gone...)); err != nil {
			return err
		}
		if err := c.SettleOrphans(); err != nil {
			return err
		}
		unwanted, err = c.OpenTurns(agent.ID)
		unwanted = slices.DeleteFunc(unwanted, func(t store.Turn) bool { return !slices.ContainsFunc(gone, is(t.PersonID)) })
		return err
	})
	if err != nil {
		return err
	}
	// The newest go first, so that none starts because the one ahead of it has ended.
	slices.Reverse(unwanted)
	return s.eachOpen(context.WithoutCancel(ctx), unwanted, func(c *change, turn store.Turn) error { return c.recall(turn, command.Interrupt) })
}

func grantOn(agent store.Agent) store.Grant {
	return store.Grant{Grant: api.Grant{Machine: agent.Machine, Agent: &api.Ref{ID: agent.ID, Name: agent.Name}}}
}

// tellGuests publishes an agent as each of them sees it now. To one who may no longer
// talk to it, it is removed.
func (c *change) tellGuests(agent store.Agent, guests []api.Member) error {
	agent.State = ""
	for _, guest := range guests {
		seen, err := agentFor(c.View, guest.ID, agent)
		if seen.Removed = seen.Access == ""; err == nil && !seen.Removed {
			seen.Conversation, err = c.directWith(guest, agent)
		}
		if err == nil && seen.Access != api.AccessApprove {
			err = c.DropRequestEvents(guest.ID, agent.ID)
		}
		if err == nil {
			err = c.PublishTo(agent.ID, store.Audience{Conversation: seen.Conversation, UserID: guest.ID}, api.Event{Type: api.EventAgent, Agent: &seen})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// turnFor is a turn as a person sees it, if they do: all of it if the agent is theirs,
// and its outline if they began its chain.
func turnFor(personID string, turn store.Turn) (_ api.Turn, visible bool) {
	if personID == turn.OwnerID {
		return turn.Turn, true
	}
	return turn.ForGuest(), personID == turn.PersonID
}

// conversationToWrite is [openConversationOf], which a latecomer's first message to an
// agent begins.
func (c *change) conversationToWrite(actor auth.Actor, ref string) (api.Conversation, error) {
	conversation, refusal := openConversationOf(c.View, actor, ref)
	if refusal == nil {
		return conversation, nil
	}
	agent, err := reachableAgent(c.View, actor, ref)
	if err != nil {
		return conversation, refusal
	}
	id, err := c.directWith(actor.Member, agent)
	if err != nil {
		return api.Conversation{}, err
	}
	return c.Conversation(id)
}
