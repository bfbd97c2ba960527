package desktop

import (
	"slices"
	"sync"
	"time"

	"github.com/agentteam/agentteam/session/remote"
)

// LinkState is the gate of one link: it admits one assignment at a time, and only
// of the endpoints in the link's grant.
type LinkState struct {
	allowed []remote.Scope

	mu        sync.Mutex
	busy      bool
	draining  bool
	streams   int
	idleSince time.Time
}

func newLinkState(allowed []remote.Scope) *LinkState {
	return &LinkState{allowed: allowed, idleSince: time.Now()}
}

// Enter implements [remote.Gate].
func (s *LinkState) Enter(scope remote.Scope) error {
	if !slices.Contains(s.allowed, scope) {
		return remote.Errorf(remote.CodeNotAllowed, "The link's grant does not cover %s.", scope)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.busy || s.draining {
		return remote.Errorf(remote.CodeMachineBusy, "The link is taken or closing. Try again.")
	}
	s.busy = true
	return nil
}

// Leave implements [remote.Gate].
func (s *LinkState) Leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.busy, s.idleSince = false, time.Now()
}

// hold keeps the link open for a stream. The server closes that only when it has read
// the answer, which can be long after the last byte was written.
func (s *LinkState) hold() (release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.streams++
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.streams--
	}
}

func (s *LinkState) isBusy() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.busy
}

func (s *LinkState) drain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.draining = true
}

// expired reports whether the link should close. One that drains still lingers,
// because its last answer may not have left yet.
func (s *LinkState) expired(idle, linger time.Duration) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	quiet := time.Since(s.idleSince)
	return s.streams == 0 && (quiet >= idle || s.draining && quiet >= linger)
}
