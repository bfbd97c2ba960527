package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// Why [Store.Enrol] may refuse, besides [ErrNotFound].
var (
	ErrInviteUsed    = errors.New("the invite was used")
	ErrInviteExpired = errors.New("the invite expired")
	ErrNameTaken     = errors.New("the name is taken")
)

// AddInvite records the right to enrol one machine of a member. It is serialized with their
// removal, which so leaves no invite behind.
func (s *Store) AddInvite(ctx context.Context, hash, workspaceID, userID string, expires time.Time) error {
	return s.Update(ctx, workspaceID, func(tx *Tx) error {
		if _, err := tx.Membership(workspaceID, userID); err != nil {
			return err
		}
		return tx.exec(`INSERT INTO invites (hash, workspace_id, user_id, expires_at) VALUES ($1, $2, $3, $4)`, hash, workspaceID, userID, expires.UnixMilli())
	})
}

// DropInvites ends a member's unused invites to the transaction's workspace.
func (tx *Tx) DropInvites(userID string) error {
	return tx.exec(`DELETE FROM invites WHERE workspace_id = $1 AND user_id = $2 AND used_at IS NULL`, tx.workspace, userID)
}

// Enrol spends an invite on a new machine, or on its owner's revoked one of that name.
// If it fails, the invite is as it was.
func (s *Store) Enrol(ctx context.Context, inviteHash, name, keyHash string) (Machine, error) {
	// Anyone may try an invite, so a bad one is turned away without the write lock.
	var expires int64
	var used bool
	err := scan(s.db.QueryRowContext(ctx, `SELECT expires_at, used_at IS NOT NULL FROM invites WHERE hash = $1`, inviteHash), &expires, &used)
	switch {
	case err != nil:
		return Machine{}, err
	case used:
		return Machine{}, ErrInviteUsed
	case expires <= now():
		return Machine{}, ErrInviteExpired
	}
	m := Machine{ID: NewID("m"), Name: name}
	err = s.transact(ctx, func(tx *sql.Tx) error {
		err := tx.QueryRowContext(ctx, `UPDATE invites SET used_at = $2 WHERE hash = $1 AND used_at IS NULL RETURNING workspace_id, user_id`,
			inviteHash, now()).Scan(&m.WorkspaceID, &m.OwnerID)
		if errors.Is(err, sql.ErrNoRows) {
			return ErrInviteUsed
		} else if err != nil {
			return err
		}
		err = tx.QueryRowContext(ctx, insertMachine+`ON CONFLICT (workspace_id, lower(name)) DO UPDATE SET key_hash = excluded.key_hash
			WHERE machines.owner_id = excluded.owner_id AND `+revoked+` RETURNING id, name`,
			m.ID, m.WorkspaceID, m.OwnerID, m.Name, keyHash, now()).Scan(&m.ID, &m.Name)
		if errors.Is(err, sql.ErrNoRows) {
			return ErrNameTaken
		}
		return err
	})
	return m, err
}
