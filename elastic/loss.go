package elastic

import (
	"context"
	"time"

	"github.com/agentteam/agentteam/session/remote"
)

// The answer to a line that drops packets at random. It applies only to reads that
// are safe to repeat, and only while losses are being seen.
//
// A small read is asked on two links, and the first whole answer counts: a lost
// packet would cost it a second round trip. A large one is striped over several,
// because each connection slows down at every loss.

// nearby is the round trip under which a retransmission is too quick to matter.
const nearby = 2 * time.Millisecond

// remedies says what a request may do about the state of the machine's line. Jitter
// calls for stripes too: each connection takes it for a queue, and ends its slow
// start far below the line's rate.
func (m machine) remedies(d *remote.Descriptor) (hedge, stripe bool) {
	line := m.session.Line()
	if !m.capable || !d.SafeRetry || d.Policy != remote.ElasticPreferred || line.RoundTrip <= nearby {
		return false, false
	}
	return line.Lossy, d.Resumable && (line.Lossy || line.Jittery)
}

// hedge waits for main, which is on a request link, and for a copy of it on the
// Session Link. It returns the one that counts.
func (d *Dispatcher) hedge(ctx context.Context, main *assignment, envelope remote.Envelope) (*assignment, error) {
	m := main.via.machine
	if !m.session.Hold() {
		return main, main.await()
	}
	envelope.Ticket, envelope.Stripe = remote.NewTicket(), false
	if limit := &envelope.Limits.ResponseBody; *limit == 0 || *limit > smallBody {
		*limit = smallBody
	}
	spare, err := d.assign(ctx, sessionPath(m), main.descriptor, envelope, nil, main.deadline, roleHedge)
	if err != nil {
		return main, main.await()
	}

	mainDone, spareWon, decided := make(chan error, 1), make(chan struct{}), make(chan struct{})
	defer close(decided)
	d.tasks.Go(func() { mainDone <- main.await() })
	d.tasks.Go(func() {
		if spare.await() == nil && spare.whole {
			select {
			case spareWon <- struct{}{}:
				return
			case <-decided:
			}
		}
		spare.close()
	})
	select {
	case err := <-mainDone:
		if err != nil {
			spare.abort(err)
		}
		return main, err
	case <-spareWon:
		// The loser is small too. Letting it finish keeps its link in the pool.
		main.unbind()
		d.tasks.Go(func() {
			<-mainDone
			main.close()
		})
		return spare, nil
	}
}

// addLanes lends a striped body as many more links as it can use and may have.
func (d *Dispatcher) addLanes(ctx context.Context, main *assignment, envelope remote.Envelope) {
	read := main.exchange.Lane()
	lane := remote.Envelope{Ticket: envelope.Ticket, Endpoint: envelope.Endpoint, Lane: true}
	// A lane ends by itself, just after the body, and is then free for the next one.
	ctx, main.stopLanes = context.WithCancel(context.WithoutCancel(ctx))
	for range min(int64(d.router.pool.policy.maxBulk()), main.head.Length/remote.BulkSize) {
		d.tasks.Go(func() {
			via := d.router.lane(ctx, main.via.machine, main.descriptor)
			if via == nil {
				return
			}
			a, err := d.assign(ctx, via, main.descriptor, lane, nil, time.Now().Add(main.descriptor.Timeout), roleLane)
			if err != nil {
				return
			}
			// It may wait for a slow reader, and the main assignment judges progress.
			a.reads.Store(0)
			read(a.exchange)
			a.unbind()
			a.release()
		})
	}
}
