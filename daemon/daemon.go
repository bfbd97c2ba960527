// Package daemon composes what runs on a desktop: the lock on its home, its
// profile, a channel to each server, the dispatcher, and the control listener.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"go.opentelemetry.io/otel/trace"

	"github.com/agentteam/agentteam/daemon/channel"
	"github.com/agentteam/agentteam/daemon/control"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/daemon/recovery"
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
	Version string
	Logger  *slog.Logger
	Tracer  trace.TracerProvider
}

// Daemon is a running daemon.
type Daemon struct {
	home     string
	lock     *control.Lock
	writes   *write.Store
	agents   *agents
	channels *channel.Manager
	listener *control.Listener

	// changing lets one change at a time read the profile and write it back.
	changing sync.Mutex
}

// Start returns once commands can reach the daemon; it connects in the background
// until [Daemon.Close]. If the home is taken, the error is [control.ErrRunning].
func Start(ctx context.Context, config Config) (*Daemon, error) {
	lock, err := control.Acquire(ctx, config.Home)
	if err != nil {
		return nil, err
	}
	d := &Daemon{home: config.Home, lock: lock, agents: &agents{points: recovery.NewKeeper(config.Home)}}
	if d.writes, err = write.Open(config.Home, config.Logger); err != nil {
		return nil, errors.Join(err, lock.Release())
	}
	d.channels = channel.NewManager(channel.Config{
		Writes: d.writes, Points: d.agents.points, Apply: d.Apply, Agents: d.agents.team,
		Version: config.Version, Carrier: config.Carrier, Logger: config.Logger, Tracer: config.Tracer,
	})
	if err := d.start(config); err != nil {
		d.channels.Close()
		d.writes.Close()
		return nil, errors.Join(err, d.agents.close(), lock.Release())
	}
	return d, nil
}

func (d *Daemon) start(config Config) error {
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
	saved, err := profile.Load(d.home)
	if err != nil {
		return err
	}
	d.agents.points.Settle(config.Logger)
	d.agents.points.Expire(saved.Servers)
	if err := d.agents.open(config, saved); err != nil {
		return err
	}
	if err := d.channels.Serve(saved.Servers, func() error { return nil }); err != nil {
		return err
	}
	d.listener, err = control.Listen(d.lock, config.Version, d)
	return err
}

// Apply implements [control.Daemon].
func (d *Daemon) Apply(change profile.Change) (string, error) {
	d.changing.Lock()
	defer d.changing.Unlock()
	edit, err := profile.Prepare(d.home, change)
	if err != nil {
		return "", err
	}
	if err = d.channels.Serve(edit.Servers, edit.Save); err == nil {
		d.agents.settings.Store(&edit.Settings)
		d.agents.points.Expire(edit.Servers)
	}
	return edit.Changed, err
}

// Status describes each server.
func (d *Daemon) Status() []channel.Status { return d.channels.Status() }

// Await returns once the daemon has connected to each of its servers.
func (d *Daemon) Await(ctx context.Context) error { return d.channels.Await(ctx) }

// Close ends the daemon's links and gives up its home.
func (d *Daemon) Close() error {
	err := d.listener.Close()
	d.channels.Close()
	d.writes.Close()
	return errors.Join(err, d.agents.close(), d.lock.Release())
}
