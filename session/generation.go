package session

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/session/remote"
)

// Generation is the daemon's end of one Session Link.
type Generation struct {
	id      string
	welcome welcome
	client  *Client
	conn    *quictransport.Link
	since   time.Time
	out     outboxes
	pulse   pulse
	ctx     context.Context
	end     context.CancelCauseFunc
}

// ID is the Session Generation that the server gave.
func (g *Generation) ID() string { return g.id }

// Context ends when the link does.
func (g *Generation) Context() context.Context { return g.ctx }

// RTT is the smoothed round trip.
func (g *Generation) RTT() time.Duration { return g.pulse.roundTrip() }

// run serves the link, and returns once it is closed and its handlers are done.
func (g *Generation) run(daemon context.Context) {
	var tasks sync.WaitGroup
	defer tasks.Wait()
	tasks.Go(func() { g.conn.Serve(g.serve) })
	g.end(g.beat(daemon))
	if daemon.Err() != nil && g.out.control.send(kindGoodbye, nil) == nil {
		awaitHangUp(g.conn, g.RTT())
	}
	if g.client.current.Load() != g {
		_ = generationLost.Send(g.client, g.id)
	}
	_ = g.conn.Close()
}

func (g *Generation) serve(stream quictransport.Stream) {
	frames := remote.NewFrameReader(stream)
	defer frames.Release()
	box := &g.out.control
	switch kind, _ := frames.Peek(); kind {
	case kindProductStream:
		box = &g.out.product
	case kindControlStream:
	default:
		g.client.Serve(stream, frames, openGate{})
		return
	}
	box.attach(stream)
	err := readFrames(frames, g.handle)
	if cause := context.Cause(g.conn.Context()); errors.Is(cause, quictransport.ErrMoved) {
		err = cause
	}
	g.end(err)
	_ = g.conn.Close()
	box.close()
}

func (g *Generation) handle(kind remote.Kind, payload []byte) error {
	c := g.client
	switch kind {
	case kindMessage:
		return c.commands.dispatch(g, payload)
	case kindProbe:
		return decoded(payload, func(probe remote.Probe) error {
			return g.out.control.send(kindEcho, c.pacer.Answer(probe, c.traffic.received()))
		})
	case kindEcho:
		return decoded(payload, func(echo remote.Echo) error {
			// A link that is draining took another path than the one being paced.
			if c.current.Load() == g {
				c.pacer.Observe(echo)
			}
			if g.pulse.answered(c.pacer.Age(echo.Probe)) {
				c.markConnected(g)
			}
			return nil
		})
	case kindCancel:
		return decoded(payload, func(ticket remote.Ticket) error {
			c.config.Executor.Cancel(ticket)
			return nil
		})
	case kindGoodbye:
		return decoded(payload, func(why *quictransport.Refusal) error {
			if why == nil {
				return errStopping
			}
			return why
		})
	}
	return nil
}

// openGate lets the Session Link carry every endpoint, any number at a time.
type openGate struct{}

func (openGate) Enter(remote.Scope) error { return nil }
func (openGate) Leave()                   {}
