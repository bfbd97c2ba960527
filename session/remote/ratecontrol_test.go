package remote

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

const ms = time.Millisecond

// model is one bottleneck, stepped a millisecond at a time with no goroutines, so
// every run gives the same figures. The sender always has more to send.
type model struct {
	roundTrip, jitter, buffer time.Duration
	rate                      float64
	// rival, if not zero, is the window of a sender that backs off only when the
	// buffer overflows.
	rival float64
	// stall is the most that a busy processor adds to every other probe.
	stall time.Duration

	control        rateControl
	random         *rand.Rand
	now            time.Duration
	ours, theirs   float64 // bytes in the queue
	sent, received float64
	lastArrival    time.Duration
	travelling     []Echo
}

func (m *model) queue() time.Duration {
	return time.Duration((m.ours + m.theirs) / m.rate * float64(time.Second))
}

func (m *model) probe() {
	delay := m.roundTrip/2 + m.queue() + time.Duration((2*m.random.Float64()-1)*float64(m.jitter))
	if m.sent > 0 { // behind a dense flow, every packet meets the worst delay
		delay = m.roundTrip/2 + m.queue() + m.jitter - time.Duration(0.3*m.random.Float64()*float64(m.jitter))
	}
	if m.random.IntN(2) == 0 {
		delay += time.Duration(m.random.Float64() * float64(m.stall))
	}
	m.lastArrival = max(m.lastArrival, m.now+delay)
	const clockOffset = 3 * time.Hour
	m.travelling = append(m.travelling, Echo{
		Probe: Probe{Sent: m.now, Bytes: int64(m.sent)}, Arrived: m.lastArrival + clockOffset, Received: int64(m.received + m.ours),
	})
}

func (m *model) step(sending bool) {
	m.now += ms
	flight := (m.roundTrip + m.queue()).Seconds()
	if sending {
		m.sent += m.control.rate / 1000
		// The carrier's own window keeps it from overflowing the buffer much, and gets
		// it no more than an even share beside a rival.
		room := m.rate*m.buffer.Seconds() - m.ours - m.theirs
		if m.rival > 0 {
			room = min(room, m.rate/2000)
		}
		m.ours += max(0, min(m.control.rate/1000, room))
	}
	if m.rival > 0 {
		m.theirs += m.rival / flight / 1000
		if m.rival += 10 * packetPayload / flight / 1000; m.queue() > m.buffer {
			m.rival, m.theirs = 0.7*m.rival, 0.7*m.theirs
		}
	}
	if queued := m.ours + m.theirs; queued > 0 {
		part := min(1, m.rate/1000/queued)
		m.received += m.ours * part
		m.ours, m.theirs = m.ours*(1-part), m.theirs*(1-part)
	}
	if sending && m.now%probeInterval == 0 || !sending && m.now%(25*ms) == 0 {
		m.probe()
	}
	for len(m.travelling) > 0 && m.travelling[0].Arrived-3*time.Hour+m.roundTrip/2 <= m.now {
		m.control.observe(m.travelling[0], m.now, sending)
		m.travelling = m.travelling[1:]
	}
}

// run sends for a while, and returns our share of the line and the queue's 99th
// percentile.
func (m *model) run(length time.Duration) (share float64, queue time.Duration) {
	if m.random == nil {
		m.random = rand.New(rand.NewPCG(1, 2))
		for m.now < time.Second {
			m.step(false)
		}
	}
	before := m.received
	var queues []time.Duration
	for range length / ms {
		m.step(true)
		queues = append(queues, m.queue())
	}
	slices.Sort(queues)
	return (m.received - before) / m.rate / length.Seconds(), queues[len(queues)*99/100]
}

func homeLine() *model { return &model{roundTrip: 40 * ms, buffer: 100 * ms, rate: 2.5e6} }

func TestPacerFillsTheLineAndKeepsItsQueueShort(t *testing.T) {
	for name, c := range map[string]struct {
		line   *model
		change func(*model)
		queue  time.Duration
	}{
		"home":              {homeLine(), nil, 6 * ms},
		"fast":              {&model{roundTrip: 10 * ms, buffer: 100 * ms, rate: 25e6}, nil, 6 * ms},
		"slow":              {&model{roundTrip: 150 * ms, buffer: time.Second, rate: 625e3}, nil, 12 * ms},
		"very slow":         {&model{roundTrip: 600 * ms, buffer: 2 * time.Second, rate: 60e3}, nil, 60 * ms},
		"jittery":           {&model{roundTrip: 40 * ms, jitter: 10 * ms, buffer: 100 * ms, rate: 2.5e6}, nil, 15 * ms},
		"a busy processor":  {&model{roundTrip: 40 * ms, stall: 15 * ms, buffer: 100 * ms, rate: 2.5e6}, nil, 60 * ms},
		"it gets busy":      {homeLine(), func(m *model) { m.stall = 15 * ms }, 40 * ms},
		"the rate halves":   {homeLine(), func(m *model) { m.rate /= 2 }, 7 * ms},
		"the rate grows":    {homeLine(), func(m *model) { m.rate *= 4 }, 6 * ms},
		"the path grows":    {homeLine(), func(m *model) { m.roundTrip += 20 * ms }, 12 * ms},
		"it grows a little": {homeLine(), func(m *model) { m.roundTrip += 8 * ms }, 8 * ms},
		"it grows a lot":    {homeLine(), func(m *model) { m.roundTrip += 100 * ms; m.run(20 * time.Second) }, 10 * ms},
		"the path shrinks":  {homeLine(), func(m *model) { m.roundTrip -= 20 * ms }, 6 * ms},
	} {
		settle := 2*time.Second + 20*c.line.roundTrip
		if c.line.run(settle); c.change != nil {
			c.change(c.line)
			c.line.run(settle)
		}
		// Long enough to forget the least delay several times, which must not let the
		// queue creep up.
		share, queue := c.line.run(2 * time.Minute)
		t.Logf("%s: %.2f of the line, with a queue of %v", name, share, queue)
		if share < 0.9 || queue > c.queue {
			t.Errorf("%s: want 0.9 of the line, and a queue of at most %v", name, c.queue)
		}
	}
}

func TestPacerStartsAsFastAsSlowStart(t *testing.T) {
	m := &model{roundTrip: 40 * ms, buffer: 100 * ms, rate: 50e6}
	m.run(12 * m.roundTrip)
	if share, _ := m.run(time.Second); share < 0.9 {
		t.Errorf("%.2f of the line after twelve round trips", share)
	}
}

func TestPacerLeavesAVeryFastLineAlone(t *testing.T) {
	for _, m := range []*model{{roundTrip: 10 * ms, buffer: 100 * ms, rate: 125e6}, {buffer: ms, rate: 10e6}} {
		if m.run(time.Second); m.control.rate != 0 {
			t.Errorf("a line of %v and %g is paced at %g", m.roundTrip, m.rate, m.control.rate)
		}
	}
}

func TestPacerDoesNotStarveBesideAnotherSender(t *testing.T) {
	for _, first := range []time.Duration{ms, 5 * time.Second} {
		for _, length := range []time.Duration{8 * time.Second, time.Minute} {
			m := homeLine()
			m.run(first)
			m.rival = 100e3
			beside, _ := m.run(length)
			m.rival = 0
			m.run(4 * time.Second)
			share, queue := m.run(5 * time.Second)
			t.Logf("%.2f of the line beside it; then %.2f, with a queue of %v", beside, share, queue)
			if beside < 0.2 || share < 0.9 || queue > 12*ms {
				t.Error("want 0.2, then 0.9 and at most 12 ms")
			}
		}
	}
}

func TestPacerKeepsABoundedHistoryWhateverIsEchoed(t *testing.T) {
	p := NewPacer(func(Probe) {})
	for range 2000 {
		p.Observe(Echo{})
	}
	if n := len(p.control.recent); n > maxSamples+1 {
		t.Errorf("%d samples are kept", n)
	}
}

func TestPacerSoonFindsALineThatGrewDuringAPause(t *testing.T) {
	m := homeLine()
	m.rate /= 2
	m.run(3 * time.Second)
	for range 200 {
		m.step(false)
	}
	m.rate *= 2
	if share, _ := m.run(time.Second); share < 0.9 {
		t.Errorf("%.2f of the line in its first second", share)
	}
}
