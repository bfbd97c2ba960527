package elastic

import (
	"cmp"
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/agentteam/agentteam/session"
	"github.com/agentteam/agentteam/session/remote"
)

var (
	errOutcomeUnknown = remote.Errorf(remote.CodeOutcomeUnknown, "The machine was sent the request but gave no answer, so it may or may not have been carried out. Look before you repeat it.")
	errLinkFailed     = remote.Errorf(remote.CodeLinkFailed, "The link to the machine broke during the answer. Ask again.")
)

// call is one request through all its assignments.
type call struct {
	inv        *Invoker
	ctx        context.Context
	span       trace.Span
	origin     remote.Origin
	machine    string
	descriptor *remote.Descriptor
	options    Options
	flight     *flight
	envelope   remote.Envelope

	current *assignment // nil once the link is given back
	head    remote.Head
	route   Route
}

func (inv *Invoker) newCall(ctx context.Context, machine string, descriptor *remote.Descriptor, options Options) *call {
	c := &call{inv: inv, machine: machine, descriptor: descriptor, options: options}
	if options.Arrived.IsZero() {
		c.options.Arrived = time.Now()
	}
	c.origin, _ = remote.OriginOf(ctx)
	c.envelope = remote.Envelope{Endpoint: descriptor.Scope(), Limits: descriptor.Limits, Selection: options.Selection}
	if c.ctx, c.span = inv.tracer.Start(ctx, descriptor.ID, clientSpan...); c.span.SpanContext().IsSampled() {
		header := propagation.MapCarrier{}
		propagation.TraceContext{}.Inject(c.ctx, header)
		c.envelope.TraceParent = header["traceparent"]
	}
	return c
}

var clientSpan = []trace.SpanStartOption{trace.WithSpanKind(trace.SpanKindClient)}

func (c *call) begin(input any) (err error) {
	if c.envelope.Input, err = remote.Encode(input); err != nil {
		return err
	}
	if c.flight, err = c.inv.admission.enter(c.ctx, c.machine); err != nil {
		return err
	}
	return c.obtain(false)
}

// obtain makes assignments until one has a head, or the request may not be sent again.
// A body that is resuming has its whole timeout for the machine to come back.
func (c *call) obtain(resuming bool) error {
	d := c.descriptor
	deadline := time.Now().Add(d.Timeout)
	var failedOn *session.Link
	for attempt := 0; time.Now().Before(deadline); attempt++ {
		link, err := c.inv.config.Sessions.Await(c.ctx, c.machine, deadline, resuming)
		if err != nil {
			return err
		}
		if err := link.Serves(d.Scope()); err != nil {
			return err
		}
		m := c.inv.machine(link)
		if !resuming && link != failedOn {
			c.inv.warm.onRequest(c.ctx, m.peer)
		}
		via, err := c.inv.router.route(c.ctx, m, d, c.options.Bulk, link == failedOn, deadline)
		if errors.Is(err, errRetired) {
			continue
		}
		if err != nil {
			return err
		}
		if again, err := c.attempt(via, deadline, resuming); !again {
			return err
		}
		c.inv.metrics.fallback(d.ID, whyLinkFailed)
		if link.Revoked() {
			return session.ErrMachineOffline
		}
		if link == failedOn || via.kind == Session {
			// A broken stream is usually the first sign that the link is going.
			select {
			case <-link.Current().Done():
			case <-time.After(min(10*time.Millisecond<<min(attempt, 7), time.Until(deadline))):
			case <-c.ctx.Done():
				return c.ctx.Err()
			}
		}
		failedOn = link
	}
	return remote.ErrDeadline
}

// attempt makes one assignment, and reports whether another should follow.
func (c *call) attempt(via *path, deadline time.Time, resuming bool) (again bool, err error) {
	d, dispatcher := c.descriptor, &c.inv.dispatcher
	hedge, stripe := via.machine.remedies(d)
	c.envelope.Ticket, c.envelope.Stripe = remote.NewTicket(), stripe
	a, err := dispatcher.assign(c.ctx, via, d, c.envelope, c.options.Body, deadline, roleMain)
	if err != nil {
		return !remote.IsPublic(err) && c.ctx.Err() == nil, cmp.Or(c.ctx.Err(), err)
	}
	if hedge && via.link != nil && !c.options.Bulk && !resuming {
		a, err = dispatcher.hedge(c.ctx, a, c.envelope)
	} else {
		err = a.await()
	}
	if !resuming && (err == nil || a.exchange.Settled()) {
		c.head = a.head
		c.route = Route{a.via.kind, a.via.carrier(), cmp.Or(a.accepted, time.Now()).Sub(c.options.Arrived)}
	}
	if err == nil {
		if c.current = a; a.head.Striped {
			dispatcher.addLanes(c.ctx, a, c.envelope)
		}
		return false, nil
	}

	sent := a.exchange.Sent()
	switch settled := a.close(); {
	case settled:
		return false, err
	case d.Mutates() && sent:
		// Silence does not show that nothing happened: the daemon may have done the
		// work and lost only the answer. To send it again, on any link, could delete
		// or overwrite twice. Only the caller can tell whether that is harmless.
		return false, errOutcomeUnknown
	case remote.IsPublic(err) || c.ctx.Err() != nil:
		return false, cmp.Or(c.ctx.Err(), err)
	case !d.SafeRetry && sent:
		return false, errLinkFailed
	}
	c.inv.config.Logger.Debug("a link failed under a request", "endpoint", d.ID, "link", a.via.kind, "error", err)
	return true, nil
}

// finish ends the call, and returns the error as its caller may see it.
func (c *call) finish(err error) error {
	if c.current != nil {
		c.current.close()
		c.current = nil
	}
	if c.flight != nil {
		c.inv.admission.leave(c.machine, c.flight)
	}
	c.inv.metrics.request(c.descriptor.ID, c.origin, c.route, time.Since(c.options.Arrived), err)
	if c.span.IsRecording() {
		c.span.SetAttributes(attribute.String("link", string(c.route.Link)), attribute.String("carrier", string(c.route.Carrier)))
		if err != nil {
			c.span.SetStatus(codes.Error, string(remote.CodeOf(err)))
		}
		c.span.End()
	}
	if err == nil {
		return nil
	}
	return remote.Public(err)
}
