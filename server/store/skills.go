package store

import "github.com/agentteam/agentteam/api"

const selectSkill = `
	SELECT s.id, s.name, description, version, u.id, u.name, size, updated_at
	FROM skills s JOIN users u ON u.id = author_id WHERE workspace_id = $1 `

func scanSkill(r row) (s api.Skill, err error) {
	err = r.Scan(&s.ID, &s.Name, &s.Description, &s.Version, &s.Author.ID, &s.Author.Name, &s.Size, asTime{&s.Updated})
	return s, err
}

// Skills lists a workspace's skills, by name.
func (v View) Skills(workspaceID string) ([]api.Skill, error) {
	return all(v, scanSkill, selectSkill+`ORDER BY s.name`, workspaceID)
}

// Skill finds a skill by ID or name.
func (v View) Skill(workspaceID, ref string) (api.Skill, error) {
	return one(v, scanSkill, selectSkill+`AND lower($2) IN (s.id, s.name)`, workspaceID, ref)
}

// CountSkills counts the workspace's skills.
func (tx *Tx) CountSkills() (int, error) {
	return one(tx.View, scanValue[int], `SELECT count(*) FROM skills WHERE workspace_id = $1`, tx.workspace)
}

// SaveSkill adds a skill or gives it a new version. No agent changes.
func (tx *Tx) SaveSkill(s api.Skill) error {
	return tx.exec(`
		INSERT INTO skills (id, workspace_id, author_id, name, description, version, size, updated_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
		ON CONFLICT (id) DO UPDATE SET description = excluded.description, version = excluded.version, size = excluded.size, updated_at = excluded.updated_at`,
		s.ID, tx.workspace, s.Author.ID, s.Name, s.Description, s.Version, s.Size, asTime{&s.Updated})
}

// DeleteSkill takes a skill off the workspace's list. No agent changes.
func (tx *Tx) DeleteSkill(id string) error { return tx.exec(`DELETE FROM skills WHERE id = $1`, id) }

// AgentsWithSkill lists those of a user's agents that have some version of a skill.
func (v View) AgentsWithSkill(ownerID, skillID string) ([]Agent, error) {
	return all(v, scanAgent, selectAgent+`m.owner_id = $1 AND a.id IN (SELECT agent_id FROM agent_skills WHERE skill_id = $2)`, ownerID, skillID)
}

// SkillsOf lists an agent's skills, by name.
func (v View) SkillsOf(agentID string) ([]api.AgentSkill, error) {
	return all(v, func(r row) (s api.AgentSkill, err error) {
		err = r.Scan(&s.Name, &s.Description, &s.Version, &s.Latest)
		return s, err
	}, `SELECT a.name, a.description, a.version, coalesce(s.version, '')
		FROM agent_skills a LEFT JOIN skills s ON s.id = skill_id WHERE agent_id = $1 ORDER BY a.name`, agentID)
}

// SkillsOn lists the skills of a machine's agents by name, under each agent's ID.
func (v View) SkillsOn(machineID string) (map[string][]api.SkillRef, error) {
	byAgent := map[string][]api.SkillRef{}
	_, err := all(v, func(r row) (agent string, err error) {
		var s api.SkillRef
		err = r.Scan(&agent, &s.Name, &s.Description, &s.Version)
		byAgent[agent] = append(byAgent[agent], s)
		return agent, err
	}, `SELECT agent_id, s.name, description, version FROM agent_skills s JOIN agents a ON a.id = agent_id WHERE machine_id = $1 ORDER BY s.name`, machineID)
	return byAgent, err
}

// AssignSkill gives an agent this version, in place of any skill of that name.
func (tx *Tx) AssignSkill(agentID string, s api.Skill) error {
	return tx.exec(`
		INSERT INTO agent_skills (agent_id, skill_id, name, description, version) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (agent_id, name) DO UPDATE SET skill_id = excluded.skill_id, description = excluded.description, version = excluded.version`,
		agentID, s.ID, s.Name, s.Description, s.Version)
}

// UnassignSkill takes the skill of that name from an agent.
func (tx *Tx) UnassignSkill(agentID, name string) error {
	return tx.exec(`DELETE FROM agent_skills WHERE agent_id = $1 AND name = $2`, agentID, name)
}

// SkillVersions lists the versions that the workspace or one of its agents has.
func (tx *Tx) SkillVersions() ([]string, error) {
	return all(tx.View, scanValue[string], `
		SELECT version FROM skills WHERE workspace_id = $1 UNION
		SELECT s.version FROM agent_skills s JOIN agents a ON a.id = agent_id JOIN machines m ON m.id = machine_id
		WHERE m.workspace_id = $1 AND NOT a.removed`, tx.workspace)
}

// OwnsWorkspace reports whether a user is an owner of the workspace.
func (tx *Tx) OwnsWorkspace(userID string) (bool, error) {
	return one(tx.View, scanValue[bool], `SELECT EXISTS (SELECT 1 FROM members WHERE workspace_id = $1 AND user_id = $2 AND role = 'owner')`, tx.workspace, userID)
}
