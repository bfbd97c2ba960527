package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/daemon"
	"github.com/agentteam/agentteam/daemon/control"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/quictransport"
)

func desktopCommands() []*cobra.Command {
	commands := []*cobra.Command{
		joinCommand(), shareCommand(), unshareCommand(), daemonCommand(),
		statusCommand(), doctorCommand(), moveCommand(), leaveCommand(),
	}
	for _, cmd := range commands {
		cmd.GroupID = groupDesktop
	}
	return commands
}

// atHome gives a command the directory of this user's state.
func atHome(run func(cmd *cobra.Command, args []string, home string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		home, err := profile.Home()
		if err != nil {
			return fmt.Errorf("%w: set AGENTTEAM_HOME", err)
		}
		return run(cmd, args, home)
	}
}

func serverFlag(cmd *cobra.Command, server *string) {
	cmd.Flags().StringVar(server, "server", "", "the server's `NAME` in \"agentteam status\", if this machine has joined several")
}

func hintDaemon(cmd *cobra.Command, applied control.Applied) {
	if !applied.Live {
		cmd.PrintErrln(`No daemon is running. Start one with "agentteam daemon".`)
	}
}

func daemonCommand() *cobra.Command {
	var carrier string
	cmd := &cobra.Command{
		Use:   "daemon",
		Short: "Stay connected to this machine's servers, and serve its shared folders",
		Args:  takes(),
		RunE: atHome(func(cmd *cobra.Command, _ []string, home string) error {
			chosen, err := quictransport.ParseCarrier(carrier)
			if err != nil {
				return err
			}
			return runDaemon(cmd.Context(), daemon.Config{Home: home, Carrier: chosen, Version: version})
		}),
	}
	cmd.Flags().StringVar(&carrier, "carrier", string(quictransport.Auto), "what links run on: auto, quic, websocket or http2")
	return cmd
}

func runDaemon(ctx context.Context, config daemon.Config) error {
	logger, err := newLogger()
	if err != nil {
		return err
	}
	telemetry, err := newTelemetry(ctx, "agentteam-daemon", logger)
	if err != nil {
		return err
	}
	defer telemetry.close()
	config.Logger, config.Tracer = logger, telemetry.tracer
	running, err := daemon.Start(ctx, config)
	if err != nil {
		return err
	}
	logger.Info("daemon started", "version", version, "home", config.Home)
	if len(running.Status()) == 0 {
		logger.Warn(profile.ErrNotJoined.Error())
	}
	<-ctx.Done()
	return running.Close()
}
