package store

import (
	"context"
	"database/sql"
)

// Machine is an enrolled computer.
type Machine struct {
	ID, WorkspaceID, OwnerID, Name string
	Revoked                        bool
}

const (
	selectMachine = `SELECT id, workspace_id, owner_id, name, ` + revoked + ` FROM machines `
	insertMachine = `INSERT INTO machines (id, workspace_id, owner_id, name, key_hash, created_at) VALUES ($1, $2, $3, $4, $5, $6) `
)

func scanMachine(r row) (m Machine, err error) {
	err = scan(r, &m.ID, &m.WorkspaceID, &m.OwnerID, &m.Name, &m.Revoked)
	return m, err
}

// Machine finds a machine of a workspace by ID or name.
func (s *Store) Machine(ctx context.Context, workspaceID, ref string) (Machine, error) {
	return scanMachine(s.db.QueryRowContext(ctx, selectMachine+`
		WHERE (workspace_id = $1 AND id = $2) OR (workspace_id = $1 AND lower(name) = lower($2))
		ORDER BY id = $2 DESC LIMIT 1`, workspaceID, ref))
}

// MachineByKey finds the machine whose key has that hash.
func (s *Store) MachineByKey(ctx context.Context, keyHash string) (Machine, error) {
	return scanMachine(s.db.QueryRowContext(ctx, selectMachine+`WHERE key_hash = $1`, keyHash))
}

// MachinesOf lists a user's machines in a workspace, by name.
func (s *Store) MachinesOf(ctx context.Context, ownerID, workspaceID string) ([]Machine, error) {
	return s.machines(ctx, `WHERE owner_id = $1 AND workspace_id = $2 ORDER BY lower(name)`, ownerID, workspaceID)
}

// OnlineMachines lists the machines that [Store.SetOnline] last recorded as online.
func (s *Store) OnlineMachines(ctx context.Context) ([]Machine, error) {
	return s.machines(ctx, `WHERE online`)
}

func (s *Store) machines(ctx context.Context, clauses string, args ...any) ([]Machine, error) {
	return all(s.View(ctx), scanMachine, selectMachine+clauses, args...)
}

// SetOnline records, by machine ID, who is connected.
func (s *Store) SetOnline(ctx context.Context, online map[string]bool) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		for id, is := range online {
			if _, err := tx.ExecContext(ctx, `UPDATE machines SET online = $2 WHERE id = $1`, id, is); err != nil {
				return err
			}
		}
		return nil
	})
}

// PutMachine gives the machine of that name a new key, and makes it if there is none.
func (s *Store) PutMachine(ctx context.Context, workspaceID, ownerID, name, keyHash string) error {
	_, err := s.db.ExecContext(ctx, insertMachine+`ON CONFLICT (workspace_id, lower(name)) DO UPDATE SET key_hash = excluded.key_hash`,
		NewID("m"), workspaceID, ownerID, name, keyHash, now())
	return err
}

// A revoked machine keeps its key's hash behind a mark. No key matches that, yet its
// holder can be told that it was revoked.
const (
	revokedMark = "revoked:"
	revoked     = `machines.key_hash LIKE '` + revokedMark + `%'`
	revokeKey   = `key_hash = CASE WHEN ` + revoked + ` THEN key_hash ELSE '` + revokedMark + `' || key_hash END`
)

// RevokedByKey finds the revoked machine whose key had that hash.
func (s *Store) RevokedByKey(ctx context.Context, keyHash string) (Machine, error) {
	return s.MachineByKey(ctx, revokedMark+keyHash)
}

// Revoke ends a machine's key, its agents' tokens and the grants on its folders. Its name and its
// agents wait for [Store.Enrol] to give them to another computer of the same owner.
func (s *Store) Revoke(ctx context.Context, machineID string) error {
	return s.Change(ctx, func(tx *Tx) error {
		tx.NoteRevocation()
		if err := tx.exec(`UPDATE machines SET `+revokeKey+` WHERE id = $1`, machineID); err != nil {
			return err
		}
		// A grant knows its directory by the path, which the next computer may have too.
		if err := tx.exec(`DELETE FROM grants WHERE machine_id = $1 AND agent_id = ''`, machineID); err != nil {
			return err
		}
		return tx.exec(`UPDATE agents SET token_hash = NULL WHERE machine_id = $1`, machineID)
	})
}

// RevokedOnline lists the machines that are recorded as online, but have no key.
func (s *Store) RevokedOnline(ctx context.Context) ([]Machine, error) {
	// The mark sorts after every hex digit, so the index of keys spares a pass over all machines.
	return s.machines(ctx, `WHERE key_hash > 'r' AND key_hash < 's' AND online AND `+revoked)
}
