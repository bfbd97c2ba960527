package store

import (
	"context"
	"database/sql"
)

// User is a person.
type User struct {
	ID, Name string
	// Admin runs the server. That gives no right on anyone's machine.
	Admin bool
}

// Workspace is a tenant.
type Workspace struct{ ID, Name string }

const selectUser = `SELECT id, name, admin FROM users `

func scanUser(r row) (u User, err error) {
	err = scan(r, &u.ID, &u.Name, &u.Admin)
	return u, err
}

// Found makes the first user, an administrator, and a workspace that they own.
func (s *Store) Found(ctx context.Context, userName, workspaceName string) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		workspace := NewID("w")
		if _, err := tx.ExecContext(ctx, `INSERT INTO workspaces (id, name, created_at) VALUES ($1, $2, $3)`, workspace, workspaceName, now()); err != nil {
			return err
		}
		return insertUser(ctx, tx, User{NewID("u"), userName, true}, workspace, "owner")
	})
}

// AddUser makes a user who is a member of a workspace.
func (s *Store) AddUser(ctx context.Context, name, workspaceID string) (User, error) {
	user := User{ID: NewID("u"), Name: name}
	return user, s.transact(ctx, func(tx *sql.Tx) error { return insertUser(ctx, tx, user, workspaceID, "member") })
}

func insertUser(ctx context.Context, tx *sql.Tx, u User, workspaceID, role string) error {
	if _, err := tx.ExecContext(ctx, `INSERT INTO users (id, name, admin, created_at) VALUES ($1, $2, $3, $4)`, u.ID, u.Name, u.Admin, now()); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, `INSERT INTO members (workspace_id, user_id, role) VALUES ($1, $2, $3)`, workspaceID, u.ID, role)
	return err
}

// FirstUser returns the oldest administrator.
func (s *Store) FirstUser(ctx context.Context) (User, error) {
	return scanUser(s.db.QueryRowContext(ctx, selectUser+`WHERE admin ORDER BY created_at LIMIT 1`))
}

// User finds a user by ID or name. Here and elsewhere, names match in any letter
// case, and an ID wins over a name that imitates it.
func (s *Store) User(ctx context.Context, ref string) (User, error) {
	return scanUser(s.db.QueryRowContext(ctx, selectUser+`WHERE id = $1 OR lower(name) = lower($1) ORDER BY id = $1 DESC LIMIT 1`, ref))
}

// WorkspaceOf finds a workspace by ID or name among those of a user.
func (s *Store) WorkspaceOf(ctx context.Context, userID, ref string) (w Workspace, err error) {
	err = scan(s.db.QueryRowContext(ctx, `
		SELECT id, name FROM workspaces JOIN members ON workspace_id = id
		WHERE user_id = $1 AND (id = $2 OR lower(name) = lower($2))
		ORDER BY id = $2 DESC LIMIT 1`, userID, ref), &w.ID, &w.Name)
	return w, err
}
