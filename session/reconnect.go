package session

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/agentteam/agentteam/quictransport"
)

const (
	// Most outages are a restart or a change of network, so a young one is retried
	// briskly. After that the pauses grow with its age.
	briskFor   = 30 * time.Second
	briskPause = 400 * time.Millisecond
	maxPause   = 2 * time.Minute
	// lastingPause is the least after a failure that only a person can mend.
	lastingPause = 10 * time.Second
	portalPause  = 30 * time.Second
	// steadyAfter is the age at which a link counts as having worked.
	steadyAfter = 20 * time.Second

	firstQUICTry = 2 * time.Second
	lastQUICTry  = 25 * time.Second
	maxQUICBan   = 15 * time.Minute
)

// Run keeps a link to the server until ctx ends. It then says goodbye, and returns
// when everything that the client started has ended.
func (c *Client) Run(ctx context.Context) {
	defer c.tasks.Wait()
	defer c.markDisconnected(errors.New("the daemon has stopped"))
	out := outage{since: time.Now()}
	var quic quicReturn
	for pause := time.Duration(0); ; {
		here, changed := watchHost(ctx)
		select {
		case <-time.After(pause):
		case <-here.Done():
		}
		g, err := c.open(ctx, "", func(hello quictransport.Hello) (*quictransport.Link, error) {
			if out.spread > 0 {
				return c.config.Dialer.DialBusy(here, hello, out.patience())
			}
			return c.config.Dialer.DialSession(here, hello, out.patience())
		})
		if changed() && err != nil && ctx.Err() == nil {
			out.since, out.spread, pause = time.Now(), 0, 0
			continue
		}
		if err == nil {
			began := time.Now()
			g = c.hold(ctx, g, &quic)
			err = context.Cause(g.ctx)
			out.linkEnded(time.Since(began), g.RTT(), err)
		}
		if ctx.Err() != nil {
			return
		}
		c.markDisconnected(err)
		// The same trouble is logged once, however long it lasts.
		if kind := kindOf(err); g != nil {
			c.config.Logger.Warn("link lost", "reason", err.Error())
			out.logged = kind
		} else if kind != out.logged {
			c.config.Logger.Warn("cannot connect; will keep trying", "reason", err.Error())
			out.logged = kind
		}
		spread := time.Duration(c.spread.Load())
		out.joinCrowd(err, spread)
		pause = max(out.pause(err), out.turnInCrowd())
		// The server may have crashed, or only this machine have slept, so one dial goes at once.
		if g != nil && quictransport.Forgotten(g.conn) {
			out.spread = spread
		}
	}
}

// hold waits for the end of a link, and returns the last one. While it is on a
// fallback, it tries QUIC again, making the new link before it breaks the old.
func (c *Client) hold(ctx context.Context, g *Generation, quic *quicReturn) *Generation {
	for wait := firstQUICTry; g.conn.Fallback; wait = min(2*wait, lastQUICTry) {
		select {
		case <-g.ctx.Done():
			return g
		case <-time.After(max(jittered(wait), time.Until(quic.banned))):
		}
		// If the server takes the greeting it may end the old link before we have its
		// answer, so that end cuts the attempt short only after a moment.
		attempt, cancel := context.WithCancel(ctx)
		moment := 200*time.Millisecond + g.RTT()
		unhook := context.AfterFunc(g.ctx, func() { time.AfterFunc(moment, cancel) })
		next, err := c.open(ctx, g.id, func(hello quictransport.Hello) (*quictransport.Link, error) {
			return c.config.Dialer.ReturnToQUIC(attempt, hello)
		})
		unhook()
		cancel()
		if err == nil {
			g = next
			defer func() { quic.ended(time.Since(next.since)) }()
		}
	}
	<-g.ctx.Done()
	return g
}

// quicReturn stops flapping on a network that lets a UDP flow start and then cuts
// it. A single short stay is forgiven.
type quicReturn struct {
	strikes int
	banned  time.Time
}

func (q *quicReturn) ended(stayed time.Duration) {
	if q.strikes++; stayed > time.Minute {
		q.strikes = 0
	}
	if q.strikes > 1 {
		q.banned = time.Now().Add(min(lastQUICTry<<min(q.strikes-2, 10), maxQUICBan))
	}
}

// outage is the time since a link last worked.
type outage struct {
	since     time.Time
	roundTrip time.Duration
	attempts  int
	logged    string
	// spread is set while a crowd of daemons shares the outage.
	spread time.Duration
}

func (o *outage) linkEnded(lived, roundTrip time.Duration, cause error) {
	o.roundTrip, o.spread = roundTrip, 0
	// A link that keeps dying young must not earn a fresh start each time.
	if lived > steadyAfter || errors.Is(cause, quictransport.ErrMoved) || kindOf(cause) == CodeStopping {
		o.since, o.attempts = time.Now(), 0
	} else if lived > time.Second {
		o.since = time.Now()
	}
}

func (o *outage) patience() time.Duration {
	if time.Since(o.since) > briskFor {
		return 10 * time.Second
	}
	return 900*time.Millisecond + 4*o.roundTrip
}

func (o *outage) pause(err error) time.Duration {
	o.attempts++
	age := time.Since(o.since)
	switch {
	case kindOf(err) == string(quictransport.CauseUntrusted), kindOf(err) == string(quictransport.CauseNotAgentTeam):
		// This may be a captive portal, and nothing tells us when the person signs in.
		return jittered(min(max(age/2, lastingPause), portalPause))
	case lasting(err):
		return jittered(min(max(age/2, lastingPause), maxPause))
	case o.attempts == 1:
		return 0
	case age < briskFor:
		return jittered(briskPause)
	}
	return jittered(min(age/8, maxPause))
}

// jittered keeps daemons that lost their server together from returning together.
func jittered(d time.Duration) time.Duration { return d/2 + rand.N(d/2+1) }

func lasting(err error) bool {
	if refusal, ok := errors.AsType[*quictransport.Refusal](err); ok {
		return refusal.Code != CodeStopping && refusal.Code != CodeUnavailable
	}
	failure, ok := errors.AsType[*quictransport.DialError](err)
	return ok && failure.Lasting()
}

// kindOf names a failure without the details that differ each time.
func kindOf(err error) string {
	if refusal, ok := errors.AsType[*quictransport.Refusal](err); ok {
		return refusal.Code
	}
	if failure, ok := errors.AsType[*quictransport.DialError](err); ok {
		return string(failure.Cause)
	}
	return ""
}
