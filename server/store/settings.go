package store

import (
	"context"
	"errors"
)

// Setting names a value that a running server shares with an operator's commands.
type Setting string

const (
	// PublicURL is where the server last said that machines reach it.
	PublicURL Setting = "public_url"
	// WarmPoolDisabled is not empty while the warm pool is switched off.
	WarmPoolDisabled Setting = "warm_pool_disabled"
	// Pin is that of the identity which the nodes on a PostgreSQL database share.
	Pin Setting = "pin"
	// GuessSeed keeps anyone from choosing the slot in which a failed sign-in is counted.
	GuessSeed Setting = "guess_seed"
	// PushKeys are the private and the public VAPID key, with a space between.
	PushKeys Setting = "push_keys"
)

// Get returns a setting, or "" if it was never set.
func (s *Store) Get(ctx context.Context, name Setting) (value string, err error) {
	err = scan(s.db.QueryRowContext(ctx, `SELECT value FROM settings WHERE name = $1`, name), &value)
	if errors.Is(err, ErrNotFound) {
		return "", nil
	}
	return value, err
}

const putSetting = `INSERT INTO settings (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = excluded.value`

// Set changes a setting.
func (s *Store) Set(ctx context.Context, name Setting, value string) error {
	_, err := s.db.ExecContext(ctx, putSetting, name, value)
	return err
}

// Set changes a setting.
func (tx *Tx) Set(name Setting, value string) error { return tx.exec(putSetting, name, value) }

// SetOnce sets a setting unless it has a value, and returns the one that stands.
func (s *Store) SetOnce(ctx context.Context, name Setting, value string) (string, error) {
	if _, err := s.db.ExecContext(ctx, `INSERT INTO settings (name, value) VALUES ($1, $2) ON CONFLICT (name) DO NOTHING`, name, value); err != nil {
		return "", err
	}
	return s.Get(ctx, name)
}
