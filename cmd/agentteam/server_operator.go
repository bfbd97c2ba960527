package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/store"
)

func tokenCommand(where *dataFlags) *cobra.Command {
	var service bool
	cmd := &cobra.Command{
		Use:   "token --data DIR",
		Short: "Print a new API token of the first user",
		Args:  takes(),
		RunE: where.beside(func(cmd *cobra.Command, _ []string, data *server.Data) error {
			kind := store.PersonalToken
			if service {
				kind = store.ServiceToken
			}
			token, err := data.Token(cmd.Context(), kind)
			if err != nil {
				return err
			}
			serverURL, err := data.URL(cmd.Context())
			if errors.Is(err, server.ErrNoURL) {
				serverURL = "https://HOST:PORT"
			} else if err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), token)
			cmd.PrintErrf("The token is shown only this once. For client commands, put it in AGENTTEAM_TOKEN and set:\n  export AGENTTEAM_URL=%s AGENTTEAM_PIN=%s\n",
				shellWord(serverURL), data.Pin())
			return nil
		}),
	}
	cmd.Flags().BoolVar(&service, "service", false, "for a program: its requests are background work, and keep no link warm")
	return cmd
}

func inviteCommand(where *dataFlags) *cobra.Command {
	var user, serverURL string
	var lifetime time.Duration
	cmd := &cobra.Command{
		Use:   "invite --data DIR",
		Short: "Print a join string that enrols one machine",
		Args:  takes(),
		PreRunE: func(*cobra.Command, []string) error {
			if lifetime <= 0 {
				return errors.New("--expires must be more than zero, such as 15m or 72h")
			}
			return nil
		},
		RunE: where.beside(func(cmd *cobra.Command, _ []string, data *server.Data) error {
			join, err := data.InviteTo(cmd.Context(), workspaceOf(cmd, api.DefaultWorkspace), user, serverURL, lifetime)
			if err != nil {
				return err
			}
			printJoin(cmd, join.String(), join.URL, time.Now().Add(lifetime))
			return nil
		}),
	}
	cmd.Flags().StringVar(&user, "user", "", "`NAME` of the machine's owner (default the first user)")
	cmd.Flags().StringVar(&serverURL, "url", "", "`URL` at which this machine reaches the server (default the server's own)")
	cmd.Flags().DurationVar(&lifetime, "expires", auth.MachineInviteLifetime, "how long the join string is good")
	return cmd
}

func revokeCommand(where *dataFlags) *cobra.Command {
	return &cobra.Command{
		Use:   "revoke MACHINE --data DIR",
		Short: "End the key of a machine that was lost or reinstalled, and free its name",
		Args:  takes("MACHINE"),
		RunE: where.beside(func(cmd *cobra.Command, args []string, data *server.Data) error {
			if err := data.Revoke(cmd.Context(), workspaceOf(cmd, api.DefaultWorkspace), args[0]); err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), keyEnded(args[0]))
			return nil
		}),
	}
}

func warmPoolCommand(where *dataFlags) *cobra.Command {
	var wanted string
	return &cobra.Command{
		Use:   "warm-pool [on|off] --data DIR",
		Short: "Show or flip the emergency switch for warm links",
		Long: "Off, the server opens no warm link and closes those it has, once their requests end. Requests\n" +
			"still work, on other links. A running server follows within a second, and a restart changes nothing.",
		ValidArgs: []string{"on", "off"},
		Args:      cobra.MaximumNArgs(1),
		PreRunE: func(_ *cobra.Command, args []string) error {
			if wanted = strings.ToLower(firstArg(args)); wanted != "" && wanted != "on" && wanted != "off" {
				return fmt.Errorf("the warm pool is either on or off, not %q", args[0])
			}
			return nil
		},
		RunE: where.beside(func(cmd *cobra.Command, _ []string, data *server.Data) error {
			if wanted != "" {
				if err := data.SetWarmPool(cmd.Context(), wanted == "on"); err != nil {
					return err
				}
			}
			on, err := data.WarmPool(cmd.Context())
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), either(on, "on", "off"))
			}
			return err
		}),
	}
}

func resetPasswordCommand(where *dataFlags) *cobra.Command {
	return &cobra.Command{
		Use:   "reset-password [USER] --data DIR",
		Short: "Sign a person out everywhere, and print a link with which they set a new password",
		Long:  "Ends the password, the OIDC identity, the logins and the open invitations of USER (default the first user) at once.\nTheir API tokens and machines stay.",
		Args:  cobra.MaximumNArgs(1),
		RunE: where.beside(func(cmd *cobra.Command, args []string, data *server.Data) error {
			user, link, err := data.ResetPassword(cmd.Context(), strings.TrimSpace(firstArg(args)))
			if err == nil {
				printLink(cmd, link.URL, link.Expires, user.Name+" is signed out everywhere, and sets a new password with this link")
			}
			return err
		}),
	}
}

func printLink(cmd *cobra.Command, link string, expires time.Time, what string) {
	fmt.Fprintln(cmd.OutOrStdout(), printable(link))
	cmd.PrintErrf("%s. It works once, until %s,\nin a browser or with \"agentteam login LINK\".\n", what, expires.Local().Format(zonedTime))
}

const zonedTime = "2006-01-02 15:04 MST"

func printJoin(cmd *cobra.Command, join, place string, expires time.Time) {
	fmt.Fprintln(cmd.OutOrStdout(), printable(join))
	cmd.PrintErrf("It joins one machine to %s, until %s. On that machine, run:\n  agentteam join JOIN-STRING --name NAME\n", printable(place), expires.Local().Format(zonedTime))
}

func keyEnded(machine string) string {
	return "The key of " + printable(machine) + " has ended. With a new invite, a computer can join under that name, and takes over its agents."
}
