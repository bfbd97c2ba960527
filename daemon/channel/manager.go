// Package channel keeps a daemon connected to each server of its profile.
//
// A server has a channel of its own: one Session Link, the links that the server
// asks for beside it, and an executor that knows only that server's folders. The
// [Manager] starts and stops channels as the profile changes.
//
// A channel also speaks package command for its server's agents. It keeps their
// tokens, acknowledges work and sends reports; what becomes of a message is for
// whoever stands behind [Agents].
package channel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"go.opentelemetry.io/otel/trace"

	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/daemon/memory"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/daemon/recovery"
	"github.com/agentteam/agentteam/daemon/write"
	"github.com/agentteam/agentteam/quictransport"
)

// Config is what all channels have in common. Version, Carrier and Tracer are optional.
type Config struct {
	Version string
	Carrier quictransport.Carrier
	Logger  *slog.Logger
	Tracer  trace.TracerProvider
	Writes  *write.Store
	Points  *recovery.Keeper
	Memory  *memory.Keeper
	// Agents returns the dispatcher's side of a server, and must start nothing.
	Agents func(server string, outlet *Outlet, folders *folder.Set, logger *slog.Logger) (Agents, Outbox)
	// Apply changes the profile, as a command on the machine would.
	Apply func(profile.Change) (server string, err error)
}

// Manager runs the channels. It is safe for concurrent use.
type Manager struct {
	config Config

	mu       sync.Mutex
	closed   bool
	channels []*channel // in the profile's order
}

// NewManager returns a manager with no channels.
func NewManager(config Config) *Manager { return &Manager{config: config} }

// Serve makes the channels match servers. All that can fail comes before commit,
// and nothing changes unless commit succeeds, so what is saved and what runs stay
// the same. A channel whose server differs only in its folders stays connected.
func (m *Manager) Serve(servers []profile.Server, commit func() error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return errors.New("the daemon is stopping: try again")
	}
	next := make([]*channel, len(servers))
	for i, server := range servers {
		if slices.ContainsFunc(servers[:i], func(s profile.Server) bool { return LastingName(s) == LastingName(server) }) {
			return fmt.Errorf("server %s has the pin and the machine of another in the profile: remove one of the two", server.Name)
		}
		if at := slices.IndexFunc(m.channels, func(c *channel) bool { return c.identity == identityOf(server) }); at >= 0 {
			next[i] = m.channels[at]
			continue
		}
		var err error
		if next[i], err = newChannel(m.config, server); err != nil {
			return fmt.Errorf("server %s: %w", server.Name, err)
		}
	}
	if err := commit(); err != nil {
		return err
	}
	// The old ones go first, or a server that has moved would see one key twice.
	m.stopAllBut(next)
	for i, c := range next {
		c.serve(servers[i])
	}
	return nil
}

func (m *Manager) stopAllBut(next []*channel) {
	var stopping sync.WaitGroup
	for _, c := range m.channels {
		if !slices.Contains(next, c) {
			stopping.Go(c.stop)
		}
	}
	stopping.Wait()
	m.channels = next
}

func (m *Manager) current() []*channel {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.channels
}

// Status describes each channel.
func (m *Manager) Status() []Status {
	all := []Status{}
	for _, c := range m.current() {
		all = append(all, c.status())
	}
	return all
}

// Await returns once every channel has been connected.
func (m *Manager) Await(ctx context.Context) error {
	for _, c := range m.current() {
		if err := c.client.Await(ctx); err != nil {
			return fmt.Errorf("connect to %s: %w", c.identity.url, err)
		}
	}
	return nil
}

// AwaitServer returns once the server of that name has accepted the machine.
func (m *Manager) AwaitServer(ctx context.Context, name string) error {
	for _, c := range m.current() {
		if c.identity.name != name {
			continue
		}
		if err := c.client.Await(ctx); err != nil {
			return fmt.Errorf("%s did not accept this machine: %s", c.identity.url, cmp.Or(c.client.Status().Problem, "it did not answer in time"))
		}
		return nil
	}
	return fmt.Errorf("nothing connects to a server named %q", name)
}

// Runs reports whether a channel has exactly that server's identity.
func (m *Manager) Runs(server profile.Server) bool {
	return slices.ContainsFunc(m.current(), func(c *channel) bool { return c.identity == identityOf(server) })
}

// Close ends every link, and waits for the requests on them.
func (m *Manager) Close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.closed = true
	m.stopAllBut(nil)
}
