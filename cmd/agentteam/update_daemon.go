package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/agentteam/agentteam/daemon/control"
	"github.com/agentteam/agentteam/daemon/service"
	"github.com/agentteam/agentteam/internal/release"
)

// daemons finds this user's daemon and that of "up", by home. The desktop application's
// is left out, since it runs a program of its own.
func (u updater) daemons(ctx context.Context) (map[string]control.Status, error) {
	found := map[string]control.Status{}
	for _, home := range []string{u.home, upDirIn(u.home).path("daemon")} {
		status, err := control.Ask(ctx, home)
		switch {
		case errors.Is(err, control.ErrNotRunning):
		case err != nil:
			return nil, err
		case status.Owner.Kind != control.OwnerElectron:
			found[home] = status
		}
	}
	return found, nil
}

func (u updater) awaitTurns(ctx context.Context) error {
	for told := 0; !u.now; {
		daemons, err := u.daemons(ctx)
		if err != nil {
			return fmt.Errorf("cannot tell whether agents are at work (--now does not ask): %w", err)
		}
		turns := 0
		for _, daemon := range daemons {
			turns += daemon.Turns
		}
		if turns == 0 {
			break
		} else if turns != told {
			told = turns
			u.cmd.PrintErrf("Waiting for %s to end. Ctrl-C is safe, and --now does not wait.\n", english.Plural(turns, "turn", ""))
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(250 * time.Millisecond):
		}
	}
	return nil
}

// renewDaemons restarts a service that runs an older version. Other daemons are their owners' to restart.
func (u updater) renewDaemons(ctx context.Context, installed string) error {
	daemons, err := u.daemons(ctx)
	if err != nil {
		return fmt.Errorf("%s is installed, but the daemon was not restarted: %w", installed, err)
	}
	for home, daemon := range daemons {
		switch {
		case release.Compare(daemon.Version, installed) >= 0:
		case daemon.Owner.Kind == control.OwnerService:
			if err := u.restartService(ctx, installed); err != nil {
				return err
			}
		default:
			u.cmd.PrintErrf("%s still runs %s, as process %d. Start it again when that suits you.\n",
				either(home == u.home, "The daemon", `"agentteam up"`), printable(daemon.Version), daemon.Process.PID)
		}
	}
	return nil
}

func (u updater) restartService(ctx context.Context, installed string) error {
	found, err := service.For(u.home)
	if err != nil {
		return err
	}
	s := homeService{found, u.cmd, u.home}
	// A daemon that has a good profile in memory would not come back with a bad one on disk.
	if err := errors.Join(s.Installed(), s.vet(ctx)); err != nil {
		return fmt.Errorf("the service was not restarted; mend this and update again: %w", err)
	}
	if err := u.awaitTurns(ctx); err != nil {
		return err
	}
	// Ctrl-C must not leave a machine that nobody can reach.
	ctx = context.WithoutCancel(ctx)
	if err := errors.Join(s.halt(ctx), s.start(ctx)); err != nil {
		return err
	}
	running, err := control.Attach(ctx, u.home)
	if err == nil && running.Version != installed {
		err = fmt.Errorf(`the service runs another copy of the program, version %s: "agentteam service install" makes it run this one`, running.Version)
	}
	return err
}
