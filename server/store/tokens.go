package store

import (
	"context"
	"database/sql"
)

// TokenKind says who holds a token.
type TokenKind string

const (
	// PersonalToken is used by a person, at a terminal or through their tools.
	PersonalToken TokenKind = "personal"
	// ServiceToken is used by a program that nobody waits for.
	ServiceToken TokenKind = "service"
	// LocalToken is the personal token of a server that runs beside its only user.
	// There is one at a time, so that the token of an earlier run is worth nothing.
	LocalToken TokenKind = "local"
)

// AddToken records a token of a user.
func (s *Store) AddToken(ctx context.Context, hash, userID string, kind TokenKind) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		if kind == LocalToken {
			if _, err := tx.ExecContext(ctx, `DELETE FROM tokens WHERE kind = $1`, kind); err != nil {
				return err
			}
		}
		_, err := tx.ExecContext(ctx, `INSERT INTO tokens (id, hash, user_id, kind, created_at) VALUES ($1, $2, $3, $4, $5)`,
			NewID("t"), hash, userID, kind, now())
		return err
	})
}

// Token returns whose token has that hash, and its kind.
func (s *Store) Token(ctx context.Context, hash string) (u User, kind TokenKind, err error) {
	err = scan(s.db.QueryRowContext(ctx, `
		SELECT users.id, name, admin, kind FROM tokens JOIN users ON users.id = user_id WHERE hash = $1`, hash),
		&u.ID, &u.Name, &u.Admin, &kind)
	return u, kind, err
}
