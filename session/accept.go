package session

import (
	"crypto/rand"
	"errors"

	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/session/remote"
)

// Accept judges a daemon's greeting.
func (s *Server) Accept(offer *quictransport.Offer) {
	err := s.admit(offer)
	if refusal, ok := errors.AsType[*quictransport.Refusal](err); ok {
		s.config.Logger.Debug("refused a link", "code", refusal.Code)
		offer.Refuse(refusal)
	}
}

// asRefusal keeps the failures of Authenticate and Claim from the daemon.
func (s *Server) asRefusal(err error) error {
	if _, refused := errors.AsType[*quictransport.Refusal](err); err == nil || refused {
		return err
	}
	if s.ctx.Err() != nil {
		return errStopping
	}
	s.config.Logger.Error("cannot check a machine key", "error", err)
	return ErrUnavailable
}

func (s *Server) admit(offer *quictransport.Offer) error {
	began := s.disconnects.Load()
	peer, err := s.config.Authenticate(s.ctx, offer.Bearer)
	if err != nil {
		return s.asRefusal(err)
	}
	greeting, protocol, err := s.agree(offer.Payload)
	if err != nil {
		return err
	}

	s.mu.Lock()
	seat := s.seat(peer.Machine)
	s.mu.Unlock()
	seat.turn <- struct{}{}
	defer func() { <-seat.turn }()

	// Were the newcomer always to win, two daemons with one key would evict each
	// other for ever.
	if old := s.Link(peer.Machine); old != nil && old.greeting.Process != greeting.Process && old.answers() {
		return ErrKeyInUse
	}
	if s.config.Claim != nil {
		if err := s.config.Claim(s.ctx, offer.Bearer, peer, greeting.Process); err != nil {
			return s.asRefusal(err)
		}
		defer s.awaitClaimed(seat, peer)()
	}
	w := welcome{rand.Text(), protocol, s.capabilities}
	answer, _ := remote.Encode(w)
	conn, err := offer.Accept(answer)
	if err != nil {
		return err
	}
	s.seatLink(seat, newLink(peer, greeting, w, conn, seat.traffic), began)
	return nil
}
