package store

import (
	"errors"

	"github.com/agentteam/agentteam/api"
)

// taken explains a statement that returns no row when a name is in use.
func taken(err error) error {
	if errors.Is(err, ErrNotFound) {
		return ErrNameTaken
	}
	return err
}

// AddWorkspace makes a workspace with one owner, or fails with [ErrNameTaken].
func (tx *Tx) AddWorkspace(name, ownerID string) (id string, err error) {
	id, err = one(tx.View, scanValue[string], `INSERT INTO workspaces (id, name, created_at) VALUES ($1, $2, $3)
		ON CONFLICT (lower(name)) DO NOTHING RETURNING id`, NewID("w"), name, now())
	if err != nil {
		return "", taken(err)
	}
	return id, tx.exec(`INSERT INTO members (workspace_id, user_id, role) VALUES ($1, $2, $3)`, id, ownerID, api.RoleOwner)
}

// WorkspaceID finds any workspace by ID or name.
func (v View) WorkspaceID(ref string) (string, error) {
	return one(v, scanValue[string], `SELECT id FROM workspaces WHERE id = $1 OR lower(name) = lower($1) ORDER BY id = $1 DESC LIMIT 1`, ref)
}

// WorkspacesOf lists a user's workspaces, by name.
func (v View) WorkspacesOf(userID string) ([]api.Workspace, error) {
	return all(v, func(r row) (w api.Workspace, err error) {
		err = r.Scan(&w.ID, &w.Name, &w.Role)
		return w, err
	}, `SELECT id, name, role FROM workspaces JOIN members ON workspace_id = id WHERE user_id = $1 ORDER BY lower(name)`, userID)
}

const selectPerson = `SELECT id, name, role FROM users JOIN members ON user_id = id WHERE workspace_id = $1 `

func scanPerson(r row) (p api.Person, err error) {
	err = r.Scan(&p.ID, &p.Name, &p.Role)
	return p, err
}

// People lists a workspace's members, by name.
func (v View) People(workspaceID string) ([]api.Person, error) {
	return all(v, scanPerson, selectPerson+`ORDER BY lower(name)`, workspaceID)
}

// Membership finds a member of a workspace, with their role, by ID or name.
func (v View) Membership(workspaceID, ref string) (api.Person, error) {
	return one(v, scanPerson, selectPerson+`AND (id = $2 OR lower(name) = lower($2)) ORDER BY id = $2 DESC LIMIT 1`, workspaceID, ref)
}

// HasOwner reports whether anyone owns the transaction's workspace.
func (tx *Tx) HasOwner() (bool, error) {
	return one(tx.View, scanValue[bool], `SELECT EXISTS (SELECT 1 FROM members WHERE workspace_id = $1 AND role = $2)`, tx.workspace, api.RoleOwner)
}

const dropInvitationsBy = `DELETE FROM links WHERE workspace_id = $1 AND user_id = $2 AND NOT used`

// SetRole adds a user to the transaction's workspace, or changes their role. The
// invitations of someone who is no longer an owner end.
func (tx *Tx) SetRole(userID string, role api.Role) error {
	err := tx.exec(`INSERT INTO members (workspace_id, user_id, role) VALUES ($1, $2, $3)
		ON CONFLICT (workspace_id, user_id) DO UPDATE SET role = excluded.role`, tx.workspace, userID, role)
	if err != nil || role == api.RoleOwner {
		return err
	}
	return tx.exec(dropInvitationsBy, tx.workspace, userID)
}

// RenameMachine gives a machine of the transaction's workspace another name, or fails with [ErrNameTaken].
func (tx *Tx) RenameMachine(id, name string) error {
	tx.NoteRevocation() // The old name no longer leads to it.
	_, err := one(tx.View, scanValue[string], `UPDATE machines SET name = $3 WHERE id = $2
		AND NOT EXISTS (SELECT 1 FROM machines WHERE workspace_id = $1 AND lower(name) = lower($3) AND id <> $2) RETURNING id`, tx.workspace, id, name)
	return taken(err)
}
