package store

import (
	"strings"

	"github.com/agentteam/agentteam/api"
)

// Grant is a grant as it is kept. It has either a Folder or an Agent.
type Grant struct {
	api.Grant
	// FolderID keeps it from passing to another directory that takes the folder's name.
	FolderID string
}

const selectGrant = `
	SELECT m.id, m.name, g.folder, folder_id, agent_id, coalesce(a.name, ''), user_id, coalesce(u.name, ''), access
	FROM grants g JOIN machines m ON m.id = g.machine_id LEFT JOIN agents a ON a.id = agent_id LEFT JOIN users u ON u.id = user_id WHERE `

const grantOrder = ` ORDER BY lower(m.name), g.folder, coalesce(lower(a.name), ''), coalesce(lower(u.name), '')`

func scanGrant(r row) (g Grant, err error) {
	var agent, member api.Ref
	err = r.Scan(&g.Machine.ID, &g.Machine.Name, &g.Folder, &g.FolderID, &agent.ID, &agent.Name, &member.ID, &member.Name, &g.Access)
	if agent.ID != "" {
		g.Agent = &agent
	}
	if member.ID != "" {
		g.Member = &member
	}
	return g, err
}

// GrantsBy lists what a user has opened in a workspace.
func (v View) GrantsBy(ownerID, workspaceID string) ([]Grant, error) {
	return all(v, scanGrant, selectGrant+`m.owner_id = $1 AND m.workspace_id = $2`+grantOrder, ownerID, workspaceID)
}

// GrantsOn lists the grants of the folder or agent that g is about.
func (v View) GrantsOn(g Grant) ([]Grant, error) {
	return all(v, scanGrant, selectGrant+`m.id = $1 AND g.folder = $2 AND agent_id = $3`+grantOrder, g.Machine.ID, strings.ToLower(g.Folder), idOf(g.Agent))
}

// reaches says that the grant g, on the machine m, is for the user $1.
const reaches = `g.user_id IN ($1, '') AND m.owner_id <> $1
	AND EXISTS (SELECT 1 FROM members WHERE members.workspace_id = m.workspace_id AND members.user_id = $1)`

// FoldersOpenTo lists the grants on a machine's folders that reach a user, those to write first.
func (v View) FoldersOpenTo(userID, machineID string) ([]Grant, error) {
	return all(v, scanGrant, selectGrant+reaches+` AND m.id = $2 AND agent_id = '' ORDER BY access DESC`, userID, machineID)
}

// MachinesOpenTo lists the machines of others on which a user has a folder, by name.
func (v View) MachinesOpenTo(userID, workspaceID string) ([]Machine, error) {
	return all(v, scanMachine, selectMachine+`WHERE workspace_id = $2 AND id IN (
		SELECT m.id FROM grants g JOIN machines m ON m.id = g.machine_id WHERE agent_id = '' AND `+reaches+`) ORDER BY lower(name)`, userID, workspaceID)
}

// AgentAccess says what a user may do with an agent. It is empty if nothing.
func (v View) AgentAccess(userID string, agent Agent) (api.Access, error) {
	if userID == agent.Owner.ID {
		return api.AccessOwner, nil
	}
	return one(v, scanValue[api.Access], `SELECT coalesce(min(access), '') FROM grants g JOIN machines m ON m.id = g.machine_id
		WHERE $1 <> '' AND m.id = $2 AND g.folder = '' AND agent_id = $3 AND `+reaches, userID, agent.Machine.ID, agent.ID) // approve sorts before talk
}

// AgentsOpenTo lists the agents of others that a user may talk to, by name.
func (v View) AgentsOpenTo(userID, workspaceID string) ([]Agent, error) {
	return all(v, scanAgent, selectAgent+`m.workspace_id = $2 AND EXISTS (
		SELECT 1 FROM grants g WHERE g.machine_id = m.id AND g.folder = '' AND g.agent_id = a.id AND `+reaches+`) ORDER BY lower(a.name)`, userID, workspaceID)
}

// Guests lists the members who may talk to an agent, beside its owner.
func (v View) Guests(agent Agent) ([]api.Member, error) {
	return all(v, scanMember, `SELECT 'person', id, name FROM users JOIN members ON members.user_id = id WHERE workspace_id = $1 AND id <> $2
		AND EXISTS (SELECT 1 FROM grants g WHERE machine_id = $3 AND folder = '' AND agent_id = $4 AND g.user_id IN (users.id, ''))`,
		agent.WorkspaceID, agent.Owner.ID, agent.Machine.ID, agent.ID)
}

// DirectOf returns the ID of a person's direct conversation with an agent, or "".
func (v View) DirectOf(userID, agentID string) (string, error) {
	return one(v, scanValue[string], `SELECT coalesce(min(id), '') FROM conversations c JOIN participants ON conversation_id = id
		WHERE member_id = $2 AND c.kind = 'direct' AND creator_id = $1`, userID, agentID)
}

// SaveGrant adds a grant, or changes its access. It ends those that were for an earlier
// directory of the folder's name.
func (tx *Tx) SaveGrant(g Grant) error {
	tx.NoteRevocation() // It may be narrower than the one that it replaces.
	folder := strings.ToLower(g.Folder)
	if err := tx.exec(`DELETE FROM grants WHERE machine_id = $1 AND folder = $2 AND folder_id <> $3`, g.Machine.ID, folder, g.FolderID); err != nil {
		return err
	}
	return tx.exec(`INSERT INTO grants (machine_id, folder, folder_id, agent_id, user_id, access) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (machine_id, folder, agent_id, user_id) DO UPDATE SET access = excluded.access`,
		g.Machine.ID, folder, g.FolderID, idOf(g.Agent), idOf(g.Member), g.Access)
}

// DropGrant ends a grant or, with anyMember, all on its folder or agent.
func (tx *Tx) DropGrant(g Grant, anyMember bool) error {
	tx.NoteRevocation()
	return tx.exec(`DELETE FROM grants WHERE machine_id = $1 AND folder = $2 AND agent_id = $3 AND (user_id = $4 OR $5)`,
		g.Machine.ID, strings.ToLower(g.Folder), idOf(g.Agent), idOf(g.Member), anyMember)
}

// DropRequestEvents keeps an agent's requests from the stream of one who no longer answers them.
func (tx *Tx) DropRequestEvents(userID, agentID string) error {
	return tx.exec(`DELETE FROM events WHERE resource_id IN (SELECT id || '/' || $1 FROM approvals WHERE agent_id = $2)`, userID, agentID)
}

// PublishTo is [Tx.Publish] for one person's own view of a resource.
func (tx *Tx) PublishTo(resourceID string, to Audience, event api.Event) error {
	return tx.Publish(resourceID+"/"+to.UserID, to, event)
}

func idOf(ref *api.Ref) string {
	if ref == nil {
		return ""
	}
	return ref.ID
}
