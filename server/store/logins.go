package store

import (
	"time"

	"github.com/agentteam/agentteam/api"
)

// Login is a browser or a program that is signed in. No query finds one that has expired.
type Login struct {
	api.Login
	User User
	// AccessHash is that of the access token, or of a browser's cookie.
	AccessHash    string
	AccessExpires time.Time
	// FamilyHash is that of the part which all of the login's refresh tokens share.
	FamilyHash, RefreshHash, PreviousHash string
	// Salt made the present tokens of the previous refresh token, at Rotated.
	Salt    string
	Rotated time.Time
	// Received is set once the access token has been used.
	Received bool
}

const selectLogin = `
	SELECT l.id, u.id, u.name, u.admin, browser, method, device, address, l.created_at, expires_at,
		access_hash, access_expires, family_hash, refresh_hash, previous_hash, salt, rotated_at, received
	FROM logins l JOIN users u ON u.id = user_id WHERE expires_at > $1 AND `

func scanLogin(r row) (l Login, err error) {
	err = r.Scan(&l.ID, &l.User.ID, &l.User.Name, &l.User.Admin, &l.Browser, &l.Method, &l.Device, &l.Address, asTime{&l.Created}, asTime{&l.Expires},
		&l.AccessHash, asTime{&l.AccessExpires}, &l.FamilyHash, &l.RefreshHash, &l.PreviousHash, &l.Salt, asTime{&l.Rotated}, &l.Received)
	return l, err
}

// LoginByAccess finds the login whose cookie or unexpired access token has that hash.
func (v View) LoginByAccess(hash string) (Login, error) {
	return one(v, scanLogin, selectLogin+`access_expires > $1 AND access_hash = $2`, now(), hash)
}

// LoginByFamily finds the login that a refresh token of any age is from.
func (v View) LoginByFamily(hash string) (Login, error) {
	return one(v, scanLogin, selectLogin+`family_hash = $2`, now(), hash)
}

// LoginsOf lists a user's logins, newest first.
func (v View) LoginsOf(userID string) ([]Login, error) {
	return all(v, scanLogin, selectLogin+`user_id = $2 ORDER BY l.created_at DESC`, now(), userID)
}

// SaveLogin adds a login, or sets its tokens.
func (tx *Tx) SaveLogin(l Login) error {
	return tx.exec(`
		INSERT INTO logins (id, user_id, browser, method, device, address, created_at, expires_at,
			access_hash, access_expires, family_hash, refresh_hash, previous_hash, salt, rotated_at, received)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16)
		ON CONFLICT (id) DO UPDATE SET access_hash = excluded.access_hash, access_expires = excluded.access_expires, refresh_hash = excluded.refresh_hash,
			previous_hash = excluded.previous_hash, salt = excluded.salt, rotated_at = excluded.rotated_at, received = excluded.received`,
		l.ID, l.User.ID, l.Browser, l.Method, l.Device, l.Address, asTime{&l.Created}, asTime{&l.Expires},
		l.AccessHash, asTime{&l.AccessExpires}, l.FamilyHash, l.RefreshHash, l.PreviousHash, l.Salt, asTime{&l.Rotated}, l.Received)
}

// SetReceived records that an access token has been used.
func (tx *Tx) SetReceived(accessHash string) error {
	return tx.exec(`UPDATE logins SET received = TRUE WHERE access_hash = $1`, accessHash)
}

// EndLogin ends one of a user's logins.
func (tx *Tx) EndLogin(userID, id string) error {
	tx.NoteRevocation()
	_, err := one(tx.View, scanValue[string], `DELETE FROM logins WHERE user_id = $1 AND id = $2 RETURNING id`, userID, id)
	return err
}

// EndLogins ends a user's logins but for one, which may be "", and the links that would start more.
func (tx *Tx) EndLogins(userID, except string) error {
	tx.NoteRevocation()
	if err := tx.exec(`DELETE FROM logins WHERE user_id = $1 AND id <> $2`, userID, except); err != nil {
		return err
	}
	return tx.DropOwnLinks(userID)
}

// ShortenLogins makes no login last longer than maxAge.
func (tx *Tx) ShortenLogins(maxAge time.Duration) error {
	return tx.exec(`UPDATE logins SET expires_at = created_at + $1 WHERE expires_at > created_at + $1`, maxAge.Milliseconds())
}
