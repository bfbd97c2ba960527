package chat

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

func agentOf(v store.View, actor auth.Actor, ref string) (store.Agent, error) {
	agent, err := reachableAgent(v, actor, ref)
	if err != nil {
		return agent, err
	}
	if agent.Owner.ID != actor.ID {
		return store.Agent{}, remote.Errorf(api.CodeForbidden, "Only %s, who owns %s, may do that. Ask them.", agent.Owner.Name, agent.Name)
	}
	return agent, nil
}

func noAgent(ref string) error {
	return remote.Errorf(api.CodeNotFound, `You have no agent %.80q. "agentteam agent list" shows yours.`, ref)
}

func (s *Service) describe(agent store.Agent) api.Agent {
	if !s.online(agent.Machine.ID) {
		agent.State = api.AgentOffline
	}
	return agent.Agent
}

// Agent finds one of the actor's agents by ID or name.
func (s *Service) Agent(ctx context.Context, actor auth.Actor, ref string) (api.Agent, error) {
	agent, err := agentOf(s.store.View(ctx), actor, ref)
	return s.describe(agent), err
}

// Agents lists the actor's agents.
func (s *Service) Agents(ctx context.Context, actor auth.Actor) (api.Agents, error) {
	if err := actor.OnlyPeople(); err != nil {
		return api.Agents{}, err
	}
	agents, err := s.store.View(ctx).AgentsOf(actor.ID, actor.Workspace)
	return api.Agents{Agents: mapped(agents, s.describe)}, err
}

// CreateAgent makes an agent on one of the actor's machines. It stores nothing
// unless prepare, which asks that machine, succeeds.
func (s *Service) CreateAgent(ctx context.Context, actor auth.Actor, machine store.Machine, in api.NewAgent,
	prepare func(endpoint.AgentCreateInput) (endpoint.AgentCreateOutput, error),
) (api.Agent, error) {
	agent := store.Agent{WorkspaceID: actor.Workspace, Agent: api.Agent{
		Owner: api.Ref{ID: actor.ID, Name: actor.Name}, Access: api.AccessOwner,
		ID: store.NewID("a"), Name: in.Name, Machine: api.Ref{ID: machine.ID, Name: machine.Name}, Conversation: store.NewID("c"),
		Runtime: strings.ToLower(strings.TrimSpace(in.Runtime)), Folder: in.Folder, State: api.AgentIdle, Created: store.Now(),
	}}
	if in.Worktree && in.Folder == "" {
		return api.Agent{}, remote.Errorf(remote.CodeBadRequest, "A worktree is made from a repository. Name the folder that holds it.")
	}
	err := cmp.Or(
		configure(actor, &agent.Agent, api.AgentChange{Model: &in.Model, Mode: &in.Mode, Instructions: &in.Instructions}),
		checkName(s.store.View(ctx), actor.Workspace, "an agent", in.Name))
	if err != nil {
		return api.Agent{}, err
	}
	// From here on the machine may have the agent, whether or not the caller still waits.
	ctx = context.WithoutCancel(ctx)
	done := s.announce(agent.Agent)
	made, err := prepare(endpoint.AgentCreateInput{Agent: settingsOf(agent), Worktree: in.Worktree, Resume: strings.TrimSpace(in.Resume), Conversation: agent.Conversation})
	if err == nil {
		agent.Folder, agent.Branch, agent.Base = made.Folder, made.Branch, made.Base
		err = s.update(ctx, actor.Workspace, func(c *change) error { return c.addAgent(actor, agent) })
	}
	done()
	if remote.CodeOf(err) == api.CodeMisdirected {
		return api.Agent{}, err // The machine was not asked.
	}
	if err != nil {
		// A new roster makes the machine drop what it may have made. So does its next link, if this fails.
		_ = s.update(ctx, actor.Workspace, func(c *change) error {
			c.machines[machine.ID] = struct{}{}
			return c.TouchAgents(machine.ID)
		})
		return api.Agent{}, err
	}
	agent.Warning = made.Warning
	return s.describe(agent), nil
}

// announce keeps an agent on its machine's roster while it is being made.
func (s *Service) announce(agent api.Agent) (done func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.creating[agent.ID] = agent.Machine.ID
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.creating, agent.ID)
	}
}

func (c *change) addAgent(owner auth.Actor, agent store.Agent) error {
	// Nobody could remove the agent of someone who left while their machine prepared it.
	if _, err := c.Person(c.workspace, owner.ID); err != nil {
		return store.Explain(err, "You are no longer in this workspace. Ask an owner for an invitation.")
	}
	if err := checkName(c.View, c.workspace, "an agent", agent.Name); err != nil {
		return err
	}
	err := c.saveConversation(api.Conversation{
		CreatorID: owner.ID, ID: agent.Conversation, Name: agent.Name, Kind: api.Direct, Members: []api.Member{owner.Member, memberOf(agent)},
	})
	if err != nil {
		return err
	}
	return c.saveAgent(agent)
}

// ChangeAgent sets an agent's model, mode or instructions.
func (s *Service) ChangeAgent(ctx context.Context, actor auth.Actor, ref string, to api.AgentChange) (api.Agent, error) {
	var agent store.Agent
	err := s.update(ctx, actor.Workspace, func(c *change) (err error) {
		if agent, err = agentOf(c.View, actor, ref); err != nil {
			return err
		}
		if err := configure(actor, &agent.Agent, to); err != nil {
			return err
		}
		return c.saveAgent(agent)
	})
	return s.describe(agent), err
}

func configure(actor auth.Actor, agent *api.Agent, to api.AgentChange) error {
	if to.Model != nil {
		agent.Model = api.CleanText(strings.TrimSpace(*to.Model))
	}
	if to.Mode != nil {
		agent.Mode = cmp.Or(*to.Mode, api.ModeAsk)
		if actor.Service && (agent.Mode == api.ModeAcceptEdits || agent.Mode == api.ModeAllowAll) {
			return errNoGrant
		}
	}
	if to.Instructions != nil {
		agent.Instructions = api.CleanText(*to.Instructions)
	}
	if !agent.Mode.Valid() {
		return remote.Errorf(remote.CodeBadRequest, "There is no mode %.80q. Use %s, %s, %s or %s.", agent.Mode, api.ModePlan, api.ModeAsk, api.ModeAcceptEdits, api.ModeAllowAll)
	}
	if len(agent.Instructions) > api.MaxMessage {
		return remote.Errorf(remote.CodeTooLarge, "Instructions may have %d KiB. Keep the rest in files in the agent's folder.", api.MaxMessage>>10)
	}
	return nil
}

// RemoveAgent ends an agent's turns and takes it out of its channels. Its
// conversations stay. The machine learns of it from its next roster at the latest.
func (s *Service) RemoveAgent(ctx context.Context, actor auth.Actor, ref string) error {
	v := s.store.View(ctx)
	agent, err := agentOf(v, actor, ref)
	if err != nil {
		return err
	}
	turns, err := v.OpenTurns(agent.ID)
	if err == nil {
		err = s.eachOpen(ctx, turns, func(c *change, turn store.Turn) error { return c.endTurn(turn, api.TurnInterrupted) })
	}
	if err != nil {
		return err
	}
	return s.update(ctx, actor.Workspace, func(c *change) error {
		agent, err := agentOf(c.View, actor, agent.ID)
		if err != nil {
			return err
		}
		return c.removeAgent(agent)
	})
}

func (c *change) removeAgent(agent store.Agent) error {
	turns, err := c.OpenTurns(agent.ID)
	if err != nil {
		return err
	}
	for _, turn := range turns {
		if err := c.endTurn(turn, api.TurnInterrupted); err != nil {
			return err
		}
	}
	conversations, err := c.ConversationsOf(agent.ID, c.workspace)
	if err != nil {
		return err
	}
	for _, conversation := range conversations {
		if conversation.Kind == api.Direct {
			conversation.Archived = true
		} else {
			conversation.Members = slices.DeleteFunc(conversation.Members, is(agent.ID))
		}
		if err := c.saveConversation(conversation); err != nil {
			return err
		}
	}
	agent.Removed = true
	return c.saveAgent(agent)
}

func (c *change) saveAgent(agent store.Agent) error {
	if err := c.SaveAgent(agent.Agent); err != nil {
		return err
	}
	guests, err := c.Guests(agent)
	if err == nil && agent.Removed {
		err = c.DropGrant(grantOn(agent), true)
	}
	if err = cmp.Or(err, c.tellGuests(agent, guests)); err != nil {
		return err
	}
	c.machines[agent.Machine.ID] = struct{}{}
	agent.State = "" // which would be stale by the time that it is read
	return c.Publish(agent.ID, store.Audience{Conversation: agent.Conversation, UserID: agent.Owner.ID}, api.Event{Type: api.EventAgent, Agent: &agent.Agent})
}

func memberOf(agent store.Agent) api.Member {
	return api.Member{Kind: api.MemberAgent, ID: agent.ID, Name: agent.Name}
}

func settingsOf(agent store.Agent) command.Agent {
	return command.Agent{
		ID: agent.ID, Name: agent.Name, Workspace: agent.WorkspaceID, Owner: agent.Owner.Name,
		Runtime: agent.Runtime, Folder: agent.Folder, Model: agent.Model, Mode: agent.Mode, Instructions: agent.Instructions,
	}
}

func mapped[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
