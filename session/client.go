package session

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/session/remote"
)

// ClientConfig says which server a daemon connects to, and what it serves there.
type ClientConfig struct {
	Dialer *quictransport.Dialer
	// Key is the machine key.
	Key string
	// Version is the daemon's release.
	Version   string
	Protocols Protocols
	Executor  *remote.Executor
	Logger    *slog.Logger
	// Dials, if set, is shared by the clients of a process that has very many. No more of them
	// dial at once than it has room for, so none times out waiting for the processor.
	Dials chan struct{}
}

// Client is a daemon's side of the Session Link to one server.
type Client struct {
	config       ClientConfig
	process      string
	capabilities []string
	commands     handlers[*Generation]
	pacer        *remote.Pacer
	use          usage
	traffic      traffic
	current      atomic.Pointer[Generation]
	spread       atomic.Int64 // what [returnWithin] last said
	tasks        sync.WaitGroup

	mu        sync.Mutex
	problem   string
	connected chan struct{} // closed while there is a link
}

// Status is the state of a client, for people.
type Status struct {
	Connected bool
	Carrier   quictransport.Carrier
	// Why says why the link is on that carrier.
	Why   string
	RTT   time.Duration
	Since time.Time
	// Problem says why there is no link, and what to do.
	Problem string
}

// NewClient returns a client that does nothing until [Client.Run].
func NewClient(config ClientConfig) *Client {
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	config.Protocols = config.Protocols.orOurs()
	c := &Client{
		config:    config,
		process:   rand.Text(),
		commands:  handlers[*Generation]{},
		use:       usage{began: make(chan struct{}, 1)},
		connected: make(chan struct{}),
	}
	c.pacer = remote.NewPacer(func(probe remote.Probe) {
		if g := c.current.Load(); g != nil {
			_ = g.out.control.send(kindProbe, probe)
		}
	})
	returnWithin.Handle(c, c.hearCrowd)
	return c
}

// Config returns what the client was made with.
func (c *Client) Config() ClientConfig { return c.config }

// Pacer is for all that this machine uploads to the server, also over HTTP.
func (c *Client) Pacer() *remote.Pacer { return c.pacer }

// Announce adds a capability to the greeting. It must be called before Run.
func (c *Client) Announce(capability string) { c.capabilities = append(c.capabilities, capability) }

// Go runs a task that [Client.Run] waits for before it returns. It is for the
// handlers of commands, and the task must end with its generation.
func (c *Client) Go(task func()) { c.tasks.Go(task) }

// Serve runs the Remote Requests on one stream of any link, one after another.
func (c *Client) Serve(stream quictransport.Stream, frames *remote.FrameReader, gate remote.Gate) {
	for more := true; more; {
		if _, err := frames.Peek(); err != nil {
			return
		}
		c.use.change(func() { c.use.requests++ })
		more = c.config.Executor.Serve(stream, frames, gate, c.pacer)
		c.use.change(func() { c.use.requests-- })
	}
}

// Watch tells the client of another link to the same server. The heartbeat is quick
// until that link ends, and its traffic counts toward what is known of the line.
func (c *Client) Watch(conn quictransport.Conn) {
	c.traffic.watch(conn)
	c.use.change(func() { c.use.links++ })
	context.AfterFunc(conn.Context(), func() { c.use.change(func() { c.use.links-- }) })
}

// Status reports the present state.
func (c *Client) Status() Status {
	if g := c.current.Load(); g != nil {
		return Status{Connected: true, Carrier: g.conn.Carrier(), Why: g.conn.Why, RTT: g.RTT(), Since: g.since}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return Status{Problem: c.problem}
}

// Await waits until the server has a link from this client to put requests on.
func (c *Client) Await(ctx context.Context) error {
	c.mu.Lock()
	connected := c.connected
	c.mu.Unlock()
	select {
	case <-connected:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// markConnected is called on the first echo, which the server sends only after it
// has seated the link.
func (c *Client) markConnected(g *Generation) {
	c.mu.Lock()
	defer c.mu.Unlock()
	select {
	case <-c.connected:
	default:
		if c.current.Load() == g {
			close(c.connected)
		}
	}
}

func (c *Client) markDisconnected(problem error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.current.Store(nil)
	c.problem = problem.Error()
	select {
	case <-c.connected:
		c.connected = make(chan struct{})
	default:
	}
}

// open dials and starts a generation. keeps names the one that is still held.
func (c *Client) open(ctx context.Context, keeps string, dial func(quictransport.Hello) (*quictransport.Link, error)) (*Generation, error) {
	if turn := c.config.Dials; turn != nil {
		select {
		case turn <- struct{}{}:
			defer func() { <-turn }()
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	greeting, _ := remote.Encode(Greeting{
		Protocol: c.config.Protocols.Newest, Oldest: c.config.Protocols.Oldest, Version: c.config.Version, Process: c.process,
		Capabilities: c.capabilities, Endpoints: c.config.Executor.Scopes(), Keeps: keeps,
	})
	began := time.Now()
	conn, err := dial(quictransport.Hello{Bearer: c.config.Key, Payload: greeting})
	if err != nil {
		return nil, err
	}
	var w welcome
	if err = remote.Decode(conn.Answer, &w); err == nil && !c.config.Protocols.has(w.Protocol) {
		err = protocolMismatch("unknown", Protocols{w.Protocol, w.Protocol}, c.config.Version, c.config.Protocols)
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	g := &Generation{id: w.Generation, welcome: w, client: c, conn: conn, since: time.Now()}
	g.ctx, g.end = context.WithCancelCause(conn.Context())
	g.pulse.smoothed = min(time.Since(began)/2, time.Second) // no dial takes fewer round trips
	c.pacer.Reset()
	c.spread.Store(0)
	c.traffic.watch(conn)
	c.current.Store(g)
	c.tasks.Go(func() { g.run(ctx) })
	c.config.Logger.Info("connected", "carrier", conn.Carrier(), "why", conn.Why)
	return g, nil
}
