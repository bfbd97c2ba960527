package session

import (
	"sync"
	"time"
)

// usage knows whether anyone would notice a dead path just now.
type usage struct {
	// began wakes the heartbeat when use follows idleness.
	began chan struct{}

	mu       sync.Mutex
	requests int
	last     time.Time
	links    int
}

func (u *usage) inUse() bool {
	return u.requests > 0 || u.links > 0 || time.Since(u.last) < lingering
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
