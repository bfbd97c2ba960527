package session

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/session/remote"
)

var (
	errSilent   = errors.New("no heartbeat")
	errLeft     = errors.New("the daemon stopped")
	errReplaced = errors.New("replaced by a newer link")
)

// Peer is whose link it is.
type Peer struct{ Workspace, Machine string }

// Link is the server's end of one Session Generation.
type Link struct {
	peer       Peer
	greeting   Greeting
	generation string
	protocol   int
	conn       quictransport.ServerConn
	streams    *remote.Streams
	pacer      *remote.Pacer
	out        outboxes
	lasting    []io.Closer
	readers    sync.WaitGroup
	silence    *time.Timer
	traffic    *traffic      // shared with the machine's other generations
	crowd      *atomic.Int64 // the server's count of links
	toldSpread atomic.Int64

	ctx     context.Context
	end     context.CancelCauseFunc
	current context.Context
	retire  context.CancelFunc

	mu    sync.Mutex
	line  Line
	holds int
	// parting is why it drains.
	parting error
	heard   chan struct{} // closed by the next echo, if someone waits for one
}

func newLink(peer Peer, greeting Greeting, w welcome, conn quictransport.ServerConn, traffic *traffic) *Link {
	l := &Link{peer: peer, greeting: greeting, generation: w.Generation, protocol: w.Protocol, conn: conn, traffic: traffic}
	l.streams = remote.NewStreams(conn)
	_ = l.out.control.send(kindControlStream, nil)
	_ = l.out.product.send(kindProductStream, nil)
	traffic.watch(conn)
	l.ctx, l.end = context.WithCancelCause(conn.Context())
	l.current, l.retire = context.WithCancel(l.ctx)
	l.pacer = remote.NewPacer(func(probe remote.Probe) { _ = l.out.control.send(kindProbe, probe) })
	l.silence = time.AfterFunc(silenceLimit(0), func() { l.end(errSilent) })
	return l
}

// Peer returns whose link it is.
func (l *Link) Peer() Peer { return l.peer }

// Generation is unique to this link.
func (l *Link) Generation() string { return l.generation }

// Version is the daemon's release.
func (l *Link) Version() string { return l.greeting.Version }

// Carrier returns what the link runs on.
func (l *Link) Carrier() quictransport.Carrier { return l.conn.Carrier() }

// Has reports whether the daemon announced a capability.
func (l *Link) Has(capability string) bool {
	return slices.Contains(l.greeting.Capabilities, capability)
}

// Endpoints lists what the daemon serves. The caller must not change it.
func (l *Link) Endpoints() []remote.Scope { return l.greeting.Endpoints }

// Streams are for Remote Requests, each under a [Link.Hold].
func (l *Link) Streams() *remote.Streams { return l.streams }

// Pacer is for all that the server uploads to this machine, on any link.
func (l *Link) Pacer() *remote.Pacer { return l.pacer }

// Watch makes another link of the same machine count toward what is known of its line.
func (l *Link) Watch(conn quictransport.Conn) { l.traffic.watch(conn) }

// Context ends when the link does.
func (l *Link) Context() context.Context { return l.ctx }

// Current ends when the link stops taking new work: when it ends, or earlier, when
// a newer link replaces it.
func (l *Link) Current() context.Context { return l.current }

// Revoked reports whether [Server.Disconnect] ended the link, so that no request
// should wait for another.
func (l *Link) Revoked() bool {
	refusal, ok := errors.AsType[*quictransport.Refusal](context.Cause(l.ctx))
	return ok && refusal != errStopping
}

// Line is what the daemon last reported, with the server's own losses.
func (l *Link) Line() Line {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.line
}

// RTT is the line's round trip.
func (l *Link) RTT() time.Duration { return l.Line().RoundTrip }

// Cancel tells the daemon to stop an assignment, on whichever link it runs.
func (l *Link) Cancel(ticket remote.Ticket) {
	_ = l.out.control.send(kindCancel, ticket) // without a link it has stopped anyway
}

// Hold keeps the link open after it is replaced, until the matching Release. It
// fails if the link is no longer current.
func (l *Link) Hold() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.current.Err() != nil {
		return false
	}
	l.holds++
	return true
}

// Release ends a [Link.Hold].
func (l *Link) Release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.holds--; l.holds == 0 && l.current.Err() != nil {
		l.end(l.parting)
	}
}

// drain lets what is running finish, and takes nothing more.
func (l *Link) drain(why error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.parting = why
	if l.retire(); l.holds == 0 {
		l.end(l.parting)
	}
}

// answers reports whether the daemon is still there.
func (l *Link) answers() bool {
	l.mu.Lock()
	if l.heard == nil {
		l.heard = make(chan struct{})
	}
	heard, timeout := l.heard, time.Second+3*l.line.RoundTrip
	l.mu.Unlock()
	_ = l.out.control.send(kindProbe, l.pacer.Probe())
	select {
	case <-heard:
		return true
	case <-l.ctx.Done():
	case <-time.After(timeout):
	}
	return false
}

// start serves the two lasting streams.
func (l *Link) start(events handlers[*Link]) {
	for _, box := range []*outbox{&l.out.control, &l.out.product} {
		stream, err := l.conn.OpenStream(l.ctx)
		if err != nil {
			l.end(err)
			break
		}
		l.lasting = append(l.lasting, stream)
		box.attach(stream)
		l.readers.Go(func() {
			l.end(readFrames(remote.NewQuietFrameReader(stream), func(kind remote.Kind, payload []byte) error {
				if kind == kindMessage {
					return events.dispatch(l, payload)
				}
				return l.control(kind, payload)
			}))
		})
	}
}

// close takes down a link whose context has ended.
func (l *Link) close() {
	l.silence.Stop()
	if refusal, ok := errors.AsType[*quictransport.Refusal](context.Cause(l.ctx)); ok && l.out.control.send(kindGoodbye, refusal) == nil {
		awaitHangUp(l.conn, l.RTT())
	}
	_ = l.conn.Close()
	for _, stream := range l.lasting {
		_ = stream.Close()
	}
	l.readers.Wait()
	l.out.control.close()
	l.out.product.close()
}

func (l *Link) control(kind remote.Kind, payload []byte) error {
	switch kind {
	case kindBeat:
		return decoded(payload, func(b beat) error {
			b.Line.RoundTrip = min(max(b.Line.RoundTrip, 0), maxRoundTrip)
			b.Line.Lossy = l.traffic.lossy(l.pacer.Congested()) || b.Line.Lossy
			l.silence.Reset(silenceLimit(b.Line.RoundTrip))
			l.mu.Lock()
			l.line = b.Line
			l.mu.Unlock()
			l.tellCrowd()
			// An upload must know the line as it is when nothing is being sent.
			return errors.Join(l.echo(b.Probe), l.out.control.send(kindProbe, l.pacer.Probe()))
		})
	case kindProbe:
		return decoded(payload, l.echo)
	case kindEcho:
		return decoded(payload, func(echo remote.Echo) error {
			l.pacer.Observe(echo)
			l.mu.Lock()
			defer l.mu.Unlock()
			if l.heard != nil {
				close(l.heard)
				l.heard = nil
			}
			return nil
		})
	case kindGoodbye:
		return errLeft
	}
	return nil
}

func (l *Link) echo(probe remote.Probe) error {
	return l.out.control.send(kindEcho, l.pacer.Answer(probe, l.traffic.received()))
}
