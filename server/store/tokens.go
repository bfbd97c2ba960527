package store

import (
	"time"

	"github.com/agentteam/agentteam/api"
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

// Token is an API token. No query finds one that has expired.
type Token struct {
	ID, Name string
	Kind     TokenKind
	User     User
	// Workspace is the only one that it reaches. If empty, it reaches all of the user's.
	Workspace        Workspace
	Created, Expires time.Time
}

// Describe returns the token as the API shows it.
func (t Token) Describe() api.Token {
	return api.Token{ID: t.ID, Name: t.Name, Workspace: t.Workspace.Name, Service: t.Kind == ServiceToken, Created: t.Created, Expires: t.Expires}
}

const selectToken = `
	SELECT t.id, t.name, kind, u.id, u.name, admin, workspace_id, coalesce(w.name, ''), t.created_at, expires_at
	FROM tokens t JOIN users u ON u.id = user_id LEFT JOIN workspaces w ON w.id = workspace_id
	WHERE (expires_at = 0 OR expires_at > $1) AND `

func scanToken(r row) (t Token, err error) {
	err = r.Scan(&t.ID, &t.Name, &t.Kind, &t.User.ID, &t.User.Name, &t.User.Admin, &t.Workspace.ID, &t.Workspace.Name, asTime{&t.Created}, asTime{&t.Expires})
	return t, err
}

// Token finds the token that has that hash.
func (v View) Token(hash string) (Token, error) {
	return one(v, scanToken, selectToken+`hash = $2`, now(), hash)
}

// TokensOf lists a user's tokens, newest first.
func (v View) TokensOf(userID string) ([]Token, error) {
	return all(v, scanToken, selectToken+`user_id = $2 ORDER BY t.created_at DESC`, now(), userID)
}

// AddToken records a token.
func (tx *Tx) AddToken(hash string, t Token) error {
	if t.Kind == LocalToken {
		tx.NoteRevocation()
		if err := tx.exec(`DELETE FROM tokens WHERE kind = $1`, t.Kind); err != nil {
			return err
		}
	}
	return tx.exec(`INSERT INTO tokens (id, hash, user_id, kind, name, workspace_id, created_at, expires_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		t.ID, hash, t.User.ID, t.Kind, t.Name, t.Workspace.ID, asTime{&t.Created}, asTime{&t.Expires})
}

// EndToken ends one of a user's tokens, by ID or name.
func (tx *Tx) EndToken(userID, ref string) error {
	tx.NoteRevocation()
	_, err := one(tx.View, scanValue[string], `DELETE FROM tokens WHERE user_id = $1 AND (id = $2 OR name <> '' AND lower(name) = lower($2)) RETURNING id`, userID, ref)
	return err
}
