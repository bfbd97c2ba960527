package elastic

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agentteam/agentteam/session/remote"
)

// lease says that a person was lately active on one generation. It knows neither who
// nor what they asked for.
type lease struct {
	peer     *peer
	expires  time.Time
	cooldown cooldown
}

// WarmController keeps links ready while a person is active.
//
// It only prepares connections. No request waits for it: the first of a burst would
// lose a round trip to gain nothing, so it goes by its own policy while the link is
// dialled for the next. And no request fails because of it: a warm link that does
// not come is a metric, and the Session Link does the work.
type WarmController struct {
	policy   Policy
	profile  string
	pool     *Pool
	metrics  *Recorder
	disabled atomic.Bool

	mu     sync.Mutex
	leases map[Key]*lease
}

func newWarmController(pool *Pool, profile string) *WarmController {
	w := &WarmController{policy: pool.policy, profile: profile, pool: pool, metrics: pool.metrics, leases: map[Key]*lease{}}
	pool.warmClosed = w.closed
	return w
}

// onRequest looks at who is asking and never at what for: a person who deletes a
// file is as active as one who reads it.
func (w *WarmController) onRequest(ctx context.Context, p *peer) {
	origin, cause := remote.OriginOf(ctx)
	if origin != remote.OriginUserInteractive {
		w.metrics.warm(eventSkippedBackground, origin, "")
		return
	}
	if why := w.ineligible(p); why != "" {
		w.metrics.warm(eventSkippedIneligible, origin, why)
		return
	}
	w.metrics.warm(eventEligible, origin, "")
	w.mu.Lock()
	// Checked under the lock, so that forget cannot have run before this insert.
	if p.current.Err() == nil {
		if w.leases[p.key] == nil {
			w.leases[p.key] = &lease{peer: p}
		}
		w.leases[p.key].expires = time.Now().Add(w.policy.ActiveTTL)
	}
	w.mu.Unlock()
	w.metrics.warm(eventLeaseRefreshed, origin, string(cause))
	w.metrics.warm(w.reconcile(p), origin, "")
}

func (w *WarmController) ineligible(p *peer) string {
	switch {
	case w.disabled.Load():
		return whyDisabled
	case !p.capable:
		return whyNoCapability
	case len(p.warm) == 0:
		return whyNoEndpoints
	case p.current.Err() != nil:
		return whyReplaced
	}
	return ""
}

// reconcile moves one peer a step toward its floor, and says what it found.
func (w *WarmController) reconcile(p *peer) warmEvent {
	w.mu.Lock()
	l := w.leases[p.key]
	active := l != nil && time.Now().Before(l.expires)
	cooling := active && l.cooldown.active()
	w.mu.Unlock()
	switch {
	case w.disabled.Load():
		w.drain(p, whyDisabled)
		return eventSkippedIneligible
	case !active:
		w.drain(p, whyLeaseExpired)
		return eventSkippedIneligible
	case cooling:
		return eventCooldown
	}
	link, event := w.pool.addWarm(p, w.profile)
	if link != nil {
		w.pool.sendOpen(link)
	}
	return event
}

// topUp is reconcile for those who only noticed a change, and are no request.
func (w *WarmController) topUp(p *peer) {
	if event := w.reconcile(p); event == eventGrantCreated {
		w.metrics.warm(event, remote.OriginSystemInternal, "")
	}
}

func (w *WarmController) drain(p *peer, why string) {
	w.pool.eachOf(p, func(l *link) {
		if l.isWarm() {
			w.pool.drain(l, why)
		}
	})
}

// sweep reconciles every lease, and drops those that hold nothing worth keeping.
func (w *WarmController) sweep() {
	w.mu.Lock()
	peers := make([]*peer, 0, len(w.leases))
	for key, l := range w.leases {
		peers = append(peers, l.peer)
		// An ended lease stays one sweep longer than any reconcile that saw it active.
		if time.Since(l.expires) > sweepInterval && !l.cooldown.active() {
			delete(w.leases, key)
		}
	}
	w.mu.Unlock()
	for _, p := range peers {
		w.topUp(p)
	}
}

func (w *WarmController) forget(p *peer) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.leases, p.key)
}

func (w *WarmController) activeLeases() (n int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, l := range w.leases {
		if time.Now().Before(l.expires) {
			n++
		}
	}
	return n
}

func (w *WarmController) closed(p *peer, why string, failed bool) {
	w.mu.Lock()
	if l := w.leases[p.key]; l != nil && failed {
		l.cooldown.fail(w.policy)
	} else if l != nil {
		l.cooldown.failures = 0
	}
	w.mu.Unlock()
	event := eventClosed
	if failed {
		event = eventCooldown
	} else if why == whyLeaseExpired || why == whyDisabled {
		event = eventDrained
	}
	w.metrics.warm(event, remote.OriginSystemInternal, why)
}
