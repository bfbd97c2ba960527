package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/daemon/enrol"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/daemon/service"
)

func handlerCommand() *cobra.Command {
	group := &cobra.Command{
		Use: "handler", Short: "Open the web app's agentteam://join links, on Linux",
		Args: onlySubcommands, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	group.AddCommand(&cobra.Command{
		Use: "install", Short: "Have the desktop open such links in a terminal", Args: takes(),
		RunE: atHome(func(cmd *cobra.Command, _ []string, home string) error {
			path, err := service.InstallHandler(cmd.Context(), home)
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "Installed %s.\n", printable(path))
			}
			return err
		}),
	}, &cobra.Command{
		Use: "uninstall", Short: "Stop opening such links", Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			err := service.UninstallHandler()
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), "The desktop no longer opens agentteam:// links.")
			}
			return err
		},
	}, openLinkCommand())
	return group
}

func openLinkCommand() *cobra.Command {
	var home string
	var hold bool
	cmd := &cobra.Command{
		Use:   "open LINK",
		Short: "Show the server of a link, and enrol this machine if you say yes",
		Args:  takes("LINK"),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			keys := findKeyboard()
			if keys == nil {
				return errors.New(`a link needs a person's yes, so run this in a terminal; a script can use "agentteam join"`)
			}
			if home == "" {
				home, err = profile.Home()
			}
			if err == nil {
				err = joinByLink(cmd, keys, home, args[0])
			}
			if hold && cmd.Context().Err() == nil {
				if err != nil {
					cmd.PrintErrln("agentteam:", printableLines(err.Error()))
				}
				_, _ = keys.read(cmd.Context(), cmd.ErrOrStderr(), "Press Enter to close. ")
			}
			return err
		},
	}
	cmd.Flags().StringVar(&home, "home", "", "the `DIR` of the daemon's state, in place of AGENTTEAM_HOME")
	cmd.Flags().BoolVar(&hold, "hold", false, "wait for Enter at the end, for a terminal that would close")
	return cmd
}

const linkQuestion = `Add this computer to %+q?
The server's pin is %s

It will belong to whoever made this link. Go on only if that was you, just now.
Whoever controls the server can read the folders that you share with it.
With agents, they can also run any program on this computer as you.

`

// joinByLink sends nothing before a yes, since any web page can have a link opened.
func joinByLink(cmd *cobra.Command, keys *keyboard, home, link string) error {
	server, token, err := enrol.Linked(link)
	if err != nil {
		return err
	}
	// The terminal may have opened while the person was typing somewhere else.
	if err := discardTyped(keys.in); err != nil {
		return err
	}
	cmd.PrintErrf(linkQuestion, server.URL, server.Pin)
	typed, _ := keys.read(cmd.Context(), cmd.ErrOrStderr(), `Type "yes" to add it with agents, or "files" to add it without: `)
	answer := strings.ToLower(typed)
	if answer != "yes" && answer != "files" {
		return errors.New("this computer was not added, and nothing was sent")
	}
	server.Machine, server.Agents = enrol.DefaultName(), answer == "yes"
	return join(cmd, home, server, token)
}
