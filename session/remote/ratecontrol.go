package remote

import (
	"slices"
	"time"
)

const (
	// fastLine, in bytes a second, is where a queue empties faster than a sleep
	// can be timed, and the delay that we measure is the processor's.
	fastLine = 60e6
	slowLine = 16e3
	// standingQueue, plus one write, is the aim: enough that the line never idles.
	standingQueue = time.Millisecond
	// competeFor is how long pacing is off beside a sender who does not yield.
	competeFor = 2500 * time.Millisecond
	// pathShift is the most added delay that is put down to a longer path.
	pathShift = 15 * time.Millisecond
	longQueue = 40 * time.Millisecond
	// afterPause, in feedback delays, makes trying start bolder when the estimate is old.
	afterPause = 3
	// maxSamples is a bound that does not rest on the other end's clock.
	maxSamples = 256
)

// stance is what the controller believes about the queue that it sees.
type stance int

const (
	yielding  stance = iota // it is ours: send at the delivery rate, less what drains it
	doubting                // it will not drain: halve the rate to find out whose it is
	competing               // it is someone else's: leave it to the carriers' congestion control
)

type sample struct {
	Echo
	queue time.Duration
}

// rateControl turns echoes into a sending rate. While a queue stands, the line
// delivers at its capacity, which the spacing of the echoes gives directly.
type rateControl struct {
	// rate is in bytes a second, and zero for no limit.
	rate float64
	// capacity is zero until a queue has been seen.
	capacity  float64
	delivered float64 // the highest rate seen while capacity was unknown
	roundTrip time.Duration
	gauge     queueGauge
	recent    []sample
	// congestedUntil leaves time for the losses that a long queue caused to show.
	congestedUntil time.Duration

	stance stance
	since  time.Duration // when the stance began, or last made progress
	mark   time.Duration // the queue at that time
	before float64       // capacity when the queue last was as it should be
	calm   time.Duration // when the queue was last seen
}

func (c *rateControl) lineRate() float64 {
	if c.capacity > 0 {
		return c.capacity
	}
	// A first guess: what a new connection could send in its first round trips.
	if c.roundTrip == 0 {
		return 1e6
	}
	return max(c.delivered, 64<<10/c.roundTrip.Seconds())
}

// observe takes one echo. held says that writers have been waiting for us.
func (c *rateControl) observe(echo Echo, now time.Duration, held bool) {
	if trip := max(now-echo.Probe.Sent, time.Microsecond); c.roundTrip == 0 || trip < c.roundTrip {
		c.roundTrip = trip
	}
	queue, ok := c.gauge.measure(echo, now)
	if !ok {
		return
	}
	feedback := c.roundTrip + 2*probeInterval
	if queue > longQueue {
		c.congestedUntil = now + time.Second + 4*feedback
	}
	c.recent = append(slices.DeleteFunc(c.recent[max(0, len(c.recent)-maxSamples):], func(s sample) bool {
		return echo.Arrived-s.Arrived > 2*feedback+4*probeInterval
	}), sample{echo, queue})
	if c.delivered = max(c.delivered, deliveryRate(c.recent[max(0, len(c.recent)-4):])); c.roundTrip < time.Millisecond || c.delivered > fastLine {
		c.capacity, c.rate = 0, 0
		return
	}
	if c.capacity == 0 {
		// Until the line first queues, keep pace with the carriers' own slow start.
		c.rate = max(c.lineRate(), 2*c.delivered)
	}
	if echo.Probe.Bytes == c.recent[0].Probe.Bytes {
		c.since, c.calm = now, now-afterPause*feedback // nothing flows, so nothing is learned
		return
	}

	rate := c.lineRate()
	aim := min(pathShift, standingQueue+time.Duration(float64(quantumAt(rate))/rate*float64(time.Second)))
	c.estimate(queue, aim, now, feedback, held)
	if c.capacity == 0 {
		c.since, c.mark = now, queue
		return
	}
	c.judge(queue, aim, now, feedback)
	switch c.stance {
	case yielding:
		c.rate = c.capacity * max(0.5, 1+float64(aim-queue)/float64(2*feedback))
		if now%(30*feedback+time.Second) < feedback {
			c.rate *= 0.85 // an empty queue now and then keeps the gauge's zero true
		}
	case doubting:
		c.rate = c.capacity / 2
	case competing:
		// Enough to leave the limit to the carriers, and no more: the excess piles up.
		c.rate = max(c.before, 2*c.capacity)
	}
}

// estimate follows the capacity: down and up by measuring while a queue stands,
// and up by trying, ever more boldly, while none does.
func (c *rateControl) estimate(queue, aim, now, feedback time.Duration, held bool) {
	start := len(c.recent)
	for start > 0 && c.recent[start-1].queue > aim/4 {
		start--
	}
	standing := deliveryRate(c.recent[start:])
	// Jitter blurs the times of arrival and hides a young queue, so it calls for more
	// time before the rate goes up.
	patience := feedback + 5*c.gauge.jitter
	sure := standing > 0 && c.recent[len(c.recent)-1].Arrived-c.recent[start].Arrived > patience/2
	if queue > aim/2 {
		c.calm = now
	} else if !held {
		c.calm = now - afterPause*feedback
	}
	switch {
	case c.stance == doubting:
	case standing > 0 && queue > aim && (c.capacity == 0 || standing < c.capacity), sure && c.capacity > 0 && standing > c.capacity:
		c.capacity = max(standing, slowLine)
	case held:
		calm := float64(now-c.calm) / float64(patience)
		c.capacity *= 1 + min(0.5, 0.01*calm*calm)*float64(probeInterval)/float64(patience)
	}
}

// judge finds out whether a queue that stays is ours. Yielding to one that is not
// would go on until nothing was left.
func (c *rateControl) judge(queue, aim, now, feedback time.Duration) {
	enter := func(s stance) { c.stance, c.since, c.mark = s, now, queue }
	elapsed := now - c.since
	switch {
	case c.stance == competing:
		if elapsed > competeFor {
			c.before = c.capacity
			enter(doubting)
		}
	case queue <= aim:
		if c.stance == yielding {
			c.before = c.capacity
		}
		enter(yielding)
	case c.stance == yielding:
		if elapsed > 6*feedback && (queue > 2*aim || c.capacity < 0.9*c.before) {
			enter(doubting)
		}
	case elapsed < 3*feedback:
	case elapsed < 2*competeFor && c.backlogged(feedback):
	case queue < pathShift && c.mark < pathShift:
		c.gauge.raise(queue)
		c.capacity = max(c.capacity, c.before)
		enter(yielding)
	default:
		enter(competing)
	}
}

// backlogged reports that more is arriving than we now send, so a queue of ours is
// still draining somewhere.
func (c *rateControl) backlogged(feedback time.Duration) bool {
	last := c.recent[len(c.recent)-1]
	first := c.recent[slices.IndexFunc(c.recent, func(s sample) bool { return last.Arrived-s.Arrived <= 2*feedback })]
	return float64(last.Received-first.Received) >= (1.4*c.rate+2*slowLine)*(last.Arrived-first.Arrived).Seconds()
}

// deliveryRate is zero if the samples span too little time to tell.
func deliveryRate(samples []sample) float64 {
	if len(samples) < 3 {
		return 0
	}
	first, last := samples[0], samples[len(samples)-1]
	span := last.Arrived - first.Arrived
	if span < 2*probeInterval {
		return 0
	}
	// What was written is the exact measure, unless it was dropped or is held up in
	// the buffers of another connection.
	return float64(min(last.Probe.Bytes-first.Probe.Bytes, last.Received-first.Received)) / span.Seconds()
}
