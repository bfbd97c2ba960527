// Command agentteam is the server, the desktop daemon and the client, in one binary.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/daemon/control"
)

// version is set by the linker.
var version = "dev"

const (
	// exitStopped is for a turn that a person ended, which a script may want to tell from one that failed.
	exitStopped = 2
	// exitRunning is for a daemon that finds another, which a host then attaches to.
	exitRunning = 3
	// exitInterrupted is what a shell reports for a command that Ctrl-C ended.
	exitInterrupted = 130
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks for a graceful end; a second one then kills as usual.
	context.AfterFunc(ctx, stop)
	if err := rootCommand().ExecuteContext(ctx); err != nil {
		if ctx.Err() != nil && (errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx))) {
			os.Exit(exitInterrupted)
		}
		fmt.Fprintln(os.Stderr, "agentteam:", printableLines(err.Error()))
		if _, stopped := errors.AsType[turnStopped](err); stopped {
			os.Exit(exitStopped)
		}
		if errors.Is(err, control.ErrRunning) {
			os.Exit(exitRunning)
		}
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:           "agentteam",
		Short:         "Reach the agents and folders of your desktops from anywhere",
		Version:       version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see \"%s --help\"", err, cmd.CommandPath())
	})
	layOutHelp(root)
	root.PersistentFlags().String("workspace", "", "`NAME` of the workspace on the server (default $AGENTTEAM_WORKSPACE, or the login's)")
	root.AddCommand(upCommand(), serverCommand(), machinesCommand(), foldersCommand(), lsCommand(), catCommand())
	root.AddCommand(changesCommand(), diffCommand(), pointsCommand(), restoreCommand())
	root.AddCommand(searchCommand(), cpCommand(), checkCommand(), rmCommand(), trashCommand(), scanCommand())
	root.AddCommand(agentCommands()...)
	root.AddCommand(desktopCommands()...)
	root.AddCommand(execCommand())
	root.AddCommand(accountCommands()...)
	root.AddCommand(sharingCommands()...)
	root.AddCommand(versionCommand())
	return root
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print this program's version", Args: takes(),
		Run: func(cmd *cobra.Command, _ []string) { fmt.Fprintln(cmd.OutOrStdout(), version) },
	}
}
