package store

import (
	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/command"
)

// MemoryBinding is a binding, and the ID of its agent's machine.
type MemoryBinding struct {
	api.MemoryBinding
	Machine string
}

// selectMemory gives those of workspace $2 that the person or agent $1 has access to.
// "write" sorts after "read".
const selectMemory = `
	SELECT * FROM (SELECT m.id, m.name, description, u.id AS owner_id, u.name AS owner, m.created_at, updated_at,
		CASE WHEN u.id = $1 THEN 'write' ELSE COALESCE(
			(SELECT access FROM memory_bindings WHERE memory_id = m.id AND agent_id = $1),
			(SELECT max(access) FROM memory_grants WHERE memory_id = m.id AND member_id IN ($1, '*')
				AND EXISTS (SELECT 1 FROM members WHERE workspace_id = $2 AND user_id = $1)), '') END AS access
		FROM memories m JOIN users u ON u.id = m.owner_id WHERE m.workspace_id = $2) AS reached
	WHERE access <> '' `

func scanMemory(r row) (m api.Memory, err error) {
	err = r.Scan(&m.ID, &m.Name, &m.Description, &m.Owner.ID, &m.Owner.Name, asTime{&m.Created}, asTime{&m.Updated}, &m.Access)
	return m, err
}

// MemoryOf finds by ID or name a Memory that a person or an agent has access to.
func (v View) MemoryOf(memberID, workspaceID, ref string) (api.Memory, error) {
	return one(v, scanMemory, selectMemory+`AND (id = $3 OR lower(name) = lower($3)) ORDER BY id = $3 DESC LIMIT 1`, memberID, workspaceID, ref)
}

// MemoriesOf lists by name those that a person or an agent has access to.
func (v View) MemoriesOf(memberID, workspaceID string) ([]api.Memory, error) {
	return all(v, scanMemory, selectMemory+`ORDER BY lower(name)`, memberID, workspaceID)
}

// MemoryIDs lists those of all workspaces.
func (v View) MemoryIDs() ([]string, error) {
	return all(v, scanValue[string], `SELECT id FROM memories`)
}

// AddMemory adds a Memory, and reports whether its name was free.
func (tx *Tx) AddMemory(m api.Memory) (bool, error) {
	added, err := all(tx.View, scanValue[string], `INSERT INTO memories (id, workspace_id, owner_id, name, description, created_at, updated_at)
		VALUES ($1, $2, $3, $4, $5, $6, $6) ON CONFLICT DO NOTHING RETURNING id`, m.ID, tx.workspace, m.Owner.ID, m.Name, m.Description, asTime{&m.Created})
	return len(added) > 0, err
}

// ReviseMemory records that its notes have changed.
func (tx *Tx) ReviseMemory(id string) error {
	return tx.exec(`UPDATE memories SET revision = revision + 1, updated_at = $2 WHERE id = $1`, id, now())
}

// DeleteMemory deletes a Memory with its grants and bindings.
func (tx *Tx) DeleteMemory(id string) error {
	tx.notice.DeletedMemory = id
	return tx.exec(`DELETE FROM memories WHERE id = $1`, id)
}

// MemoryGrants lists to whom a Memory is open.
func (v View) MemoryGrants(id string) ([]api.MemoryGrant, error) {
	return all(v, func(r row) (g api.MemoryGrant, err error) {
		err = r.Scan(&g.Member.ID, &g.Member.Name, &g.Access)
		return g, err
	}, `SELECT member_id, COALESCE(name, member_id), access FROM memory_grants LEFT JOIN users ON id = member_id WHERE memory_id = $1 ORDER BY 2`, id)
}

// SetMemoryGrant sets a member's access, or with "" deletes it.
func (tx *Tx) SetMemoryGrant(id, memberID string, access api.MemoryAccess) error {
	if access == "" {
		return tx.exec(`DELETE FROM memory_grants WHERE memory_id = $1 AND member_id = $2`, id, memberID)
	}
	return tx.exec(`INSERT INTO memory_grants (memory_id, member_id, access) VALUES ($1, $2, $3)
		ON CONFLICT (memory_id, member_id) DO UPDATE SET access = excluded.access`, id, memberID, access)
}

// MemoryBindings lists a Memory's bindings, by agent.
func (v View) MemoryBindings(id string) ([]MemoryBinding, error) {
	return all(v, func(r row) (b MemoryBinding, err error) {
		err = r.Scan(&b.Agent.ID, &b.Agent.Name, &b.Owner.ID, &b.Owner.Name, &b.Access, &b.Machine)
		return b, err
	}, `SELECT a.id, a.name, u.id, u.name, b.access, m.id FROM memory_bindings b JOIN agents a ON a.id = b.agent_id
		JOIN machines m ON m.id = a.machine_id JOIN users u ON u.id = m.owner_id WHERE memory_id = $1 AND NOT a.removed ORDER BY lower(a.name)`, id)
}

// SetMemoryBinding sets an agent's access, or with "" deletes it.
func (tx *Tx) SetMemoryBinding(id, agentID string, access api.MemoryAccess) error {
	if access == "" {
		return tx.exec(`DELETE FROM memory_bindings WHERE memory_id = $1 AND agent_id = $2`, id, agentID)
	}
	return tx.exec(`INSERT INTO memory_bindings (memory_id, agent_id, access) VALUES ($1, $2, $3)
		ON CONFLICT (memory_id, agent_id) DO UPDATE SET access = excluded.access`, id, agentID, access)
}

// MemoriesOn lists the bindings of a machine's agents.
func (v View) MemoriesOn(machineID string) ([]command.Binding, error) {
	bindings, err := all(v, func(r row) (b command.Binding, err error) {
		var owner string
		err = r.Scan(&b.Agent, &b.Memory, &b.Name, &b.Description, &b.Access, &b.Revision, &b.AgentName, &owner)
		b.People = map[string]api.MemoryAccess{owner: api.MemoryWrite}
		return b, err
	}, `SELECT a.id, m.id, m.name, m.description, b.access, m.revision, a.name, m.owner_id FROM agents a JOIN memory_bindings b ON b.agent_id = a.id
		JOIN memories m ON m.id = b.memory_id WHERE a.machine_id = $1 AND NOT a.removed ORDER BY lower(m.name), a.id`, machineID)
	for _, b := range bindings {
		grants, err := v.MemoryGrants(b.Memory)
		if err != nil {
			return nil, err
		}
		for _, grant := range grants {
			b.People[grant.Member.ID] = grant.Access
		}
	}
	return bindings, err
}
