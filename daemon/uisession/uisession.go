// Package uisession keeps the sessions of the desktop application's windows.
//
// A [Session] is one window's, and lasts while its host renews it. What the window
// holds is only a bearer, which is good for one short [Lease]. The host manages
// sessions through package control; the local API finds them with [Store.Lookup]
// and keeps its own state under [Session.ID], never under a bearer.
package uisession

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

const (
	// Lifetime is how long a bearer is good for.
	Lifetime = 15 * time.Minute
	// Margin is the time left at which a lease is replaced.
	Margin = 5 * time.Minute
	// Recovery is how long a session outlasts its last bearer, as across a night's sleep.
	Recovery = 24 * time.Hour

	maxSessions = 64
	maxBearers  = 64
)

var (
	// ErrUnknown is a session that was revoked, is past recovery, or never was.
	ErrUnknown = errors.New("the UI session has ended: reconcile to get a new one")
	// ErrTooMany is a host that makes sessions or bearers without end.
	ErrTooMany = errors.New("too many UI sessions or bearers")
)

// Session is a window's logical session.
type Session struct {
	// ID is not a credential.
	ID string

	ctx context.Context
	end context.CancelFunc

	// Under the store's lock.
	lease   Lease
	bearers []digest
	timer   *time.Timer
}

// Context ends when the session is revoked or past recovery. A bearer's expiry does
// not end it.
func (s *Session) Context() context.Context { return s.ctx }

// Lease is a session's current bearer.
type Lease struct {
	Session    string `json:"session"`
	Bearer     string `json:"bearer"`
	Generation int    `json:"generation"`
	// Expires and RenewAfter are times of day, so they pass while the machine sleeps.
	Expires    time.Time `json:"expires"`
	RenewAfter time.Time `json:"renew_after"`
}

// A bearer is found by its digest, so the time that a look-up takes says nothing of it.
type digest [sha256.Size]byte

type grant struct {
	session *Session
	expires time.Time
}

// Store is a daemon's sessions, in memory only. The zero value is empty and ready, and
// it is safe for concurrent use.
type Store struct {
	mu       sync.Mutex
	sessions map[string]*Session
	grants   map[digest]grant
}

// now drops the monotonic reading, which stands still during sleep.
func now() time.Time { return time.Now().Round(0) }

// Lookup returns a live bearer's session, and when that bearer expires.
func (s *Store) Lookup(bearer string) (session *Session, expires time.Time, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	g, ok := s.grants[sha256.Sum256([]byte(bearer))]
	if !ok || !now().Before(g.expires) {
		return nil, time.Time{}, false
	}
	return g.session, g.expires, true
}

// Create begins a session.
func (s *Store) Create() (Lease, error) { return s.Reconcile("") }

// Reconcile returns a lease with more than [Margin] left: the session's own, or its
// next, or the first of a new session if that one has ended.
func (s *Store) Reconcile(id string) (Lease, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sweep()
	session := s.sessions[id]
	switch {
	case session != nil && now().Before(session.lease.RenewAfter):
		return session.lease, nil
	case session != nil:
		return s.issue(session)
	case len(s.sessions) >= maxSessions:
		return Lease{}, fmt.Errorf("%w: revoke one of the %d sessions", ErrTooMany, maxSessions)
	case s.sessions == nil:
		s.sessions, s.grants = map[string]*Session{}, map[digest]grant{}
	}
	session = &Session{ID: rand.Text(), timer: time.AfterFunc(Lifetime+Recovery, s.expire)}
	session.ctx, session.end = context.WithCancel(context.Background())
	s.sessions[session.ID] = session
	return s.issue(session)
}

// Renew replaces a session's lease, however much of it is left.
func (s *Store) Renew(id string) (Lease, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sweep(); s.sessions[id] == nil {
		return Lease{}, ErrUnknown
	}
	return s.issue(s.sessions[id])
}

// issue leaves earlier bearers their own expiry, so that requests under way can finish.
func (s *Store) issue(session *Session) (Lease, error) {
	session.bearers = slices.DeleteFunc(session.bearers, func(d digest) bool {
		expired := !now().Before(s.grants[d].expires)
		if expired {
			delete(s.grants, d)
		}
		return expired
	})
	if len(session.bearers) >= maxBearers {
		return Lease{}, fmt.Errorf("%w: the session has %d live bearers, so reconcile instead of renewing", ErrTooMany, maxBearers)
	}
	expires := now().Add(Lifetime)
	session.lease = Lease{session.ID, rand.Text(), session.lease.Generation + 1, expires, expires.Add(-Margin)}
	d := digest(sha256.Sum256([]byte(session.lease.Bearer)))
	session.bearers, s.grants[d] = append(session.bearers, d), grant{session, expires}
	session.timer.Reset(Lifetime + Recovery)
	return session.lease, nil
}

// Revoke ends a session and all its bearers. One that has ended already is no error.
func (s *Store) Revoke(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if session := s.sessions[id]; session != nil {
		s.remove(session)
	}
}

// RevokeAll ends every session.
func (s *Store) RevokeAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, session := range s.sessions {
		s.remove(session)
	}
}

func (s *Store) expire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sweep()
}

// sweep also comes before each decision, since timers run late after a sleep.
func (s *Store) sweep() {
	for _, session := range s.sessions {
		if left := session.lease.Expires.Add(Recovery).Sub(now()); left > 0 {
			session.timer.Reset(left)
		} else {
			s.remove(session)
		}
	}
}

func (s *Store) remove(session *Session) {
	for _, d := range session.bearers {
		delete(s.grants, d)
	}
	delete(s.sessions, session.ID)
	session.timer.Stop()
	session.end()
}
