package store

import (
	"time"

	"github.com/agentteam/agentteam/api"
)

// Link is a one-time link.
type Link struct {
	ID      string
	Purpose api.LinkPurpose
	// User is whom it signs in or, for an invitation, who made it.
	User api.Ref
	// Credential is the ID of the login or token that it ends with, if any.
	Credential string
	// Workspace, Role and Note are an invitation's.
	Workspace Workspace
	Role      api.Role
	Note      string
	Expires   time.Time
	Used      bool
}

const selectLink = `
	SELECT l.id, purpose, u.id, u.name, credential, workspace_id, coalesce(w.name, ''), role, note, expires_at, used
	FROM links l JOIN users u ON u.id = user_id LEFT JOIN workspaces w ON w.id = workspace_id WHERE `

func scanLink(r row) (l Link, err error) {
	err = r.Scan(&l.ID, &l.Purpose, &l.User.ID, &l.User.Name, &l.Credential, &l.Workspace.ID, &l.Workspace.Name, &l.Role, &l.Note, asTime{&l.Expires}, &l.Used)
	return l, err
}

// Link finds the link whose secret has that hash, even if it is over.
func (v View) Link(hash string) (Link, error) { return one(v, scanLink, selectLink+`hash = $1`, hash) }

// Invitations lists those of a workspace that can be used, newest first.
func (v View) Invitations(workspaceID string) ([]Link, error) {
	return all(v, scanLink, selectLink+`workspace_id = $1 AND NOT used AND expires_at > $2 ORDER BY l.created_at DESC`, workspaceID, now())
}

// AddLink records a link. Unless it is an invitation, it ends its user's others of that purpose.
func (tx *Tx) AddLink(hash string, l Link) error {
	if err := tx.exec(`DELETE FROM links WHERE user_id = $1 AND purpose = $2 AND workspace_id = '' AND NOT used`, l.User.ID, l.Purpose); err != nil {
		return err
	}
	return tx.exec(`INSERT INTO links (id, hash, purpose, user_id, credential, workspace_id, role, note, created_at, expires_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`,
		l.ID, hash, l.Purpose, l.User.ID, l.Credential, l.Workspace.ID, l.Role, l.Note, now(), asTime{&l.Expires})
}

// SpendLink uses a link up. It fails with [ErrNotFound] for all callers but one.
func (tx *Tx) SpendLink(id string) error {
	_, err := one(tx.View, scanValue[string], `UPDATE links SET used = TRUE WHERE id = $1 AND NOT used RETURNING id`, id)
	return err
}

// DropOwnLinks ends the links to a user's account.
func (tx *Tx) DropOwnLinks(userID string) error {
	return tx.exec(`DELETE FROM links WHERE user_id = $1 AND workspace_id = '' AND NOT used`, userID)
}

// DropAllInvitesBy ends the invitations and join strings that a user has made, in any workspace.
func (tx *Tx) DropAllInvitesBy(userID string) error {
	if err := tx.exec(`DELETE FROM links WHERE user_id = $1 AND NOT used`, userID); err != nil {
		return err
	}
	return tx.exec(`DELETE FROM invites WHERE user_id = $1 AND used_at IS NULL`, userID)
}

// DropInvitation ends an unused invitation to the transaction's workspace.
func (tx *Tx) DropInvitation(id string) error {
	_, err := one(tx.View, scanValue[string], `DELETE FROM links WHERE workspace_id = $1 AND id = $2 AND NOT used RETURNING id`, tx.workspace, id)
	return err
}
