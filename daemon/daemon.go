// Package daemon composes what runs on a desktop: the lock on its home, its
// profile, a channel to each server, the dispatcher, and the control listener.
package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"go.opentelemetry.io/otel/trace"

	"github.com/agentteam/agentteam/daemon/channel"
	"github.com/agentteam/agentteam/daemon/control"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/daemon/gateway"
	"github.com/agentteam/agentteam/daemon/memory"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/daemon/recovery"
	"github.com/agentteam/agentteam/daemon/uisession"
	"github.com/agentteam/agentteam/daemon/userauth"
	"github.com/agentteam/agentteam/daemon/write"
	"github.com/agentteam/agentteam/quictransport"
)

// Config says where a daemon lives. Home and Logger are required.
type Config struct {
	Home string
	// Profile, if set, replaces the one that is saved in Home.
	Profile *profile.Profile
	// Hide lists directories, beside Home, that no folder may show.
	Hide    []string
	Carrier quictransport.Carrier
	// Keys holds the key of the saved logins: by default, the system's store.
	Keys userauth.KeyStore
	// Owner is who starts the daemon: by default, the command line.
	Owner   control.Caller
	Version string
	Logger  *slog.Logger
	Tracer  trace.TracerProvider
}

// Daemon is a running daemon.
type Daemon struct {
	home     string
	listener *control.Listener
	profile  *profile.Manager
	sessions uisession.Store
	writes   *write.Store
	agents   *agents
	channels *channel.Manager
	// closers undo the steps of starting, in the order of those.
	closers []func() error
}

// Start returns once commands can reach the daemon; it connects in the background
// until [Daemon.Close]. If the home is taken, the error is [control.ErrRunning].
func Start(ctx context.Context, config Config) (*Daemon, error) {
	lock, err := control.Acquire(ctx, config.Home)
	if err != nil {
		return nil, err
	}
	d := &Daemon{home: config.Home, closers: []func() error{lock.Release}}
	if err := d.start(config, lock); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func (d *Daemon) start(config Config, lock *control.Lock) (err error) {
	for _, dir := range config.Hide {
		if err := folder.Hide(dir); err != nil {
			return fmt.Errorf("hide private state: %w", err)
		}
	}
	if config.Profile != nil {
		if err := profile.Save(d.home, config.Profile); err != nil {
			return err
		}
	}
	if d.profile, err = profile.Open(d.home, config.Logger); err != nil {
		return err
	}
	// The port comes before the agents, whose runtimes are told of it.
	if d.listener, err = control.Listen(lock, config.Version, config.Owner); err != nil {
		return err
	}
	d.onClose(d.sessions.RevokeAll)
	if d.writes, err = write.Open(d.home, config.Logger); err != nil {
		return err
	}
	d.onClose(d.writes.Close)
	d.agents = &agents{points: recovery.NewKeeper(d.home), memory: memory.NewKeeper(d.home), profile: d.profile}
	d.agents.points.Settle(config.Logger)
	d.agents.points.Expire(d.profile.Current().Servers)
	d.profile.Subscribe(func(p *profile.Profile) { d.agents.points.Expire(p.Servers) })
	if err := d.agents.open(config, d.listener.URL()); err != nil {
		return err
	}
	d.closers = append(d.closers, d.agents.dispatcher.Close)
	d.channels = channel.NewManager(channel.Config{
		Writes: d.writes, Points: d.agents.points, Memory: d.agents.memory, Apply: d.profile.Apply, Agents: d.agents.team,
		Version: config.Version, Carrier: config.Carrier, Logger: config.Logger, Tracer: config.Tracer,
	})
	d.onClose(d.channels.Close)
	d.onClose(d.profile.Close)
	if err := d.profile.Start(d.channels); err != nil {
		return err
	}
	served := control.Config{Daemon: d, Profile: d.profile, Sessions: &d.sessions, Tools: d.agents.bridge}
	desktop := gateway.New(gateway.Config{
		Home: d.home, Keys: cmp.Or(config.Keys, userauth.SystemKeyStore(d.home)), Sessions: &d.sessions, Profile: d.profile, Links: d.channels,
		Routes: []gateway.Routes{d.agents.machine().Routes}, Version: config.Version, Logger: config.Logger,
	})
	d.onClose(desktop.Close)
	served.Gateway = desktop
	return d.listener.Serve(served)
}

func (d *Daemon) onClose(stop func()) {
	d.closers = append(d.closers, func() error {
		stop()
		return nil
	})
}

// Status describes each server.
func (d *Daemon) Status() []channel.Status {
	all := d.channels.Status()
	for _, server := range d.profile.Current().Servers {
		if err := d.profile.Quarantined(server.Name); err != nil {
			status := channel.Describe(server)
			status.Quarantined, status.Problem = true, err.Error()
			all = append(all, status)
		}
	}
	return all
}

// Turns counts the agents' turns that are under way.
func (d *Daemon) Turns() int { return d.agents.dispatcher.Turns() }

// Drain comes before [Daemon.Close]. It lets no more turns begin, and waits for those
// under way or for ctx. Links and tools stay up meanwhile.
func (d *Daemon) Drain(ctx context.Context) { d.agents.dispatcher.Drain(ctx) }

// Stopping is closed once the daemon's owner has asked it to stop.
func (d *Daemon) Stopping() <-chan struct{} { return d.listener.Stopping() }

// Await returns once the daemon has connected to each of its servers.
func (d *Daemon) Await(ctx context.Context) error { return d.channels.Await(ctx) }

// Close ends the daemon's links and gives up its home. The listener goes first and the
// lock last, so no command edits the profile while a request still can.
func (d *Daemon) Close() (err error) {
	if d.listener != nil {
		err = d.listener.Close()
	}
	for _, stop := range slices.Backward(d.closers) {
		err = errors.Join(err, stop())
	}
	return err
}
