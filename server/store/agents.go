package store

import "github.com/agentteam/agentteam/api"

// Agent is an agent, which belongs to its machine's workspace and owner. Its State
// does not know whether the machine is online.
type Agent struct {
	api.Agent
	WorkspaceID string
	// OpenTurns counts those that have not ended.
	OpenTurns int
}

const selectAgent = `
	SELECT a.id, a.name, m.id, m.name, runtime, folder, branch, base, model, mode, instructions, conversation_id,
		removed, a.created_at, m.workspace_id, u.id, u.name, open_turns,
		CASE WHEN EXISTS (SELECT 1 FROM approvals WHERE agent_id = a.id AND status = 'open') THEN 'blocked'
			WHEN open_turns > 0 THEN 'working' ELSE 'idle' END
	FROM agents a JOIN machines m ON m.id = machine_id JOIN users u ON u.id = m.owner_id
	WHERE NOT removed AND `

func scanAgent(r row) (a Agent, err error) {
	err = r.Scan(&a.ID, &a.Name, &a.Machine.ID, &a.Machine.Name, &a.Runtime, &a.Folder, &a.Branch, &a.Base, &a.Model, &a.Mode,
		&a.Instructions, &a.Conversation, &a.Removed, asTime{&a.Created}, &a.WorkspaceID, &a.Owner.ID, &a.Owner.Name, &a.OpenTurns, &a.State)
	a.Access = api.AccessOwner
	return a, err
}

// Agent finds an agent by its ID. No query finds a removed one.
func (v View) Agent(id string) (Agent, error) { return one(v, scanAgent, selectAgent+`a.id = $1`, id) }

// AgentOf finds one of a user's agents by ID or name.
func (v View) AgentOf(ownerID, workspaceID, ref string) (Agent, error) {
	return one(v, scanAgent, selectAgent+`m.owner_id = $1 AND m.workspace_id = $2 AND (a.id = $3 OR lower(a.name) = lower($3))
		ORDER BY a.id = $3 DESC LIMIT 1`, ownerID, workspaceID, ref)
}

// AgentByToken finds the agent whose token has that hash.
func (v View) AgentByToken(hash string) (Agent, error) {
	return one(v, scanAgent, selectAgent+`token_hash = $1`, hash)
}

// AgentsOf lists a user's agents in a workspace, by name.
func (v View) AgentsOf(ownerID, workspaceID string) ([]Agent, error) {
	return all(v, scanAgent, selectAgent+`m.owner_id = $1 AND m.workspace_id = $2 ORDER BY lower(a.name)`, ownerID, workspaceID)
}

// AgentsOn lists a machine's agents.
func (v View) AgentsOn(machineID string) ([]Agent, error) {
	return all(v, scanAgent, selectAgent+`machine_id = $1 ORDER BY a.created_at`, machineID)
}

// AgentsSaved lists those whose last change made a [Progress.AgentsVersion] above one and up to another.
func (v View) AgentsSaved(machineID string, after, last int64) ([]Agent, error) {
	return all(v, scanAgent, selectAgent+`machine_id = $1 AND saved_version > $2 AND saved_version <= $3 ORDER BY saved_version`, machineID, after, last)
}

// SaveAgent adds an agent, or sets what may change of one. Removing it ends its
// token and drops its work.
func (tx *Tx) SaveAgent(a api.Agent) error {
	if err := tx.TouchAgents(a.Machine.ID); err != nil {
		return err
	}
	err := tx.exec(`
		INSERT INTO agents (id, machine_id, conversation_id, name, runtime, folder, branch, base, model, mode, instructions, removed, created_at, saved_version)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, (SELECT agents_version FROM machines WHERE id = $2))
		ON CONFLICT (id) DO UPDATE SET model = excluded.model, mode = excluded.mode, instructions = excluded.instructions,
			removed = excluded.removed, saved_version = excluded.saved_version`,
		a.ID, a.Machine.ID, a.Conversation, a.Name, a.Runtime, a.Folder, a.Branch, a.Base, a.Model, a.Mode, a.Instructions, a.Removed, asTime{&a.Created})
	if err == nil && a.Removed {
		tx.NoteRevocation()
		err = tx.exec(`DELETE FROM work WHERE agent_id = $1`, a.ID)
	}
	return err
}

// TouchAgents moves a machine's [Progress.AgentsVersion] by one.
func (tx *Tx) TouchAgents(machineID string) error {
	return tx.exec(`UPDATE machines SET agents_version = agents_version + 1 WHERE id = $1`, machineID)
}

// SetAgentToken gives an agent a token in place of the one that it had.
func (tx *Tx) SetAgentToken(agentID, hash string) error {
	return tx.exec(`UPDATE agents SET token_hash = $2 WHERE id = $1`, agentID, hash)
}
