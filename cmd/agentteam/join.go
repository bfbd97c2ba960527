package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/daemon/control"
	"github.com/agentteam/agentteam/daemon/enrol"
	"github.com/agentteam/agentteam/daemon/profile"
)

// caFileFlag stores an absolute path, since the daemon runs somewhere else.
func caFileFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().Func("ca-file", "also trust the certificate authorities in this PEM `FILE`", func(typed string) (err error) {
		*path, err = profile.Absolute(typed)
		return err
	})
}

func joinCommand() *cobra.Command {
	var name, caFile string
	var noAgents bool
	cmd := &cobra.Command{
		Use:   "join JOIN",
		Short: "Enrol this machine with a server",
		Long:  "Enrol this machine with a server. JOIN is what \"agentteam machine invite\" printed,\nor on the server \"agentteam server invite\".\nThe server sees no file until you share a folder.",
		Args:  takes("JOIN"),
		RunE: atHome(func(cmd *cobra.Command, args []string, home string) error {
			server, token, err := enrol.Invited(args[0], caFile)
			if err != nil {
				return err
			}
			server.Machine, server.Agents = strings.TrimSpace(name), !noAgents
			return join(cmd, home, server, token)
		}),
	}
	cmd.Flags().StringVar(&name, "name", enrol.DefaultName(), "this machine's `NAME` on the server")
	cmd.Flags().BoolVar(&noAgents, "no-agents", false, "never let this server run agents here")
	caFileFlag(cmd, &caFile)
	return cmd
}

func join(cmd *cobra.Command, home string, server profile.Server, token string) error {
	joined, err := enrol.Join(cmd.Context(), home, server, token)
	if err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Joined %s as %s. This machine now belongs to %s, in the workspace %s.\n",
		printable(server.URL), printable(joined.Machine), printable(joined.Owner), printable(joined.Workspace))
	cmd.PrintErrln(`Share a folder with "agentteam share DIR".`)
	hintDaemon(cmd, home, joined.Applied)
	return nil
}

func moveCommand() *cobra.Command {
	var server string
	var to enrol.Destination
	cmd := &cobra.Command{
		Use:   "move URL",
		Short: "Follow a server to its new URL",
		Long:  "Follow a server to its new URL. It is saved only if the server there shows the pinned key.",
		Args:  takes("URL"),
		RunE: atHome(func(cmd *cobra.Command, args []string, home string) error {
			to.URL = args[0]
			applied, err := enrol.Move(cmd.Context(), home, server, to)
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "The server %s is now reached at %s.\n", applied.Server, printable(args[0]))
			hintDaemon(cmd, home, applied)
			return nil
		}),
	}
	serverFlag(cmd, &server)
	caFileFlag(cmd, &to.CAFile)
	cmd.Flags().BoolVar(&to.TrustCertificate, "trust-certificate", false, "accept a valid certificate in place of the pinned key, for a server behind a reverse proxy")
	return cmd
}

func leaveCommand() *cobra.Command {
	change := profile.Change{Leave: true}
	cmd := &cobra.Command{
		Use:   "leave",
		Short: "Disconnect from a server, and forget its key and what was shared with it",
		Args:  takes(),
		RunE: atHome(func(cmd *cobra.Command, _ []string, home string) error {
			applied, err := control.Apply(cmd.Context(), home, change)
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Left %s. Joining it again takes a new invite.\n", applied.Server)
			return nil
		}),
	}
	serverFlag(cmd, &change.Server)
	return cmd
}
