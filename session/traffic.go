package session

import (
	"context"
	"sync"
	"time"

	"github.com/agentteam/agentteam/quictransport"
)

// lossMemory is how long a line counts as lossy after a loss.
const lossMemory = 3 * time.Minute

// traffic adds up what the carriers have seen on all the links between one daemon
// and one server, which share a line.
type traffic struct {
	mu         sync.Mutex
	open       map[quictransport.Conn]bool
	closed     quictransport.Stats
	lost       uint64 // when lossy last looked
	lossyUntil time.Time
}

func (t *traffic) watch(conn quictransport.Conn) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.open == nil {
		t.open = map[quictransport.Conn]bool{}
	}
	t.open[conn] = true
	context.AfterFunc(conn.Context(), func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.open, conn)
		t.closed = add(t.closed, conn.Stats())
	})
}

func add(a, b quictransport.Stats) quictransport.Stats {
	return quictransport.Stats{BytesReceived: a.BytesReceived + b.BytesReceived, PacketsLost: a.PacketsLost + b.PacketsLost}
}

// total needs mu.
func (t *traffic) total() quictransport.Stats {
	sum := t.closed
	for conn := range t.open {
		sum = add(sum, conn.Stats())
	}
	return sum
}

func (t *traffic) received() int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	return int64(t.total().BytesReceived)
}

// lossy reports whether packets that this end sent have lately been lost. Losses
// under congestion are no reason to send more, so those do not count.
func (t *traffic) lossy(congested bool) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	lost := t.total().PacketsLost
	if lost > t.lost && !congested {
		t.lossyUntil = time.Now().Add(lossMemory)
	}
	t.lost = lost
	return time.Now().Before(t.lossyUntil)
}
