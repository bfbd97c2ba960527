package remote

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/agentteam/agentteam/quictransport"
)

// ExecutorConfig may be left empty.
type ExecutorConfig struct {
	Logger *slog.Logger
	Tracer trace.TracerProvider
}

// Executor runs one server's assignments on a daemon, whichever link brings them.
// Its handlers are all that the server can make the daemon do.
type Executor struct {
	log      *slog.Logger
	tracer   trace.Tracer
	handlers map[Scope]*handler

	mu      sync.Mutex
	running map[uint64]*assignment
}

// Gate lets a link restrict what it carries.
type Gate interface {
	// Enter admits an assignment, or says why not.
	Enter(Scope) error
	// Leave is called before the status is sent, so the link is free by the time
	// that the server knows it is.
	Leave()
}

// NewExecutor returns an executor with no handlers.
func NewExecutor(config ExecutorConfig) *Executor {
	if config.Tracer == nil {
		config.Tracer = noop.NewTracerProvider()
	}
	return &Executor{
		log:      cmp.Or(config.Logger, slog.New(slog.DiscardHandler)),
		tracer:   config.Tracer.Tracer("agentteam/remote"),
		handlers: map[Scope]*handler{},
		running:  map[uint64]*assignment{},
	}
}

// Scopes lists the endpoints that have a handler.
func (x *Executor) Scopes() []Scope { return slices.Collect(maps.Keys(x.handlers)) }

// Supports reports whether an endpoint has a handler.
func (x *Executor) Supports(scope Scope) bool { return x.handlers[scope] != nil }

// Cancel stops the assignment that the ticket names, if its token is right.
func (x *Executor) Cancel(ticket Ticket) {
	if a := x.find(ticket); a != nil {
		a.cancel(errCancelled)
	}
}

func (x *Executor) find(ticket Ticket) *assignment {
	x.mu.Lock()
	defer x.mu.Unlock()
	if a := x.running[ticket.ID]; a != nil && a.envelope.Ticket == ticket {
		return a
	}
	return nil
}

// Serve runs the next assignment on a stream, which frames reads. It reports whether
// the stream can bring another: whether this one was accepted and had no body.
func (x *Executor) Serve(stream quictransport.Stream, frames *FrameReader, gate Gate, pacer *Pacer) (more bool) {
	a := &assignment{frames: frames, pacer: pacer, reply: replyWriter{stream: stream, pending: borrow()}}
	err := a.readEnvelope()
	if err == nil {
		err = x.admit(a, gate)
	}
	if err == nil {
		more = !a.envelope.HasBody
		if a.envelope.Lane {
			err = x.lend(a)
		} else {
			err = x.execute(stream.Context(), a)
		}
		gate.Leave()
	}
	a.reply.finish(err)
	return more && !a.reply.broken()
}

func (x *Executor) admit(a *assignment, gate Gate) error {
	scope := a.envelope.Endpoint
	a.handler = x.handlers[scope]
	switch {
	case a.handler == nil:
		return Unsupported(scope)
	case a.envelope.TimeLeft <= 0:
		return ErrDeadline
	case a.envelope.HasBody && a.requestLimit() <= 0:
		return Errorf(CodeBadRequest, "%s takes no body.", scope)
	}
	return gate.Enter(scope)
}

// Unsupported is the error for an endpoint, or a version, that a daemon lacks.
func Unsupported(scope Scope) error {
	return Errorf(CodeUnsupported, "This machine's daemon does not offer %s. Update agentteam on it.", scope)
}

// lend makes a's stream a lane. An assignment that has ended needs none.
func (x *Executor) lend(a *assignment) error {
	a.reply.accept()
	if err := a.reply.flush(); err != nil {
		return err
	}
	main := x.find(a.envelope.Ticket)
	if main == nil || main.envelope.Endpoint != a.envelope.Endpoint || main.stripe.Load() == nil {
		return nil
	}
	return main.stripe.Load().sendTo(a.reply.stream)
}

func (x *Executor) execute(ctx context.Context, a *assignment) (err error) {
	ctx, a.cancel = context.WithCancelCause(ctx)
	defer a.cancel(nil)
	id := a.envelope.Ticket.ID
	x.mu.Lock()
	x.running[id] = a
	x.mu.Unlock()
	defer func() {
		x.mu.Lock()
		delete(x.running, id)
		x.mu.Unlock()
	}()

	if parent := a.envelope.TraceParent; parent != "" {
		ctx = propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": parent})
		var span trace.Span
		ctx, span = x.tracer.Start(ctx, "handle "+a.envelope.Endpoint.ID, trace.WithSpanKind(trace.SpanKindServer))
		defer func() {
			if err != nil {
				span.SetStatus(codes.Error, string(CodeOf(err)))
			}
			span.End()
		}()
	}
	defer func() {
		if a.done && a.handler.descriptor.Mutates() && err != nil {
			err = Errorf(CodeOutcomeUnknown, "The request was carried out, but its answer could not be sent (%s). Look before you repeat it.", CodeOf(err))
		}
	}()
	defer func() {
		if failure := recover(); failure != nil {
			err = panicked(failure)
		}
		switch {
		case err == nil || IsPublic(err):
		case ctx.Err() != nil:
			if err = context.Cause(ctx); !IsPublic(err) {
				err = errCancelled // the stream broke
			}
		case !a.reply.broken():
			x.log.Error("request failed", "endpoint", a.envelope.Endpoint.ID, "error", err)
		}
	}()
	return a.run(ctx)
}

// requestBody reads an upload. Each step of it renews the deadline.
func (a *assignment) requestBody(deadline *time.Timer) io.Reader {
	if !a.envelope.HasBody {
		return &ChunkReader{Next: func() ([]byte, error) { return nil, io.EOF }}
	}
	in := &sink{frames: a.frames, left: UnknownSize, limit: a.requestLimit()}
	return &ChunkReader{Next: func() ([]byte, error) {
		chunk, err := in.next()
		if err == nil {
			deadline.Reset(max(a.envelope.TimeLeft, cmp.Or(a.handler.descriptor.Timeout, DefaultTimeout)))
		} else if !IsPublic(err) && err != io.EOF {
			err = Errorf(CodeLinkFailed, "The link broke before the whole body had arrived.")
		}
		return chunk, err
	}}
}
