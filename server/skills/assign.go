package skills

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

// assigned finds one of the actor's agents, or the agent that the actor is, with its skills.
func assigned(v store.View, actor auth.Actor, ref string) (agent store.Agent, has []api.AgentSkill, err error) {
	switch ref = strings.TrimPrefix(ref, "@"); {
	case actor.Kind == api.MemberPerson:
		agent, err = v.AgentOf(actor.ID, actor.Workspace, ref)
	case ref == actor.ID || strings.EqualFold(ref, actor.Name):
		agent, err = v.Agent(actor.ID)
	default:
		err = auth.ErrAgent
	}
	switch {
	case errors.Is(err, store.ErrNotFound):
		return agent, nil, remote.Errorf(api.CodeNotFound, `You have no agent %.80q. Only its owner sees and sets an agent's skills.`, ref)
	case err != nil:
		return agent, nil, err
	}
	has, err = v.SkillsOf(agent.ID)
	return agent, has, err
}

func pick(has []api.AgentSkill, agent store.Agent, name string) (api.AgentSkill, error) {
	if i := slices.IndexFunc(has, func(s api.AgentSkill) bool { return strings.EqualFold(s.Name, name) }); i >= 0 {
		return has[i], nil
	}
	return api.AgentSkill{}, remote.Errorf(api.CodeNotFound, `%s has no skill %.80q. "agentteam skill list %[1]s" shows what it has.`, agent.Name, name)
}

// Assigned lists an agent's skills, for its owner or itself.
func (s *Service) Assigned(ctx context.Context, actor auth.Actor, agentRef string) (api.AgentSkills, error) {
	_, has, err := assigned(s.store.View(ctx), actor, agentRef)
	return api.AgentSkills{Skills: has}, err
}

// ReadAssigned gives the version of a skill that an agent has, for its owner or itself.
func (s *Service) ReadAssigned(ctx context.Context, actor auth.Actor, agentRef, name string) (api.SkillFolder, error) {
	return s.blobs.read(actor.Workspace, func() (string, error) {
		agent, has, err := assigned(s.store.View(ctx), actor, agentRef)
		if err != nil {
			return "", err
		}
		found, err := pick(has, agent, name)
		return found.Version, err
	})
}

// Assign gives one of the actor's agents a skill's latest version. If version is set,
// that must be the one, so that the actor gets what they have read.
func (s *Service) Assign(ctx context.Context, actor auth.Actor, agentRef, ref, version string) (given api.AgentSkill, err error) {
	err = s.change(ctx, actor, func(tx *store.Tx) ([]store.Agent, error) {
		found, err := find(tx.View, actor, ref)
		if err != nil {
			return nil, err
		}
		agent, has, err := assigned(tx.View, actor, agentRef)
		if err != nil {
			return nil, err
		}
		if version != "" && !strings.EqualFold(version, found.Version) {
			return nil, remote.Errorf(api.CodePreconditionFailed, "The skill %s is now at version %s. Read that, then assign it.", found.Name, found.Version)
		}
		if _, missing := pick(has, agent, found.Name); missing != nil && len(has) >= maxPerAgent {
			return nil, remote.Errorf(remote.CodeTooLarge, "An agent may have %d skills. Take one from %s first.", maxPerAgent, agent.Name)
		}
		given = api.AgentSkill{SkillRef: found.SkillRef, Latest: found.Version}
		return []store.Agent{agent}, tx.AssignSkill(agent.ID, found)
	})
	return given, err
}

// Unassign takes a skill from one of the actor's agents.
func (s *Service) Unassign(ctx context.Context, actor auth.Actor, agentRef, name string) (taken api.AgentSkill, err error) {
	if err := actor.OnlyPeople(); err != nil {
		return taken, err
	}
	err = s.change(ctx, actor, func(tx *store.Tx) ([]store.Agent, error) {
		agent, has, err := assigned(tx.View, actor, agentRef)
		if err != nil {
			return nil, err
		}
		if taken, err = pick(has, agent, name); err != nil {
			return nil, err
		}
		return []store.Agent{agent}, tx.UnassignSkill(agent.ID, taken.Name)
	})
	return taken, err
}
