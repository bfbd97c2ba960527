package dispatcher

import (
	"context"
	"sync"
)

// running counts the turns that a daemon which stops would cut.
type running struct {
	mu    sync.Mutex
	turns int
	// drained is made when draining begins, and closed when no turn is left.
	drained chan struct{}
}

// enter reports whether a turn may begin.
func (r *running) enter() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.drained == nil {
		r.turns++
	}
	return r.drained == nil
}

func (r *running) leave() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.turns--; r.turns == 0 && r.drained != nil {
		close(r.drained)
	}
}

// Turns is the number under way, for all servers.
func (d *Dispatcher) Turns() int {
	d.running.mu.Lock()
	defer d.running.mu.Unlock()
	return d.running.turns
}

// Drain lets no more turns begin, and waits for those under way or for ctx. Messages
// that wait stay in their inboxes for the next daemon.
func (d *Dispatcher) Drain(ctx context.Context) {
	r := &d.running
	r.mu.Lock()
	if r.drained == nil {
		if r.drained = make(chan struct{}); r.turns == 0 {
			close(r.drained)
		}
	}
	r.mu.Unlock()
	select {
	case <-r.drained:
	case <-ctx.Done():
	}
}
