package session

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	busyBeat = 500 * time.Millisecond
	idleBeat = 10 * time.Second
	// A train of probes follows the first beat, and each one of a link in use. It
	// shows the line's jitter, and its losses: QUIC counts a packet as lost only if
	// a later one arrives.
	firstTrain = 24
	busyTrain  = 3
	trainGap   = 25 * time.Millisecond
	// lingering is how long a link counts as in use after its last request.
	lingering = 5 * time.Second
	// A beat is large enough to draw a stateless reset from a restarted server. Under
	// a request it fills a packet, to find a path that has begun to drop those.
	smallBeat = 32
	largeBeat = 1500

	maxRoundTrip = 10 * time.Second
	// jitterLimit is the rise in delay at which slow start first gives up.
	jitterLimit = 4 * time.Millisecond
)

var errDeadPath = errors.New("the server stopped answering")

// patience is how long a beat may go unanswered while nothing at all arrives. It
// covers several retransmissions, so a lossy line is not taken for a dead one.
func patience(roundTrip time.Duration) time.Duration {
	return 1300*time.Millisecond + 5*roundTrip
}

// stuckLimit is how long a beat may go unanswered although other bytes arrive. On
// TCP it may merely be queued behind a body.
func stuckLimit(roundTrip time.Duration) time.Duration { return 4 * patience(roundTrip) }

// silenceLimit is how long the server waits for a beat before it gives up. It is
// longer than the daemon's own limits, since only the daemon can mend anything.
func silenceLimit(roundTrip time.Duration) time.Duration {
	return idleBeat + stuckLimit(roundTrip)
}

// pulse is what the echoes have shown.
type pulse struct {
	mu       sync.Mutex
	smoothed time.Duration
	measured bool
	waiting  time.Time // since the oldest beat without an answer; zero if none
}

func (p *pulse) sent() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.waiting.IsZero() {
		p.waiting = time.Now()
	}
}

func (p *pulse) answered(roundTrip time.Duration) (first bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	roundTrip = min(max(roundTrip, 0), maxRoundTrip)
	if first = !p.measured; first {
		p.smoothed, p.measured = roundTrip, true
	}
	p.smoothed += (roundTrip - p.smoothed) / 8
	p.waiting = time.Time{}
	return first
}

func (p *pulse) roundTrip() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.smoothed
}

func (p *pulse) unanswered() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.waiting.IsZero() {
		return 0
	}
	return time.Since(p.waiting)
}

// beat sends heartbeats until the link ends, the daemon stops or the path is dead.
func (g *Generation) beat(daemon context.Context) error {
	c := g.client
	timer := time.NewTimer(0)
	defer timer.Stop()
	var lastBeat, lastProbe, lastBytes time.Time
	var received uint64
	var told Line
	clock := newSleepWatch()
	for train := firstTrain; ; {
		select {
		case <-daemon.Done():
			return context.Cause(daemon)
		case <-g.ctx.Done():
			return nil
		case <-c.use.began:
		case <-timer.C:
		}
		if now := g.conn.Stats().BytesReceived; now != received {
			received, lastBytes = now, time.Now()
		}
		roundTrip, unanswered := g.RTT(), g.pulse.unanswered()
		if min(unanswered, time.Since(lastBytes)) > patience(roundTrip) || unanswered > stuckLimit(roundTrip) {
			return errDeadPath
		}

		inUse, running := c.use.state()
		// The first train costs a server more than the handshake, so in a crowd it waits for a request.
		probing := inUse || c.spread.Load() == 0
		interval, padding := idleBeat, smallBeat
		if inUse || unanswered > 0 {
			interval = busyBeat
		}
		if running {
			padding = largeBeat
		}
		line := Line{RoundTrip: roundTrip, Lossy: c.traffic.lossy(c.pacer.Congested()), Jittery: c.pacer.Jitter() > jitterLimit}
		news := line.Lossy != told.Lossy || line.Jittery != told.Jittery || (roundTrip-told.RoundTrip).Abs() > told.RoundTrip/8+time.Millisecond
		if clock.slept() || time.Since(lastBeat) >= interval || news {
			g.pulse.sent()
			told = line
			if err := g.out.control.send(kindBeat, beat{Probe: c.pacer.Probe(), Line: line, Padding: make([]byte, padding)}); err != nil {
				return err
			}
			if lastBeat, lastProbe = time.Now(), time.Now(); inUse {
				train = max(train, busyTrain)
			}
		} else if probing && train > 0 && time.Since(lastProbe) >= trainGap {
			_ = g.out.control.send(kindProbe, c.pacer.Probe())
			lastProbe = time.Now()
			train--
		}

		look := time.Second // for a sleep that has ended
		if probing && train > 0 {
			look = trainGap
		} else if inUse || g.pulse.unanswered() > 0 {
			look = 100 * time.Millisecond
		}
		timer.Reset(min(look, interval-time.Since(lastBeat)))
	}
}

// sleepWatch notices that the host was suspended: the wall clock goes on through
// that, and the one that runs timers may not.
type sleepWatch struct{ last time.Time }

func newSleepWatch() *sleepWatch { return &sleepWatch{time.Now()} }

// slept must be called at least once a second.
func (w *sleepWatch) slept() bool {
	last := w.last
	w.last = time.Now()
	return w.last.Round(0).Sub(last.Round(0)) > 3*time.Second
}
