package channel

import (
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/time/rate"

	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/daemon/memory"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/daemon/review"
	"github.com/agentteam/agentteam/daemon/scan"
	"github.com/agentteam/agentteam/daemon/search"
	"github.com/agentteam/agentteam/elastic/desktop"
	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/session"
	"github.com/agentteam/agentteam/session/remote"
)

// identity is the part of a server's entry that its links depend on.
type identity struct {
	name, url, caFile, key, machine, workspace string
	pin                                        quictransport.Pin
}

func identityOf(s profile.Server) identity {
	return identity{s.Name, s.URL, s.CAFile, s.Key, s.Machine, s.WorkspaceID, s.Pin}
}

// LastingName stays when a server moves, is renamed, or gives the machine a new key.
func LastingName(s profile.Server) string { return s.Pin.String() + " " + s.Machine + s.WorkspaceID }

type channel struct {
	identity identity
	client   *session.Client
	links    *desktop.Links
	folders  folder.Set
	server   atomic.Pointer[profile.Server]
	agents   Agents
	memory   *memory.Set
	outlet   Outlet
	courier  courier

	// Under the manager's lock.
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// newChannel sends nothing and starts nothing.
func newChannel(config Config, server profile.Server) (*channel, error) {
	dialer, err := server.Dialer(config.Carrier)
	if err != nil {
		return nil, err
	}
	logger := config.Logger.With("server", server.Name)
	executor := remote.NewExecutor(remote.ExecutorConfig{Logger: logger, Tracer: config.Tracer})
	c := &channel{identity: identityOf(server)}
	c.agents, c.courier.outbox = config.Agents(LastingName(server), &c.outlet, &c.folders, logger)
	c.memory = config.Memory.Of(LastingName(server), func(agent string) *client.Client { return c.outlet.Server(agent, "") }, logger)
	c.agents.Register(executor)
	c.folders.Register(executor)
	scan.Register(executor, &c.folders, c.agents.Users)
	config.Writes.Register(executor, &c.folders)
	config.Points.Register(executor, &c.folders)
	review.Register(executor, &c.folders, config.Points)
	search.Register(executor, &c.folders)
	remote.Handle(executor, endpoint.MachineWorkspaceDelete, c.unshare(config.Apply))
	c.client = session.NewClient(session.ClientConfig{Dialer: dialer, Key: server.Key, Version: config.Version, Executor: executor, Logger: logger})
	c.links = desktop.Attach(c.client)
	c.outlet = Outlet{client: c.client, url: server.URL, transport: dialer.HTTPTransport(), live: rate.NewLimiter(liveRate, liveBurst)}
	c.courier.logger, c.courier.links = logger, map[*session.Generation]chan struct{}{}
	c.handleAgents()
	return c, nil
}

// serve takes the server's folders, and connects if it has not yet.
func (c *channel) serve(server profile.Server) {
	c.server.Store(&server)
	c.memory.Allow(server.Agents)
	c.agents.Serve(server.Shares(), server.Agents)
	if c.cancel == nil {
		var ctx context.Context
		ctx, c.cancel = context.WithCancel(context.Background())
		c.running.Go(func() { c.client.Run(ctx) })
	}
}

// stop ends the agents first, so that the link can still tell of the turns that it cuts.
func (c *channel) stop() {
	c.agents.Close()
	c.memory.Close()
	if c.client.Status().Connected {
		c.courier.drain()
	}
	c.cancel()
	c.running.Wait()
	c.outlet.transport.CloseIdleConnections()
}
