package elastic

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"sync"
	"time"

	"go.opentelemetry.io/otel/metric"
	metricnoop "go.opentelemetry.io/otel/metric/noop"
	"go.opentelemetry.io/otel/trace"
	tracenoop "go.opentelemetry.io/otel/trace/noop"

	"github.com/agentteam/agentteam/elastic/grant"
	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/session"
	"github.com/agentteam/agentteam/session/remote"
)

// Config needs Sessions and Registry. The rest has defaults.
type Config struct {
	Sessions *session.Server
	Registry *remote.Registry
	// Node names this server among several, and NodeURL is where daemons reach it.
	// Without a URL they dial the one that their Session Link is on.
	Node, NodeURL string
	Policy        Policy
	Meter         metric.MeterProvider
	Tracer        trace.TracerProvider
	Logger        *slog.Logger
}

// Invoker calls endpoints on the machines of one [session.Server].
type Invoker struct {
	config     Config
	profile    Profile
	tracer     trace.Tracer
	metrics    *Recorder
	gauges     metric.Registration
	pool       *Pool
	warm       *WarmController
	router     *Router
	dispatcher Dispatcher
	cleanup    Cleanup
	admission  admission
	stop       context.CancelFunc
	stopped    chan struct{}

	peers sync.Map // *session.Link to *peer
}

// NewInvoker starts an invoker. It must be made before the sessions accept a link.
func NewInvoker(config Config) (*Invoker, error) {
	config.Policy = cmp.Or(config.Policy, DefaultPolicy())
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	config.Meter = cmp.Or[metric.MeterProvider](config.Meter, metricnoop.NewMeterProvider())
	config.Tracer = cmp.Or[trace.TracerProvider](config.Tracer, tracenoop.NewTracerProvider())
	inv := &Invoker{config: config, tracer: config.Tracer.Tracer("agentteam/elastic"), stopped: make(chan struct{})}
	var err error
	if inv.profile, err = BuildProfile(remote.DefaultProfile, config.Registry.Descriptors()); err != nil {
		return nil, err
	}
	if inv.metrics, err = newRecorder(config.Meter, config.Registry.Descriptors()); err != nil {
		return nil, err
	}
	inv.pool = newPool(config.Policy, config.Node, config.NodeURL, inv.metrics)
	inv.warm = newWarmController(inv.pool, inv.profile.Name)
	inv.router = &Router{inv.pool, inv.warm, inv.metrics}
	inv.dispatcher.router = inv.router
	inv.cleanup = Cleanup{inv.pool, inv.warm}
	inv.admission.machines = map[string]*flight{}
	if inv.gauges, err = inv.metrics.observe(inv.pool, inv.warm); err != nil {
		return nil, err
	}
	grant.LinkFailed.Handle(config.Sessions, func(link *session.Link, failure grant.Failure) {
		inv.pool.dialFailed(inv.machine(link).peer, failure)
	})

	var ctx context.Context
	ctx, inv.stop = context.WithCancel(context.Background())
	go func() {
		defer close(inv.stopped)
		inv.cleanup.run(ctx)
	}()
	return inv, nil
}

// Accept judges the offer of a request link. Give it to a [quictransport.Server].
func (inv *Invoker) Accept(offer *quictransport.Offer) { inv.pool.accept(offer) }

// SetWarmDisabled is the emergency switch. While it is set, no link is warmed and
// those that are drain. Requests go on, by demand links and the Session Link.
func (inv *Invoker) SetWarmDisabled(disabled bool) {
	if inv.warm.disabled.Swap(disabled) != disabled {
		inv.warm.sweep()
	}
}

// Links counts a machine's open request links.
func (inv *Invoker) Links(machine string) LinkCounts { return inv.pool.counts(machine) }

// Close closes every request link. Calls that are under way go on by the Session
// Link if they can, so close the sessions next.
func (inv *Invoker) Close() {
	inv.stop()
	<-inv.stopped
	inv.dispatcher.tasks.wait()
	_ = inv.gauges.Unregister()
}

// machine returns a link's place in the pool, and makes it on first use.
func (inv *Invoker) machine(link *session.Link) machine {
	if known, ok := inv.peers.Load(link); ok {
		return machine{known.(*peer), link}
	}
	p := &peer{
		key:      Key{link.Peer().Workspace, link.Peer().Machine, link.Generation(), inv.config.Node},
		current:  link.Current(),
		open:     func(open grant.Open) error { return grant.OpenLink.Send(link, open) },
		watch:    link.Watch,
		protocol: link.Protocol(),
		capable:  link.Has(grant.Capability),
		registry: remote.RegistryVersion(link.Endpoints()),
		warm:     inv.profile.among(link.Endpoints()),
	}
	if known, raced := inv.peers.LoadOrStore(link, p); raced {
		return machine{known.(*peer), link}
	}
	context.AfterFunc(link.Current(), func() {
		if link.Context().Err() == nil {
			inv.cleanup.retire(p, whyReplaced)
		}
	})
	context.AfterFunc(link.Context(), func() {
		inv.cleanup.end(p)
		inv.peers.Delete(link)
	})
	return machine{p, link}
}

// Options are what a caller may choose for one request.
type Options struct {
	// Bulk says that the answer is large enough to be worth a dial.
	Bulk bool
	// Body is the request's. It is read at most once, possibly after Call returns.
	Body      io.Reader
	Selection remote.Selection
	// Arrived is when the request reached the server, if earlier than now.
	Arrived time.Time
}

// Reply is a machine's answer.
type Reply[Out any] struct {
	Output Out
	// Size is that of the whole body, and Offset and Length describe Body. A size
	// may be [remote.UnknownSize].
	Size, Offset, Length int64
	Validator            string
	// Unchanged says that the validator was among the selection's Unless.
	Unchanged bool
	// Body is nil if there is none. Otherwise it must be closed, by the goroutine
	// that reads it; cancel the call's context to interrupt a read. It implements
	// [io.WriterTo]. A body that was cut short gives an error, never [io.EOF].
	Body  io.ReadCloser
	Route Route
}

// Call runs an endpoint on a machine. Every error is a [*remote.Error]. Beside one,
// the reply has the Route if the machine answered, and the Size if the selection was
// out of range.
func Call[In, Out any](ctx context.Context, inv *Invoker, machine string, endpoint remote.Endpoint[In, Out], in In, options Options) (Reply[Out], error) {
	descriptor, registered := inv.config.Registry.Lookup(endpoint.Scope())
	if !registered {
		return Reply[Out]{}, remote.Errorf(remote.CodeUnsupported, "This server does not offer %s.", endpoint.Scope())
	}
	c := inv.newCall(ctx, machine, descriptor, options)
	err := c.begin(in)
	head := c.head
	reply := Reply[Out]{Size: head.Size, Offset: head.Offset, Length: head.Length, Validator: head.Validator, Unchanged: head.Unchanged, Route: c.route}
	if err == nil {
		if err = remote.Decode(head.Output, &reply.Output); err != nil && descriptor.Mutates() {
			err = errOutcomeUnknown
		}
	}
	if err != nil {
		return reply, c.finish(err)
	}
	if head.HasBody {
		reply.Body = c.body()
	} else {
		_ = c.finish(nil)
	}
	return reply, nil
}
