package store

import (
	"sync"
	"time"
)

// LastRevocation changes with every transaction that has called [Tx.NoteRevocation], so
// other processes need watch only this.
const LastRevocation Setting = "last_revocation"

// NoteRevocation says that the transaction takes a right away. Once it commits, every
// node forgets the rights that it remembers and judges its running requests again.
func (tx *Tx) NoteRevocation() { tx.notice.Revoked = true }

type revocationListeners struct {
	mu    sync.Mutex
	heard []func()
}

// OnRevocation calls heard after each such transaction of this process, before its caller goes on.
func (s *Store) OnRevocation(heard func()) {
	s.listeners.mu.Lock()
	defer s.listeners.mu.Unlock()
	s.listeners.heard = append(s.listeners.heard, heard)
}

// HearRevocation calls them for a transaction of another process.
func (s *Store) HearRevocation() { s.listeners.tell() }

func (l *revocationListeners) tell() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, heard := range l.heard {
		heard()
	}
}

// CredentialEnd returns when a login, a token or an agent's token expires, which may be
// the zero time for never, or [ErrNotFound] if it was revoked.
func (v View) CredentialEnd(id string) (time.Time, error) {
	return one(v, func(r row) (end time.Time, err error) {
		err = r.Scan(asTime{&end})
		return end, err
	}, `SELECT expires_at FROM logins WHERE id = $1 UNION ALL SELECT expires_at FROM tokens WHERE id = $1
		UNION ALL SELECT 0 FROM agents WHERE id = $1 AND NOT removed AND token_hash IS NOT NULL`, id)
}
