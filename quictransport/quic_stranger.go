package quictransport

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/quic-go/quic-go"

	"github.com/agentteam/agentteam/quictransport/lobby"
)

// quicSeats is how many QUIC connections may be waiting to be accepted. Tests lower it.
var quicSeats = 512

const (
	// helloTimeout is how long each may wait.
	helloTimeout = 10 * time.Second
	// inspectEvery is how often its bytes are counted. Its windows would take far more than a hello.
	inspectEvery = 250 * time.Millisecond
)

var errLobbyFull = errors.New("too many connections are waiting to be accepted")

// stranger is a QUIC connection from its first packet until its offer is accepted.
type stranger struct {
	seat     *lobby.Seat
	conn     *quic.Conn // once the listener has handed it over
	admitted atomic.Bool
}

type strangerKey struct{}

func strangerOf(ctx context.Context) *stranger { return ctx.Value(strangerKey{}).(*stranger) }

// seatStranger runs before any cryptography, so a refusal costs next to nothing.
func (s *Server) seatStranger(ctx context.Context, client *quic.ClientInfo) (context.Context, error) {
	seat := s.lobby.Enter(client.RemoteAddr)
	if seat == nil {
		return nil, errLobbyFull
	}
	context.AfterFunc(ctx, seat.Leave)
	return context.WithValue(ctx, strangerKey{}, &stranger{seat: seat}), nil
}

// watch hangs up if the peer takes too long, sends too much or loses its seat.
func (s *stranger) watch(conn *quic.Conn, hangUp func()) {
	s.conn = conn
	s.seat.OnEviction(hangUp)
	deadline := time.Now().Add(helloTimeout)
	var inspect func()
	inspect = func() {
		switch {
		case s.admitted.Load() || conn.Context().Err() != nil:
		case !time.Now().Before(deadline) || conn.ConnectionStats().BytesReceived > lobby.MaxBytes:
			hangUp()
		default:
			time.AfterFunc(inspectEvery, inspect)
		}
	}
	inspect()
}

func (s *stranger) admit() {
	s.admitted.Store(true)
	s.seat.Free()
}
