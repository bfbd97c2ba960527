package channel

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/folder"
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
	name, url, caFile, key string
	pin                    quictransport.Pin
}

func identityOf(s profile.Server) identity { return identity{s.Name, s.URL, s.CAFile, s.Key, s.Pin} }

type channel struct {
	identity identity
	client   *session.Client
	links    *desktop.Links
	folders  folder.Set
	server   atomic.Pointer[profile.Server]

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
	c.folders.Register(executor)
	config.Writes.Register(executor, &c.folders)
	config.Points.Register(executor, &c.folders)
	review.Register(executor, &c.folders, config.Points)
	search.Register(executor, &c.folders)
	scan.Register(executor, &c.folders)
	remote.Handle(executor, endpoint.MachineWorkspaceDelete, c.unshare(config.Apply))
	c.client = session.NewClient(session.ClientConfig{Dialer: dialer, Key: server.Key, Version: config.Version, Executor: executor, Logger: logger})
	c.links = desktop.Attach(c.client)
	return c, nil
}

// serve takes the server's folders, and connects if it has not yet.
func (c *channel) serve(server profile.Server) {
	c.server.Store(&server)
	c.folders.Replace(server.Shares())
	if c.cancel == nil {
		var ctx context.Context
		ctx, c.cancel = context.WithCancel(context.Background())
		c.running.Go(func() { c.client.Run(ctx) })
	}
}

func (c *channel) stop() {
	c.cancel()
	c.running.Wait()
}
