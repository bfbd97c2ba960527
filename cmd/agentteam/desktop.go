package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/daemon/control"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/daemon/service"
)

func desktopCommands() []*cobra.Command {
	return inGroup(groupDesktop,
		joinCommand(), shareCommand(), unshareCommand(), daemonCommand(), stopCommand(), serviceCommand(), handlerCommand(),
		statusCommand(), doctorCommand(), moveCommand(), repairCommand(), leaveCommand(), updateCommand())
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

func noDaemon(home string) string {
	if s, err := service.For(home); err == nil && s.Installed() == nil {
		return `No daemon is running. Start its service with "agentteam service start".`
	}
	return `No daemon is running. Start one with "agentteam daemon", or for good with "agentteam service install".`
}

func hintDaemon(cmd *cobra.Command, home string, applied control.Applied) {
	if !applied.Live {
		cmd.PrintErrln(noDaemon(home))
	}
}
