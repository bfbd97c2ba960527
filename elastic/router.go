package elastic

import (
	"context"
	"errors"
	"time"

	"github.com/agentteam/agentteam/elastic/grant"
	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/session"
	"github.com/agentteam/agentteam/session/remote"
)

// LinkKind says how a request got its link.
type LinkKind string

// A Demand link was dialled for this request, and a Reused one for an earlier one.
const (
	Warm    LinkKind = "warm"
	Demand  LinkKind = "demand"
	Reused  LinkKind = "reused"
	Session LinkKind = "session"
)

// Route is how a request reached its machine. Link is empty if it did not.
type Route struct {
	Link    LinkKind
	Carrier quictransport.Carrier
	// Assign runs from the request's arrival until the daemon had accepted it.
	Assign time.Duration
}

// machine is a Session Link with its place in the pool.
type machine struct {
	*peer
	session *session.Link
}

// path is a link that is held for one assignment.
type path struct {
	machine machine
	kind    LinkKind
	streams *remote.Streams
	link    *link // nil on the Session Link
}

func (p *path) carrier() quictransport.Carrier { return p.streams.Conn().Carrier() }

// patience is how long a healthy link can take over an answer that needs no work.
func (p *path) patience() time.Duration { return time.Second + 4*p.machine.session.RTT() }

// Router picks links by each endpoint's policy, which nothing else can override:
// a warm link that happens to exist moves no request that would not take it.
type Router struct {
	pool    *Pool
	warm    *WarmController
	metrics *Recorder
}

// unavailable is why no request link could be had.
type unavailable string

func (u unavailable) Error() string { return string(u) }

// route holds a path for one request. A retry keeps off request links where it may,
// since the last one has just failed. The error is errRetired if the request should
// go to the machine's next Session Link.
func (r *Router) route(ctx context.Context, m machine, d *remote.Descriptor, bulk, retry bool, deadline time.Time) (*path, error) {
	if !m.session.Hold() {
		return nil, errRetired
	}
	var via *path
	var err error
	switch {
	case d.Policy == remote.ElasticRequired:
		if !d.Mutates() {
			via = r.idle(m, d, true)
		}
		if via == nil {
			via, err = r.dial(ctx, m, d, r.pool.policy.MaxLinks, deadline)
		}
	case retry || d.Policy == remote.SessionPreferred:
	case d.Policy == remote.ElasticDemand:
		via, err = r.dial(ctx, m, d, r.pool.policy.MaxLinks, deadline)
	default:
		if via = r.idle(m, d, true); via == nil && bulk {
			via, err = r.dial(ctx, m, d, r.pool.policy.maxBulk(), deadline)
		}
	}

	// Nothing has been sent yet, so even a mutation can still change its link.
	if why, ok := errors.AsType[unavailable](err); ok {
		switch {
		case m.current.Err() != nil:
			err = errRetired
		case d.Policy == remote.ElasticRequired:
			err = remote.Errorf(remote.CodeElasticUnavailable, "This request needs a link of its own, and the machine could not open one (%s). Try again.", why)
		default:
			r.metrics.fallback(d.ID, string(why))
			err = nil
		}
	}
	if err != nil {
		m.session.Release()
		return nil, err
	}
	if via == nil {
		via = sessionPath(m)
	}
	return via, nil
}

func sessionPath(m machine) *path {
	return &path{machine: m, kind: Session, streams: m.session.Streams()}
}

// lane holds one more link for a striped body, or returns nil. It leaves the warm
// links to people.
func (r *Router) lane(ctx context.Context, m machine, d *remote.Descriptor) *path {
	if !m.session.Hold() {
		return nil
	}
	via := r.idle(m, d, false)
	if via == nil {
		via, _ = r.dial(ctx, m, d, r.pool.policy.maxBulk(), time.Now().Add(d.Timeout))
	}
	if via == nil {
		m.session.Release()
	}
	return via
}

func (r *Router) idle(m machine, d *remote.Descriptor, warmToo bool) *path {
	l := r.pool.takeIdle(m.peer, d.Scope(), warmToo)
	if l == nil {
		return nil
	}
	if !l.isWarm() {
		return &path{m, Reused, l.streams, l}
	}
	return &path{m, Warm, l.streams, l}
}

func (r *Router) dial(ctx context.Context, m machine, d *remote.Descriptor, atMost int, deadline time.Time) (*path, error) {
	if !m.capable {
		return nil, unavailable(whyNoCapability)
	}
	l, err := r.pool.addDemand(m.peer, d.Scope(), atMost)
	if err != nil {
		return nil, unavailable(whyCapacity)
	}
	r.pool.sendOpen(l)
	// Half of the time is kept for the Session Link to step in.
	patience := time.NewTimer(min(time.Until(deadline)/2, l.spec.DialTimeout))
	defer patience.Stop()
	wait := func(ready <-chan struct{}, broken <-chan struct{}) (ok bool) {
		select {
		case <-ready:
			return true
		case <-broken:
		case <-patience.C:
		case <-ctx.Done():
		}
		return false
	}

	wait(l.settled, nil)
	ready, why := r.pool.claim(l)
	// A read may go to a peer that could still be a replay, which cannot decrypt it.
	// A mutation may not: its outcome would be unknown for no reason.
	if ready && ctx.Err() == nil && (!d.Mutates() || wait(l.conn.Confirmed(), l.conn.Context().Done())) {
		return &path{m, Demand, l.streams, l}, nil
	}
	if ready {
		r.pool.release(l, false)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if why == "" {
		why = string(grant.ConnectTimeout)
	}
	return nil, unavailable(why)
}

// release gives a path back. settled says that the daemon's status had arrived.
func (r *Router) release(via *path, settled bool) {
	if via.link != nil {
		r.pool.release(via.link, settled)
	}
	via.machine.session.Release()
}
