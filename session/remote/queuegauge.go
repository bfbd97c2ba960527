package remote

import (
	"slices"
	"time"
)

const (
	// floorPeriod is how long the delay must stay high before that is the new least.
	// Forgetting lets the gauge follow a much longer path.
	floorPeriod = 10 * time.Second
	maxJitter   = 30 * time.Millisecond
)

// queueGauge reads the queue on the way out from the one-way delay of probes, so
// traffic on the way back does not disturb it. The delay includes the offset
// between two clocks, which taking the least delay away removes.
type queueGauge struct {
	started    bool
	last       Echo
	delays     [3]time.Duration
	floor      time.Duration // the delay with no queue
	least      time.Duration // the least delay since floorSince
	floorSince time.Duration
	// rises are how much the delay grew from one probe to the next while nothing
	// else was sent. They show jitter, but not a queue, which only drains then.
	rises  []time.Duration
	jitter time.Duration
}

func (e Echo) delay() time.Duration { return e.Arrived - e.Probe.Sent }

// measure returns the queue, or false if this echo says nothing about it.
func (g *queueGauge) measure(echo Echo, now time.Duration) (time.Duration, bool) {
	last, delay := g.last, echo.delay()
	g.last = echo
	if !g.started {
		g.started, g.floor, g.least, g.floorSince = true, delay, delay, now
		g.delays = [3]time.Duration{delay, delay, delay}
		return 0, true
	}
	g.floor, g.least = min(g.floor, delay), min(g.least, delay)
	if now-g.floorSince > floorPeriod {
		// The margin is the queue that we keep on purpose, which must not creep in.
		g.floor, g.least, g.floorSince = max(g.floor, g.least-g.jitter-2*standingQueue), delay, now
	}

	apart := echo.Probe.Sent - last.Probe.Sent
	if echo.Probe.Bytes == last.Probe.Bytes && apart > 2*probeInterval && apart < 5*probeInterval {
		g.learnJitter(delay - last.delay())
	}
	if echo.Arrived-last.Arrived < min(apart, probeInterval)/20 {
		return 0, false // it was held up behind a probe that was lost and sent again
	}
	// On a busy processor many probes are late. Only a queue delays them all.
	g.delays = [3]time.Duration{delay, g.delays[0], g.delays[1]}
	return max(0, slices.Min(g.delays[:])-g.floor-g.jitter), true
}

// learnJitter sets aside the whole spread of the delay: packets sent close
// together cannot pass each other, so all of them meet the worst of it.
func (g *queueGauge) learnJitter(rise time.Duration) {
	const kept = 48
	g.rises = append(g.rises[max(0, len(g.rises)-kept+1):], max(rise, 0))
	if len(g.rises) >= kept/4 {
		sorted := slices.Sorted(slices.Values(g.rises))
		g.jitter = min(maxJitter, 3*sorted[len(sorted)*4/5])
	}
}

// raise declares that so much of the delay is no queue.
func (g *queueGauge) raise(by time.Duration) { g.floor += by }
