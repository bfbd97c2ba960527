package chat

import (
	"cmp"
	"maps"
	"slices"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/store"
)

// sendAgents brings the machine's agents up to a version.
func (f *feed) sendAgents(v store.View, version int64) error {
	if !f.introduced {
		return f.sendRoster(v)
	}
	saved, err := v.AgentsSaved(f.machine.ID, f.version, version)
	if err != nil {
		return err
	}
	// Saving an agent is one step of the version. A step that none of these accounts for
	// may have been a removal, or a change of skills or Memories.
	if int64(len(saved)) != version-f.version {
		return f.sendRoster(v)
	}
	return f.sendSettings(saved, func(agent string) []api.SkillRef { return f.told[agent].Skills })
}

// sendRoster leaves the machine with all that is stored, whatever it had before.
func (f *feed) sendRoster(v store.View) error {
	// An agent leaves this list only after it is stored, so in this order none is missed.
	roster := f.service.beingCreated(f.machine.ID)
	agents, err := v.AgentsOn(f.machine.ID)
	if err != nil {
		return err
	}
	restored, err := v.Restored()
	if err == nil && !restored.IsZero() {
		err = command.Restored.Send(f.link, restored.UTC().String())
	}
	if err != nil {
		return err
	}
	bindings, err := v.MemoriesOn(f.machine.ID)
	if err == nil {
		err = command.Memories.Send(f.link, bindings)
	}
	if err != nil {
		return err
	}
	skills, err := v.SkillsOn(f.machine.ID)
	if err == nil {
		err = f.sendSettings(agents, func(agent string) []api.SkillRef { return skills[agent] })
	}
	if err != nil {
		return err
	}
	for _, agent := range agents {
		roster[agent.ID] = true
	}
	maps.DeleteFunc(f.told, func(id string, _ command.Agent) bool { return !roster[id] })
	err = command.Roster.Send(f.link, command.AgentIDs{IDs: slices.Sorted(maps.Keys(roster))})
	f.introduced = err == nil && len(agents) > 0
	return err
}

// sendSettings skips the agents that this link has been told of as they are.
func (f *feed) sendSettings(agents []store.Agent, skillsOf func(agent string) []api.SkillRef) error {
	tokens, err := f.issueTokens(agents)
	if err != nil {
		return err
	}
	for _, agent := range agents {
		settings := settingsOf(agent)
		settings.Skills = skillsOf(agent.ID)
		if settings.Token = cmp.Or(tokens[agent.ID], f.told[agent.ID].Token); !settings.Equal(f.told[agent.ID]) {
			if err := command.Start.Send(f.link, settings); err != nil {
				return err
			}
			f.told[agent.ID] = settings
		}
	}
	return nil
}

func (s *Service) beingCreated(machineID string) map[string]bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	ids := map[string]bool{}
	for agent, machine := range s.creating {
		if machine == machineID {
			ids[agent] = true
		}
	}
	return ids
}

// issueTokens makes one for each agent that this link has not been told of.
func (f *feed) issueTokens(agents []store.Agent) (map[string]string, error) {
	agents = slices.DeleteFunc(slices.Clone(agents), func(a store.Agent) bool { return f.told[a.ID].Token != "" })
	if len(agents) == 0 {
		return nil, nil
	}
	tokens := map[string]string{}
	return tokens, f.update(func(c *change) (err error) {
		for _, agent := range agents {
			if err == nil {
				tokens[agent.ID], err = auth.IssueAgentToken(c.Tx, agent.ID)
			}
		}
		return err
	})
}
