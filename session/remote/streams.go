package remote

import (
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/agentteam/agentteam/quictransport"
)

// streamLinger is about how long a stream waits for another request.
const streamLinger = 5 * time.Second

// Streams opens the request streams of one link, and keeps those that ended cleanly
// for the next request. Under load, making a stream and the goroutine that serves it
// costs as much as a small read does.
type Streams struct {
	conn quictransport.ServerConn

	mu   sync.Mutex
	idle []io.ReadWriteCloser
	// unused is how many at the bottom of idle have not been taken since the last
	// sweep, and is -1 while none is due.
	unused int
}

// NewStreams returns the streams of conn.
func NewStreams(conn quictransport.ServerConn) *Streams { return &Streams{conn: conn, unused: -1} }

// Conn returns the link.
func (s *Streams) Conn() quictransport.ServerConn { return s.conn }

func (s *Streams) take(ctx context.Context, patience time.Duration) (io.ReadWriteCloser, error) {
	s.mu.Lock()
	if last := len(s.idle) - 1; last >= 0 {
		stream := s.idle[last]
		s.idle, s.unused = s.idle[:last], min(s.unused, last)
		s.mu.Unlock()
		return stream, nil
	}
	s.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return s.conn.OpenStream(ctx)
}

func (s *Streams) keep(stream io.ReadWriteCloser) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.idle = append(s.idle, stream); s.unused < 0 {
		s.unused = len(s.idle)
		time.AfterFunc(streamLinger, s.sweep)
	}
}

func (s *Streams) sweep() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, stream := range s.idle[:s.unused] {
		_ = stream.Close()
	}
	if s.idle, s.unused = slices.Delete(s.idle, 0, s.unused), -1; len(s.idle) > 0 {
		s.unused = len(s.idle)
		time.AfterFunc(streamLinger, s.sweep)
	}
}
