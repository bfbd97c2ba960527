package main

import (
	"cmp"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
)

// The longest lifetimes that the API takes.
const (
	longestInvite = 30 * 24 * time.Hour
	longestToken  = 3650 * 24 * time.Hour
)

func accountCommands() []*cobra.Command {
	return inGroup(groupPeople,
		loginCommand(), logoutCommand(),
		commandFamily("account", "Your password, and where you are signed in",
			showAccountCommand(), passwordCommand(), linkCommand(), loginsCommand(), revokeLoginCommand(), bindCommand(), unbindCommand()),
		commandFamily("api-token", "Tokens for your scripts and programs", createTokenCommand(), listTokensCommand(), revokeTokenCommand()),
		workspaceCommands(), peopleCommands(), machineCommands(), auditCommand())
}

// changeCommand makes a client command that does one thing, and says so in a sentence.
func changeCommand(cmd *cobra.Command, change func(cmd *cobra.Command, c *client.Client, args []string) (done string, err error)) *cobra.Command {
	return clientCommand(cmd, func(c *client.Client, args []string) error {
		done, err := change(cmd, c, args)
		if err == nil {
			fmt.Fprintln(cmd.OutOrStdout(), printableLines(done))
		}
		return err
	})
}

// tableCommand makes a client command that prints what fetch gives, as JSON or as the rows of a table.
func tableCommand[T any](cmd *cobra.Command, fetch func(*cobra.Command, *client.Client) (T, error), rows func(T, textTable), headings ...string) *cobra.Command {
	cmd.Args = takes()
	return listingCommand(cmd, func(c *client.Client, _ []string, asJSON bool) error {
		value, err := fetch(cmd, c)
		if err != nil {
			return err
		} else if asJSON {
			return printJSON(cmd.OutOrStdout(), value)
		}
		table := newTable(cmd.OutOrStdout(), headings...)
		rows(value, table)
		return table.Flush()
	})
}

// expiresFlag adds --expires, and returns it in seconds: 0 unless it is given.
func expiresFlag(cmd *cobra.Command, most time.Duration, usage string) *int {
	seconds := new(int)
	cmd.Flags().Func("expires", usage, func(typed string) error {
		lifetime, err := time.ParseDuration(typed)
		if *seconds = int(lifetime.Seconds()); err != nil || *seconds <= 0 || lifetime > most {
			return fmt.Errorf("give a time such as 15m or 72h, and at most %.0fh", most.Hours())
		}
		return nil
	})
	return seconds
}

func showAccountCommand() *cobra.Command {
	return tableCommand(&cobra.Command{Use: "show", Short: "Show who you are"},
		func(cmd *cobra.Command, c *client.Client) (api.Me, error) { return c.Me(cmd.Context()) },
		func(me api.Me, table textTable) {
			table.row(me.User.Name, either(me.User.Admin, "yes", "no"), either(me.User.HasPassword, "set", ""), either(me.User.HasIdentity, "bound", ""))
		}, "NAME", "ADMINISTRATOR", "PASSWORD", "OIDC")
}

func passwordCommand() *cobra.Command {
	return changeCommand(&cobra.Command{
		Use: "password", Short: "Change your password, and end your other logins", Args: takes(),
		Long: "Changes your password, and ends your other logins.\nA script gives the current one, if there is one, and the new one as lines of standard input.",
	}, func(cmd *cobra.Command, c *client.Client, _ []string) (string, error) {
		var change api.PasswordChange
		ask := newPrompter(cmd)
		me, err := c.Me(cmd.Context())
		if err == nil && me.User.HasPassword {
			change.Current, err = ask.password("Current password: ")
		}
		if err == nil {
			change.New, err = ask.newPassword()
		}
		if err == nil {
			err = c.ChangePassword(cmd.Context(), change)
		}
		return "The password is changed, and your other logins have ended. API tokens still work.", err
	})
}

func linkCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "link", Short: "Print a one-time link that signs you in on a phone or another computer", Args: takes()}
	return clientCommand(cmd, func(c *client.Client, _ []string) error {
		link, err := c.CreateLink(cmd.Context(), api.LinkToSignIn)
		if err == nil {
			printLink(cmd, link.URL, link.Expires, "Whoever opens this link is signed in as you")
		}
		return err
	})
}

func loginsCommand() *cobra.Command {
	return tableCommand(&cobra.Command{Use: "logins", Short: "List where you are signed in"},
		func(cmd *cobra.Command, c *client.Client) (list api.Logins, err error) {
			list.Logins, err = c.Logins(cmd.Context())
			return list, err
		},
		func(list api.Logins, table textTable) {
			for _, l := range list.Logins {
				table.row(l.ID, localTime(l.Created), localTime(l.Expires), l.Method, l.Address, l.Device+either(l.Current, " (this one)", ""))
			}
		}, "ID", "SINCE", "UNTIL", "BY", "FROM", "DEVICE")
}

func revokeLoginCommand() *cobra.Command {
	return changeCommand(&cobra.Command{Use: "revoke LOGIN", Short: "End one of your logins, by its ID", Args: takes("LOGIN")},
		func(cmd *cobra.Command, c *client.Client, args []string) (string, error) {
			return "The login has ended.", c.RevokeLogin(cmd.Context(), args[0])
		})
}

func bindCommand() *cobra.Command {
	return changeCommand(&cobra.Command{Use: "bind", Short: "Let your identity at the server's OIDC provider sign in to this account", Args: takes()},
		func(cmd *cobra.Command, c *client.Client, _ []string) (string, error) {
			return `The identity is bound. It signs in with "agentteam login --oidc".`, c.BindIdentity(cmd.Context(), showPage(cmd))
		})
}

func unbindCommand() *cobra.Command {
	return changeCommand(&cobra.Command{Use: "unbind", Short: "Stop signing in by OIDC, and end your other logins", Args: takes()},
		func(cmd *cobra.Command, c *client.Client, _ []string) (string, error) {
			return "The identity no longer signs in, and your other logins have ended.", c.UnbindIdentity(cmd.Context())
		})
}

func createTokenCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "create NAME", Short: "Print a new token that acts for you in this workspace", Args: takes("NAME")}
	service := cmd.Flags().Bool("service", false, "for a program: its requests are background work, and it can grant nothing")
	expires := expiresFlag(cmd, longestToken, "the `TIME` for which it is good (default until it is revoked)")
	return clientCommand(cmd, func(c *client.Client, args []string) error {
		options, err := c.SignInOptions(cmd.Context())
		if err != nil {
			return err
		}
		token, err := c.CreateToken(cmd.Context(), api.NewToken{Name: args[0], Workspace: c.Workspace, Service: *service, ExpiresIn: *expires})
		if err == nil {
			fmt.Fprintln(cmd.OutOrStdout(), printable(token.Secret))
			cmd.PrintErrf("The token is shown only this once. For client commands, put it in AGENTTEAM_TOKEN and set:\n  export AGENTTEAM_URL=%s AGENTTEAM_PIN=%s AGENTTEAM_WORKSPACE=%s\n",
				shellWord(c.URL()), shellWord(options.Pin), shellWord(token.Workspace))
		}
		return err
	})
}

func listTokensCommand() *cobra.Command {
	return tableCommand(&cobra.Command{Use: "list", Short: "List your tokens"},
		func(cmd *cobra.Command, c *client.Client) (list api.Tokens, err error) {
			list.Tokens, err = c.Tokens(cmd.Context())
			return list, err
		},
		func(list api.Tokens, table textTable) {
			for _, t := range list.Tokens {
				table.row(t.ID, t.Name, either(t.Service, "service", "personal"), cmp.Or(t.Workspace, "(all)"), localTime(t.Created), either(t.Expires.IsZero(), "", localTime(t.Expires)))
			}
		}, "ID", "NAME", "KIND", "WORKSPACE", "SINCE", "UNTIL")
}

func revokeTokenCommand() *cobra.Command {
	return changeCommand(&cobra.Command{Use: "revoke TOKEN", Short: "End a token, by its name or ID", Args: takes("TOKEN")},
		func(cmd *cobra.Command, c *client.Client, args []string) (string, error) {
			return "The token has ended.", c.RevokeToken(cmd.Context(), args[0])
		})
}
