package httpapi

import (
	"context"
	"net/http"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/auth"
)

// SkillParams are the parts of a route that name a skill.
type SkillParams struct {
	WorkspaceParams
	Skill string `path:"skill" doc:"The name in its SKILL.md."`
}

// AgentSkillParams are the parts of a route that name one of an agent's skills.
type AgentSkillParams struct {
	AgentParams
	Skill string `path:"skill" doc:"Its name."`
}

type putSkillParams struct {
	SkillParams
	Body api.SkillFiles
}

type assignSkillParams struct {
	AgentSkillParams
	Version string `query:"version" doc:"Refuse unless this is still the latest version."`
}

func (s *service) addSkills() {
	const skills, agentSkills = workspacePath + "/skills", agentPath + "/skills"
	act(s, http.MethodGet, skills, "list-skills", "List the workspace's skills",
		func(ctx context.Context, actor auth.Actor, _ *WorkspaceParams) (api.Skills, error) {
			return s.Skills.List(ctx, actor)
		})
	act(s, http.MethodPut, skills+"/{skill}", "put-skill", "Create a skill, or replace the files of one of yours",
		func(ctx context.Context, actor auth.Actor, in *putSkillParams) (api.Skill, error) {
			return s.Skills.Put(ctx, actor, in.Skill, in.Body.Files)
		})
	act(s, http.MethodGet, skills+"/{skill}", "get-skill", "Read a skill's files",
		func(ctx context.Context, actor auth.Actor, in *SkillParams) (api.SkillFolder, error) {
			return s.Skills.Read(ctx, actor, in.Skill)
		})
	act(s, http.MethodDelete, skills+"/{skill}", "delete-skill", "Delete a skill, and take it from your own agents",
		func(ctx context.Context, actor auth.Actor, in *SkillParams) (api.Skill, error) {
			return s.Skills.Delete(ctx, actor, in.Skill)
		})
	act(s, http.MethodGet, agentSkills, "list-agent-skills", "List an agent's skills",
		func(ctx context.Context, actor auth.Actor, in *AgentParams) (api.AgentSkills, error) {
			return s.Skills.Assigned(ctx, actor, in.Agent)
		})
	act(s, http.MethodGet, agentSkills+"/{skill}", "get-agent-skill", "Read the version of a skill that an agent has",
		func(ctx context.Context, actor auth.Actor, in *AgentSkillParams) (api.SkillFolder, error) {
			return s.Skills.ReadAssigned(ctx, actor, in.Agent, in.Skill)
		})
	act(s, http.MethodPut, agentSkills+"/{skill}", "assign-skill", "Give one of your agents a skill's latest version",
		func(ctx context.Context, actor auth.Actor, in *assignSkillParams) (api.AgentSkill, error) {
			return s.Skills.Assign(ctx, actor, in.Agent, in.Skill, in.Version)
		})
	act(s, http.MethodDelete, agentSkills+"/{skill}", "unassign-skill", "Take a skill from one of your agents",
		func(ctx context.Context, actor auth.Actor, in *AgentSkillParams) (api.AgentSkill, error) {
			return s.Skills.Unassign(ctx, actor, in.Agent, in.Skill)
		})
}
