package desktop

import (
	"context"
	"time"

	"github.com/agentteam/agentteam/elastic/grant"
	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/session"
	"github.com/agentteam/agentteam/session/remote"
)

// grace is how much later than the server the daemon acts on a link's timers. The
// server closes first, because only it knows that no assignment is on its way. The
// daemon's timers are for a server that does not.
const grace = 10 * time.Second

// Runner serves one link until it closes.
type Runner struct {
	client *session.Client
	conn   quictransport.ClientConn
	spec   grant.Spec
	since  time.Time
	state  *LinkState
}

func newRunner(client *session.Client, conn quictransport.ClientConn, spec grant.Spec) *Runner {
	return &Runner{client: client, conn: conn, spec: spec, since: time.Now(), state: newLinkState(spec.Allowed)}
}

func (r *Runner) run(generation context.Context) {
	r.client.Watch(r.conn)
	served := make(chan struct{})
	go func() {
		defer close(served)
		r.conn.Serve(func(stream quictransport.Stream) {
			frames := remote.NewFrameReader(stream)
			defer frames.Release()
			defer r.state.hold()()
			r.client.Serve(stream, frames, r.state)
		})
	}()
	defer func() {
		_ = r.conn.Close()
		<-served
	}()

	for {
		if time.Since(r.since) >= r.spec.MaxAge+grace {
			r.state.drain()
		}
		if r.state.expired(r.spec.IdleTimeout+grace, grace) {
			return
		}
		select {
		case <-generation.Done():
			return
		case <-served:
			return
		case <-time.After(time.Second):
		}
	}
}
