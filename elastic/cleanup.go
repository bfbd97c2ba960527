package elastic

import (
	"context"
	"time"

	"github.com/agentteam/agentteam/elastic/grant"
)

const sweepInterval = 250 * time.Millisecond

// Cleanup brings all state back to nothing. One loop serves the whole node, so an
// idle machine costs no timer, and every routine may be called any number of times.
//
// All that it clears is in this node's memory and belongs to one Session Generation.
// No other node is asked or told, and a newer generation of the same machine is
// never touched.
type Cleanup struct {
	pool *Pool
	warm *WarmController
}

func (c Cleanup) run(ctx context.Context) {
	tick := time.NewTicker(sweepInterval)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			c.shutDown()
			return
		case <-tick.C:
			c.sweep()
		}
	}
}

func (c Cleanup) sweep() {
	c.pool.each(func(l *link) {
		switch age := time.Since(l.created); {
		case l.pending() && age >= l.spec.DialTimeout:
			c.pool.remove(l, string(grant.ConnectTimeout))
		case l.phase == phaseIdle && time.Since(l.idleSince) >= l.spec.IdleTimeout:
			c.pool.remove(l, whyIdle)
		case age >= l.spec.MaxAge:
			// Age is housekeeping, and no reason to cut a download: a busy link
			// finishes its assignment and takes no other.
			c.pool.drain(l, whyMaxAge)
		}
	})
	c.warm.sweep()
	c.pool.authority.Forget()
}

// retire is for a generation that takes no more work. Its grants, lease and idle
// links go at once, and its assignments may finish.
func (c Cleanup) retire(p *peer, why string) {
	c.warm.forget(p)
	c.pool.eachOf(p, func(l *link) { c.pool.drain(l, why) })
}

// end is for a generation whose Session Link is gone. Its assignments could no
// longer be cancelled, and their path is most likely dead, so they are cut.
func (c Cleanup) end(p *peer) {
	c.warm.forget(p)
	c.pool.eachOf(p, func(l *link) { c.pool.remove(l, whySessionEnded) })
}

func (c Cleanup) shutDown() {
	c.pool.mu.Lock()
	c.pool.shut = true
	c.pool.unlock()
	c.pool.each(func(l *link) { c.pool.remove(l, whyShutdown) })
	c.pool.closing.Wait()
}
