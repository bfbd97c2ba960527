// Package hub holds the machines that are connected to this server.
//
// It joins the transport to the server's state: it admits a link by its machine
// key, remembers across a restart who was online, and follows the operator's
// switch for the warm pool.
package hub

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"

	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/elastic"
	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session"
)

// Config is what a hub is made of. Meter and Tracer may be nil.
type Config struct {
	Version  string
	Store    *store.Store
	Auth     *auth.Authority
	Identity *quictransport.Identity
	// Nodes is nil for a server that is alone. Among others, NodeURL leads to this one and names it.
	Nodes   Nodes
	NodeURL string
	// Listener takes part in every Session Link.
	Listener Listener
	Meter    metric.MeterProvider
	Tracer   trace.TracerProvider
	Logger   *slog.Logger
}

// Listener exchanges commands and events with machines.
type Listener interface {
	// Listen sets the handlers of events, before any link is accepted.
	Listen(*session.Server)
	// Connected is told of a link before its first event, perhaps more than once.
	Connected(*session.Link)
}

// Hub is the server's end of every link.
type Hub struct {
	// Links accepts links, once it is given a UDP socket and an HTTP route.
	Links *quictransport.Server
	// Sessions has the Session Links.
	Sessions *session.Server
	// Invoker calls endpoints on machines. Who may call is decided before it.
	Invoker *elastic.Invoker
	// Latencies are those of the requests that were recorded there.
	Latencies Latencies

	config Config
	stop   context.CancelFunc
	loop   sync.WaitGroup

	warmDisabled bool // belongs to the loop

	mu      sync.Mutex
	unsaved map[string]struct{} // IDs of machines that came or went
}

// New starts a hub.
func New(ctx context.Context, config Config) (*Hub, error) {
	h := &Hub{config: config, unsaved: map[string]struct{}{}}
	sessions := session.ServerConfig{Authenticate: h.authenticate, Changed: h.changed, Version: config.Version, Logger: config.Logger}
	if config.Nodes != nil {
		sessions.Claim = config.Nodes.Claim
	}
	h.Sessions = session.NewServer(sessions)
	node := cmp.Or(config.NodeURL, "main")
	config.Listener.Listen(h.Sessions)
	var err error
	h.Invoker, err = elastic.NewInvoker(elastic.Config{
		Sessions: h.Sessions, Registry: endpoint.Registry(), Node: node, NodeURL: config.NodeURL,
		Meter: config.Meter, Tracer: config.Tracer, Logger: config.Logger,
	})
	if err != nil {
		h.Sessions.Close()
		return nil, err
	}
	h.Links = quictransport.NewServer(quictransport.ServerConfig{
		Identity: config.Identity, Node: node,
		Session: h.Sessions.Accept, Request: h.Invoker.Accept, Logger: config.Logger,
	})
	ctx, h.stop = context.WithCancel(context.WithoutCancel(ctx))
	if err := errors.Join(h.expectReturns(ctx), h.followWarmSwitch(ctx)); err != nil {
		h.Close()
		return nil, err
	}
	h.loop.Go(func() { h.keepInStep(ctx) })
	return h, nil
}

func (h *Hub) authenticate(ctx context.Context, key string) (session.Peer, error) {
	machine, err := h.config.Auth.MachineByKey(ctx, key)
	if errors.Is(err, store.ErrNotFound) {
		err = session.ErrUnknownKey
	}
	return session.Peer{Workspace: machine.WorkspaceID, Machine: machine.ID}, err
}

// Describe adds to a machine how it is connected to this node.
func (h *Hub) Describe(machine store.Machine) api.Machine {
	described := api.Machine{ID: machine.ID, Name: machine.Name, Revoked: machine.Revoked}
	if link := h.Sessions.Link(machine.ID); link != nil {
		described.Online, described.Version, described.Carrier = true, link.Version(), string(link.Carrier())
		described.RoundTrip = milliseconds(link.RTT())
	}
	links := h.Invoker.Links(machine.ID)
	described.WarmLinks, described.DemandLinks = links.Warm, links.Demand
	return described
}

// Close ends every link. The machines stay recorded as online, so that the next
// start waits for them.
func (h *Hub) Close() {
	h.stop()
	h.loop.Wait()
	h.Invoker.Close()
	h.Sessions.Close()
	_ = h.Links.Close()
	if err := h.saveLastOnline(context.Background()); err != nil {
		h.config.Logger.Error("the database is failing", "error", err)
	}
}
