package client

import (
	"context"
	"net/http"

	"github.com/agentteam/agentteam/api"
)

// Skills lists the workspace's skills.
func (c *Client) Skills(ctx context.Context) ([]api.Skill, error) {
	list, err := get[api.Skills](ctx, c, c.inWorkspace("skills"))
	return list.Skills, err
}

// PutSkill creates a skill, or replaces the files of one of the caller's.
func (c *Client) PutSkill(ctx context.Context, name string, files api.SkillFiles) (api.Skill, error) {
	return submit[api.Skill](ctx, c, http.MethodPut, c.inWorkspace("skills", name), files)
}

// Skill gives a skill's latest version.
func (c *Client) Skill(ctx context.Context, skill string) (api.SkillFolder, error) {
	return get[api.SkillFolder](ctx, c, c.inWorkspace("skills", skill))
}

// DeleteSkill deletes a skill. Other people's agents keep the version that they have.
func (c *Client) DeleteSkill(ctx context.Context, skill string) (api.Skill, error) {
	return act[api.Skill](ctx, c, http.MethodDelete, c.inWorkspace("skills", skill))
}

// AgentSkills lists an agent's skills.
func (c *Client) AgentSkills(ctx context.Context, agent string) ([]api.AgentSkill, error) {
	list, err := get[api.AgentSkills](ctx, c, c.inWorkspace("agents", agent, "skills"))
	return list.Skills, err
}

// AgentSkill gives the version of a skill that an agent has.
func (c *Client) AgentSkill(ctx context.Context, agent, skill string) (api.SkillFolder, error) {
	return get[api.SkillFolder](ctx, c, c.inWorkspace("agents", agent, "skills", skill))
}

// AssignSkill gives an agent a skill's latest version, which must be version if that is set.
func (c *Client) AssignSkill(ctx context.Context, agent, skill, version string) (api.AgentSkill, error) {
	return act[api.AgentSkill](ctx, c, http.MethodPut, c.inWorkspace("agents", agent, "skills", skill)+queryOf("version", version))
}

// UnassignSkill takes a skill from an agent.
func (c *Client) UnassignSkill(ctx context.Context, agent, skill string) (api.AgentSkill, error) {
	return act[api.AgentSkill](ctx, c, http.MethodDelete, c.inWorkspace("agents", agent, "skills", skill))
}
