package remote

import (
	"io"
	"sync"
	"time"
)

const (
	probeInterval = 10 * time.Millisecond
	// packetPayload is what one full packet carries. Writes of whole packets waste
	// no headers.
	packetPayload = 1400
	// writeTime is the line time of one write, and so the most that one body can
	// put in a click's way.
	writeTime = 1700 * time.Microsecond
	// catchUp is how much of an oversleep is made good.
	catchUp = 2 * time.Millisecond
)

// Probe is a timestamp that the other end sends straight back as an [Echo]. It
// waits in the same queue as the bodies, whichever links they are on.
type Probe struct {
	_    struct{} `cbor:",toarray"`
	Sent time.Duration
	// Bytes is how much bulk had been sent before it.
	Bytes int64
}

// Echo is a probe and the time of its arrival. The two clocks need not agree.
type Echo struct {
	_       struct{} `cbor:",toarray"`
	Probe   Probe
	Arrived time.Duration
	// Received is all that had arrived by then, headers included.
	Received int64
}

// Pacer holds all of one sender's bulk bodies to the rate that keeps the line's
// queue nearly empty, so that a small answer never waits behind a download. A
// connection of its own would not help that answer: the queue is shared.
type Pacer struct {
	send  func(Probe)
	epoch time.Time

	mu      sync.Mutex
	control rateControl
	bytes   int64
	free    time.Duration // when the line has sent all that was let through
	written time.Duration // the last write
	held    time.Duration // the last write that had to wait
	probing bool
}

// NewPacer returns a pacer that calls send, which must not block, every 10 ms
// while bulk flows.
func NewPacer(send func(Probe)) *Pacer { return &Pacer{send: send, epoch: time.Now()} }

func (p *Pacer) now() time.Duration { return time.Since(p.epoch) }

// Reset forgets the line, because the path is a new one.
func (p *Pacer) Reset() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.control = rateControl{}
}

// Probe stamps a probe for the caller to send.
func (p *Pacer) Probe() Probe {
	p.mu.Lock()
	defer p.mu.Unlock()
	return Probe{Sent: p.now(), Bytes: p.bytes}
}

// Answer returns the echo of the other end's probe.
func (p *Pacer) Answer(probe Probe, received int64) Echo {
	return Echo{Probe: probe, Arrived: p.now(), Received: received}
}

// Age is the time since a probe was stamped.
func (p *Pacer) Age(probe Probe) time.Duration { return p.now() - probe.Sent }

// Observe takes in an echo.
func (p *Pacer) Observe(echo Echo) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.now()
	p.control.observe(echo, now, now-p.held < 2*probeInterval)
}

// Congested reports whether the line has just had a long queue.
func (p *Pacer) Congested() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.now() < p.control.congestedUntil
}

// Jitter is the spread of the delay on the way out.
func (p *Pacer) Jitter() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.control.gauge.jitter
}

// lineRate is the best guess of the line's bytes a second.
func (p *Pacer) lineRate() float64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.control.lineRate()
}

// quantum is the size of one write.
func (p *Pacer) quantum() int { return quantumAt(p.lineRate()) }

func quantumAt(rate float64) int {
	if rate > fastLine {
		return MaxFrame / 2
	}
	return max(1, int(rate*writeTime.Seconds()/packetPayload+0.5)) * packetPayload
}

// wait blocks until n more bytes may be sent. Writers are served in turn.
func (p *Pacer) wait(n int) {
	p.mu.Lock()
	now := p.now()
	var delay time.Duration
	if rate := p.control.rate; rate > 0 {
		start := max(p.free, now-catchUp)
		p.free = start + time.Duration(float64(n)/rate*float64(time.Second))
		delay = start - now
	}
	if delay > 0 {
		p.held = now + delay
		p.mu.Unlock()
		time.Sleep(delay)
		p.mu.Lock()
	}
	begin := !p.probing
	p.probing, p.written = true, p.now()
	first := Probe{Sent: p.written, Bytes: p.bytes}
	p.bytes += int64(n)
	p.mu.Unlock()
	if begin {
		p.send(first)
		time.AfterFunc(probeInterval, p.tick)
	}
}

// tick goes on a little past the last write, which may be waiting for the
// carrier's own window.
func (p *Pacer) tick() {
	p.mu.Lock()
	probe := Probe{Sent: p.now(), Bytes: p.bytes}
	again := probe.Sent-p.written < 10*probeInterval+p.control.roundTrip
	p.probing = again
	p.mu.Unlock()
	if again {
		p.send(probe)
		time.AfterFunc(probeInterval, p.tick)
	}
}

// Body paces one that travels outside the links, on the same line, once it has turned
// out to be bulk.
func (p *Pacer) Body(body io.ReadCloser) io.ReadCloser {
	return &pacedBody{ReadCloser: body, pacer: p}
}

type pacedBody struct {
	io.ReadCloser
	pacer *Pacer
	read  int64
}

func (b *pacedBody) Read(p []byte) (int, error) {
	bulk := b.read >= BulkSize
	if bulk {
		p = p[:min(len(p), b.pacer.quantum())]
	}
	n, err := b.ReadCloser.Read(p)
	if b.read += int64(n); bulk && n > 0 {
		b.pacer.wait(n)
	}
	return n, err
}
