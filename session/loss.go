package session

import (
	"sync"
	"time"

	"github.com/agentteam/agentteam/quictransport"
)

// lossMemory is how long a line counts as lossy after a loss.
const lossMemory = 3 * time.Minute

// lossWatch remembers whether connections have lately lost packets that they sent.
type lossWatch struct {
	mu    sync.Mutex
	lost  map[quictransport.Conn]uint64
	until time.Time
}

// observe must be given every connection that is still of interest. Losses under
// congestion are no reason to send more, so they do not count.
func (w *lossWatch) observe(congested bool, conns ...quictransport.Conn) {
	w.mu.Lock()
	defer w.mu.Unlock()
	lost := make(map[quictransport.Conn]uint64, len(conns))
	for _, conn := range conns {
		if lost[conn] = conn.Stats().PacketsLost; lost[conn] > w.lost[conn] && !congested {
			w.until = time.Now().Add(lossMemory)
		}
	}
	w.lost = lost
}

func (w *lossWatch) recent() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return time.Now().Before(w.until)
}
