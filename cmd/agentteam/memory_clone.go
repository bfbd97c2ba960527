package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/internal/notes"
)

func memoryCloneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "clone NAME [DIR]", Short: "Clone a Memory with git, to edit, pull and push",
		Long: "Clone a Memory with git. Its git pull and git push go through this program, so they use your login and the server's pin.",
		Args: func(cmd *cobra.Command, args []string) error {
			return takes([]string{"NAME", "DIR"}[:min(max(len(args), 1), 2)]...)(cmd, args)
		},
	}
	return clientCommand(cmd, func(c *client.Client, args []string) error {
		m, err := c.Memory(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		program, err := os.Executable()
		if err != nil {
			return err
		}
		// Git runs this as a command line, in which it puts the service for %S.
		escape := strings.NewReplacer("%", "%%", " ", "% ").Replace
		remote := "ext::" + escape(program) + " memory relay -- %S " + escape(c.Workspace) + " " + escape(m.ID)
		git := exec.CommandContext(cmd.Context(), "git", "-c", "init.defaultBranch=main", "clone", "--config", "protocol.ext.allow=user", "--", remote, append(args, "./"+m.Name)[1])
		git.Stdout, git.Stderr = cmd.OutOrStdout(), cmd.ErrOrStderr()
		if err := git.Run(); err != nil {
			return fmt.Errorf("git clone: %w", err)
		}
		return nil
	})
}

// memoryRelayCommand is the remote of a clone.
func memoryRelayCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "relay SERVICE WORKSPACE MEMORY", Hidden: true, Args: takes("SERVICE", "WORKSPACE", "MEMORY")}
	return clientCommand(cmd, func(c *client.Client, args []string) error {
		c.Workspace = args[1]
		refs, err := c.MemoryRefs(cmd.Context(), args[2], args[0])
		if err != nil {
			return err
		}
		defer refs.Close()
		return notes.Relay(cmd.Context(), func(ctx context.Context, service string, request io.Reader) (io.ReadCloser, error) {
			return c.MemoryGit(ctx, args[2], service, request)
		}, args[0], refs, cmd.InOrStdin(), cmd.OutOrStdout())
	})
}
