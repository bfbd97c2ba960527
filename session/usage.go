package session

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/agentteam/agentteam/quictransport"
)

// usage knows whether anyone would notice a dead path just now.
type usage struct {
	// began wakes the heartbeat when use follows idleness.
	began chan struct{}

	mu       sync.Mutex
	requests int
	last     time.Time
	links    map[quictransport.Conn]bool
}

func (u *usage) inUse() bool {
	return u.requests > 0 || len(u.links) > 0 || time.Since(u.last) < lingering
}

func (u *usage) change(apply func()) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if !u.inUse() {
		select {
		case u.began <- struct{}{}:
		default:
		}
	}
	apply()
	u.last = time.Now()
}

func (u *usage) state() (inUse, running bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.inUse(), u.requests > 0
}

func (u *usage) conns() []quictransport.Conn {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.Collect(maps.Keys(u.links))
}
