package store

import "time"

// Account is a user with their ways to sign in.
type Account struct {
	User
	PasswordHash string
	HasIdentity  bool
}

// Identity is a person as an OIDC provider knows them.
type Identity struct{ Issuer, Subject string }

const selectAccount = `SELECT id, name, admin, password_hash, EXISTS (SELECT 1 FROM identities WHERE user_id = users.id) FROM users WHERE `

func scanAccount(r row) (a Account, err error) {
	err = r.Scan(&a.ID, &a.Name, &a.Admin, &a.PasswordHash, &a.HasIdentity)
	return a, err
}

// Account finds an account by its ID.
func (v View) Account(id string) (Account, error) {
	return one(v, scanAccount, selectAccount+`id = $1`, id)
}

// AccountNamed finds an account by its name.
func (v View) AccountNamed(name string) (Account, error) {
	return one(v, scanAccount, selectAccount+`lower(name) = lower($1)`, name)
}

// AccountOf finds the account that an identity is bound to.
func (v View) AccountOf(identity Identity) (Account, error) {
	return one(v, scanAccount, selectAccount+`id = (SELECT user_id FROM identities WHERE issuer = $1 AND subject = $2)`, identity.Issuer, identity.Subject)
}

// SetUp reports whether an administrator has a way to sign in.
func (v View) SetUp() (bool, error) {
	return one(v, scanValue[bool], `SELECT EXISTS (SELECT 1 FROM users WHERE admin AND (password_hash <> '' OR id IN (SELECT user_id FROM identities)))`)
}

// LockAccount returns an account, which no other transaction can then change or sign in to.
func (tx *Tx) LockAccount(id string) (Account, error) {
	if err := tx.exec(`UPDATE users SET admin = admin WHERE id = $1`, id); err != nil {
		return Account{}, err
	}
	return tx.Account(id)
}

// AddAccount makes a user who is in no workspace, or fails with [ErrNameTaken].
func (tx *Tx) AddAccount(name string) (id string, err error) {
	id, err = one(tx.View, scanValue[string], `INSERT INTO users (id, name, admin, created_at) VALUES ($1, $2, FALSE, $3)
		ON CONFLICT (lower(name)) DO NOTHING RETURNING id`, NewID("u"), name, now())
	return id, taken(err)
}

// RenameAccount gives a user another name, or fails with [ErrNameTaken].
func (tx *Tx) RenameAccount(id, name string) error {
	_, err := one(tx.View, scanValue[string], `UPDATE users SET name = $2
		WHERE id = $1 AND NOT EXISTS (SELECT 1 FROM users WHERE lower(name) = lower($2) AND id <> $1) RETURNING id`, id, name)
	if err != nil {
		return taken(err)
	}
	return tx.exec(`UPDATE participants SET name = $2 WHERE member_id = $1`, id, name)
}

// SetPassword sets a user's password hash, or with "" removes it.
func (tx *Tx) SetPassword(userID, hash string) error {
	return tx.exec(`UPDATE users SET password_hash = $2 WHERE id = $1`, userID, hash)
}

// SetIdentity binds an identity in place of the one that a user had, or with nil none.
func (tx *Tx) SetIdentity(userID string, identity *Identity) error {
	if err := tx.exec(`DELETE FROM identities WHERE user_id = $1`, userID); err != nil || identity == nil {
		return err
	}
	return tx.exec(`INSERT INTO identities (issuer, subject, user_id) VALUES ($1, $2, $3)`, identity.Issuer, identity.Subject, userID)
}

// KnownNetwork reports whether the user of that name has signed in from a network.
func (v View) KnownNetwork(name, network string) (bool, error) {
	return one(v, scanValue[bool], `SELECT EXISTS (SELECT 1 FROM known_networks JOIN users ON id = user_id WHERE lower(name) = lower($1) AND network = $2)`, name, network)
}

// AddKnownNetwork records that a user has signed in from a network.
func (tx *Tx) AddKnownNetwork(userID, network string) error {
	return tx.exec(`INSERT INTO known_networks (user_id, network, seen_at) VALUES ($1, $2, $3)
		ON CONFLICT (user_id, network) DO UPDATE SET seen_at = excluded.seen_at`, userID, network, now())
}

// linkMemory is how long a link that is over is still told from one that never was.
const linkMemory = 30 * 24 * time.Hour

// Prune deletes what has expired, and the history from before a time.
func (tx *Tx) Prune(history time.Time) error {
	forgotten := now() - linkMemory.Milliseconds()
	for statement, before := range map[string]any{
		`DELETE FROM logins WHERE expires_at < $1`:                     now(),
		`DELETE FROM tokens WHERE expires_at <> 0 AND expires_at < $1`: now(),
		`DELETE FROM links WHERE expires_at < $1`:                      forgotten,
		`DELETE FROM invites WHERE expires_at < $1`:                    forgotten,
		`DELETE FROM known_networks WHERE seen_at < $1`:                history.UnixMilli(),
		`DELETE FROM audit WHERE id < $1`:                              AuditID(history),
	} {
		if err := tx.exec(statement, before); err != nil {
			return err
		}
	}
	return nil
}
