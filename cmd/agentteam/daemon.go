package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/daemon"
	"github.com/agentteam/agentteam/daemon/control"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/quictransport"
)

func daemonCommand() *cobra.Command {
	var carrier, owner, home string
	var drain time.Duration
	cmd := &cobra.Command{
		Use:   "daemon",
		Short: "Stay connected to this machine's servers, and serve its shared folders",
		Args:  takes(),
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			config := daemon.Config{Version: version, Owner: control.Caller{Kind: control.Kind(owner), PID: os.Getppid()}}
			if config.Carrier, err = quictransport.ParseCarrier(carrier); err != nil {
				return err
			}
			if !config.Owner.Kind.Valid() {
				return fmt.Errorf("there is no owner %q: choose cli, service or electron", owner)
			}
			if home != "" { // As a variable, it reaches the commands that agents run too.
				if err := os.Setenv("AGENTTEAM_HOME", home); err != nil {
					return err
				}
			}
			return atHome(func(cmd *cobra.Command, _ []string, home string) error {
				config.Home = home
				return runDaemon(cmd.Context(), config, drain)
			})(cmd, nil)
		},
	}
	cmd.Flags().StringVar(&carrier, "carrier", string(quictransport.Auto), "what links run on: auto, quic, websocket or http2")
	cmd.Flags().DurationVar(&drain, "drain", 10*time.Second, "how long agents' turns may go on once the daemon is asked to stop")
	cmd.Flags().StringVar(&home, "home", "", "the `DIR` of the daemon's state, in place of AGENTTEAM_HOME")
	cmd.Flags().StringVar(&owner, "owner", string(control.OwnerCLI), "who starts it, and so may stop it: cli, service, or electron for the parent process")
	return cmd
}

func runDaemon(ctx context.Context, config daemon.Config, drain time.Duration) error {
	// Whoever reads the output may end first. Ignoring the signal would pass to runtimes.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if !signal.Ignored(syscall.SIGHUP) {
		var stop context.CancelFunc
		ctx, stop = signal.NotifyContext(ctx, syscall.SIGHUP)
		defer stop()
	}
	logs, err := openDaemonLog(config.Home, config.Owner.Kind == control.OwnerCLI)
	if err != nil {
		return err
	}
	defer logs.Close()
	telemetry, err := newTelemetry(ctx, "agentteam-daemon", logs.Logger)
	if err != nil {
		return err
	}
	defer telemetry.close()
	config.Logger, config.Tracer = logs.Logger, telemetry.tracer
	running, err := daemon.Start(ctx, config)
	if err != nil {
		// The log is that of whoever has the home.
		if !errors.Is(err, control.ErrRunning) && !errors.Is(err, control.ErrUnhealthy) && config.Owner.Kind != control.OwnerCLI {
			logs.Error("cannot start", "error", err)
		}
		return err
	}
	logs.keepCrashes()
	logs.Info("daemon started", "version", version, "home", config.Home, "owner", config.Owner.Kind)
	if len(running.Status()) == 0 {
		logs.Warn(profile.ErrNotJoined.Error())
	}
	select {
	case <-ctx.Done():
	case <-running.Stopping():
	}
	if turns := running.Turns(); turns > 0 {
		logs.Info("stopping once the agents' turns have ended", "turns", turns, "limit", drain.String())
	}
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drain)
	defer cancel()
	running.Drain(draining)
	logs.Info("daemon stopping", "cut_turns", running.Turns())
	return running.Close()
}

func stopCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "stop",
		Short: "Stop a daemon that was started by its command, or that the desktop application left running",
		Args:  takes(),
		RunE: atHome(func(cmd *cobra.Command, _ []string, home string) error {
			err := control.Stop(cmd.Context(), home, control.OwnerCLI)
			if err != nil && !errors.Is(err, control.ErrNotRunning) {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), either(err == nil, "The daemon has stopped.", "No daemon is running."))
			return nil
		}),
	}
}

func repairCommand() *cobra.Command {
	var server string
	cmd := &cobra.Command{
		Use:   "repair",
		Short: "Connect to a server afresh as the profile has it, and lift its quarantine",
		Args:  takes(),
		RunE: atHome(func(cmd *cobra.Command, _ []string, home string) error {
			name, err := control.Repair(cmd.Context(), home, server)
			if errors.Is(err, control.ErrNotRunning) {
				return fmt.Errorf("%w, so there is nothing to repair: the next one starts from the profile", err)
			} else if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "The daemon now has %s as the profile does. \"agentteam status\" shows whether it connects.\n", printable(name))
			return nil
		}),
	}
	serverFlag(cmd, &server)
	return cmd
}
