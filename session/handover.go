package session

import (
	"context"
	"time"
)

// These are for servers that share their machines, beside [ServerConfig.Claim].

// Answers reports whether a machine has a link here on which its daemon answers. It
// waits for a greeting that is under way.
func (s *Server) Answers(ctx context.Context, machine string) bool {
	s.mu.Lock()
	seat := s.seat(machine)
	s.mu.Unlock()
	select {
	case seat.turn <- struct{}{}:
		<-seat.turn
	case <-ctx.Done():
		return false
	}
	link := s.Link(machine)
	return link != nil && link.answers()
}

// Release gives up a machine that has linked to another server. What runs on its link may
// finish if the daemon still answers there, and no request waits here for it.
func (s *Server) Release(machine string) { s.release(machine, errReplaced) }

// Dismiss is [Server.Release] for a machine that is yet to find another server. Once nothing
// runs on its link, its daemon is told to dial again at once.
func (s *Server) Dismiss(machine string) { s.release(machine, errStopping) }

func (s *Server) release(machine string, why error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	seat := s.seat(machine)
	seat.barred, seat.expected, seat.released = s.disconnects.Add(1), time.Time{}, true
	if link := seat.link; link != nil {
		seat.link, seat.draining[link] = nil, true
		link.drain(why)
		go func() {
			if !link.answers() {
				link.end(why)
			}
		}()
	}
	seat.announce()
}

// awaitClaimed has requests wait here for a machine whose link is about to be accepted.
// Call settled once it is or is not, since a claim without a link is a change too.
func (s *Server) awaitClaimed(seat *seat, peer Peer) (settled func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	seat.released, seat.expected = false, time.Now().Add(gap)
	return func() {
		if s.Link(peer.Machine) == nil {
			s.config.Changed(peer)
		}
	}
}
