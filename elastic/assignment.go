package elastic

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agentteam/agentteam/session/remote"
)

// smallBody is the most that is read ahead, and so also that is worth sending twice.
const smallBody = 32 << 10

var errNotAccepted = errors.New("the link did not take the assignment")

// Dispatcher sends assignments and sees each to its end.
//
// The envelope that it sends is the one authority to run an endpoint. A link, warm
// or not, says only that the daemon could be reached; it outlives any one request
// and may cover several endpoints. So what runs, in which version, for how long,
// within what limits and who may cancel it are stated afresh for each request.
type Dispatcher struct {
	router *Router
	// tasks are assignments that no caller waits for: lanes, and hedges that lost.
	tasks tasks
}

// tasks is a WaitGroup that calls may go on adding to while it is waited for.
type tasks struct {
	mu      sync.Mutex
	running sync.WaitGroup
	closed  bool
}

func (t *tasks) Go(task func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		go task() // it belongs to a call that outlived the invoker, and ends with it
	} else {
		t.running.Go(task)
	}
}

func (t *tasks) wait() {
	t.mu.Lock()
	t.closed = true
	t.mu.Unlock()
	t.running.Wait()
}

// assignment is one attempt at a request, on one link.
type assignment struct {
	dispatcher *Dispatcher
	descriptor *remote.Descriptor
	via        *path
	ticket     remote.Ticket
	exchange   *remote.Exchange
	deadline   time.Time
	// unbind detaches the assignment from its caller's context.
	unbind func() bool
	// stopLanes is set for a striped body.
	stopLanes context.CancelFunc

	accepted time.Time
	head     remote.Head
	// whole says that the daemon has finished, and then first is all of the body.
	first []byte
	whole bool

	watchdog *time.Timer
	// reads is odd while the caller waits for the daemon, which is the only time
	// that a lack of progress is the daemon's fault.
	reads atomic.Int64

	mu      sync.Mutex
	seen    int64 // progress when the watchdog was set
	overdue error // what the watchdog will report
	cause   error // why it was aborted
}

// assign readies an envelope on a path, which it takes over. Nothing is sent until
// await, by when the deadline and the caller's context can interrupt it.
func (d *Dispatcher) assign(ctx context.Context, via *path, descriptor *remote.Descriptor, envelope remote.Envelope, body io.Reader, deadline time.Time, role string) (*assignment, error) {
	envelope.TimeLeft = time.Until(deadline)
	var exchange *remote.Exchange
	err := ctx.Err()
	if err == nil && envelope.TimeLeft <= 0 {
		err = remote.ErrDeadline
	}
	if err == nil {
		exchange, err = remote.Begin(ctx, via.streams, envelope, body, via.machine.session.Pacer())
	}
	if err != nil {
		d.router.release(via, remote.IsPublic(err) || ctx.Err() != nil)
		return nil, err
	}
	d.router.metrics.route(descriptor.ID, via, role)
	if via.kind == Warm {
		d.router.warm.topUp(via.machine.peer)
	}
	a := &assignment{dispatcher: d, descriptor: descriptor, via: via, ticket: envelope.Ticket, exchange: exchange, deadline: deadline}
	a.reads.Store(1)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.watchdog = time.AfterFunc(envelope.TimeLeft, a.check)
	a.seen, a.overdue = 1, remote.ErrDeadline
	// The heartbeat does not cover request links, and one that sat idle may be dead.
	if patience := via.patience(); via.link != nil && descriptor.SafeRetry && patience < envelope.TimeLeft {
		a.watchdog.Reset(patience)
		a.overdue = errNotAccepted
	}
	a.unbind = context.AfterFunc(ctx, func() { a.abort(ctx.Err()) })
	return a, nil
}

func (a *assignment) progress() int64 { return a.exchange.Progress() + a.reads.Load() }

// watch gives the daemon this long to make progress.
func (a *assignment) watch(limit time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.seen, a.overdue = a.progress(), remote.ErrDeadline
	a.watchdog.Reset(limit)
}

func (a *assignment) check() {
	a.mu.Lock()
	overdue, stuck := a.overdue, a.progress() == a.seen && a.reads.Load()%2 == 1
	if !stuck && a.cause == nil {
		a.seen = a.progress()
		a.watchdog.Reset(a.descriptor.Timeout)
	}
	a.mu.Unlock()
	if stuck {
		a.abort(overdue)
	}
}

// abort stops the daemon's work, and makes whatever waits for it fail with cause.
func (a *assignment) abort(cause error) {
	a.mu.Lock()
	first := a.cause == nil
	if first {
		a.cause = cause
	}
	a.mu.Unlock()
	if first {
		a.via.machine.session.Cancel(a.ticket)
		a.exchange.Break()
	}
}

// explain replaces the error that an abort caused with the reason for the abort.
func (a *assignment) explain(err error) error {
	if err == nil || err == io.EOF || remote.IsPublic(err) {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.cause != nil {
		return a.cause
	}
	return err
}

// await reads the head, and a small body too. That frees the link at once, and turns
// a failure in the body into a plain error.
func (a *assignment) await() (err error) {
	defer a.reads.Add(1)
	if err = a.exchange.Send(); err != nil {
		return a.explain(err)
	}
	a.accepted = time.Now()
	a.watch(time.Until(a.deadline))
	if a.head, err = a.exchange.Head(); err != nil {
		return a.explain(err)
	}
	a.whole = !a.head.HasBody
	for !a.whole && a.head.Length != remote.UnknownSize && a.head.Length <= smallBody {
		chunk, err := a.exchange.Next()
		if err != nil && err != io.EOF {
			return a.explain(err)
		}
		if a.whole = int64(len(a.first)+len(chunk)) == a.head.Length; a.whole && a.first == nil {
			a.first = chunk // the last chunk of a body outlasts the link
		} else {
			a.first = append(a.first, chunk...)
		}
	}
	return nil
}

func (a *assignment) next() ([]byte, error) {
	if first := a.first; first != nil {
		a.first = nil
		return first, nil
	}
	a.reads.Add(1)
	defer a.reads.Add(1)
	chunk, err := a.exchange.Next()
	return chunk, a.explain(err)
}

// close ends the assignment, and reports whether the daemon had ended it first.
func (a *assignment) close() (settled bool) {
	a.unbind()
	if settled = a.exchange.Settled(); !settled {
		a.abort(context.Canceled)
	}
	if a.stopLanes == nil {
		a.release()
		return settled
	}
	// The body's status came on one lane. The ends of the others are on their way.
	time.AfterFunc(a.via.patience(), a.stopLanes)
	a.reads.Store(1)
	a.watch(a.via.patience())
	a.dispatcher.tasks.Go(a.release)
	return settled
}

func (a *assignment) release() {
	free := a.exchange.Close()
	a.mu.Lock()
	a.cause = context.Canceled
	a.watchdog.Stop()
	a.mu.Unlock()
	a.dispatcher.router.release(a.via, free)
}
