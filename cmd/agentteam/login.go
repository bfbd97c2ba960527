package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/daemon/userauth"
	"github.com/agentteam/agentteam/quictransport"
)

func loginEnded(err error) bool {
	problem, ok := errors.AsType[*api.Problem](err)
	return ok && problem.Code == api.CodeUnauthenticated
}

// signingIn is one run of "login".
type signingIn struct {
	prompter
	user   string
	byOIDC bool

	before savedLogin
	server access
	// secret is a link's.
	secret string
	client *client.Client
}

func loginCommand() *cobra.Command {
	var s signingIn
	cmd := &cobra.Command{
		Use:   "login [URL|LINK]",
		Short: "Sign in to a server, by password, by OIDC or with a one-time link",
		Long:  "Signs in and saves the login for the other commands. Without an argument it is the last server.\nA script gives --user, the password on standard input, and a link or AGENTTEAM_PIN.",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s.prompter = newPrompter(cmd)
			return s.run(strings.TrimSpace(strings.Join(args, "")))
		},
	}
	cmd.Flags().StringVar(&s.user, "user", "", "your account's `NAME`, or the one that a new account is to have")
	cmd.Flags().BoolVar(&s.byOIDC, "oidc", false, "sign in at the server's OIDC provider, in a browser on this computer")
	return cmd
}

func (s *signingIn) run(target string) (err error) {
	if s.before, err = readLogin(); err != nil && !errors.Is(err, errDamagedLogin) {
		return err
	}
	if err := s.locate(target); err != nil {
		return err
	}
	options, err := s.reach()
	if err != nil {
		return err
	}
	var link api.LinkInfo
	if s.secret != "" {
		if link, err = s.client.InspectLink(s.cmd.Context(), s.secret); err != nil {
			return err
		}
	} else if !options.SetUp {
		s.cmd.PrintErrln("This server's administrator has no password yet. It prints a link for that when it starts.")
	}
	if link.Purpose == api.LinkToJoin && s.user == "" && !s.byOIDC && s.before.URL == s.server.URL && s.before.Refresh != "" {
		if err := s.joinAsSaved(); !loginEnded(err) {
			return err
		}
	}
	in, err := s.signIn(options, link)
	if err != nil {
		return err
	}
	return s.save(in)
}

// locate finds the server, and the pin that it is already known by, if any.
func (s *signingIn) locate(target string) (err error) {
	if strings.Contains(target, "#") || strings.HasSuffix(target, api.SignInPage) || strings.HasSuffix(target, api.InvitePage) {
		link, err := api.ParseLink(target)
		if err == nil {
			var server userauth.Server
			server, err = userauth.ParseServer(link.URL, link.Pin)
			s.server.URL, s.server.Pin, s.secret = server.URL, server.Pin, link.Secret
		}
		return err
	}
	if target = cmp.Or(target, s.before.URL); target == "" {
		return errors.New("name the server: agentteam login https://HOST:PORT, or the link that you were given")
	}
	if s.server.URL, err = userauth.ParseURL(target); err != nil {
		return err
	}
	s.server.Pin, err = pinFromEnvironment()
	if s.server.URL == s.before.URL {
		s.server.Pin = cmp.Or(s.server.Pin, s.before.Pin)
	}
	return err
}

// reach makes the client. A server with neither a known pin nor a valid certificate is
// sent nothing until a person has confirmed its pin.
func (s *signingIn) reach() (api.SignInOptions, error) {
	transport, err := transportTo(s.server.URL, s.server.Pin)
	if err != nil {
		return api.SignInOptions{}, err
	}
	s.client = client.New(s.server.URL, "", transport)
	options, err := s.client.SignInOptions(s.cmd.Context())
	offered, untrusted := quictransport.OfferedPin(err)
	if !untrusted || s.server.Pin != (quictransport.Pin{}) || s.keys == nil {
		return options, err
	}
	s.cmd.PrintErrf("No certificate authority vouches for %s. Its pin is\n  %s\n", printable(s.server.URL), offered)
	answer, err := s.line("Is that the pin which the server printed when it started? [y/N] ", "")
	if answer = strings.ToLower(answer); err != nil || answer != "y" && answer != "yes" {
		return options, cmp.Or(err, errors.New("the pin was not confirmed, so nothing was sent"))
	}
	s.server.Pin = offered
	return s.reach()
}

func (s *signingIn) joinAsSaved() error {
	c, err := s.before.client()
	if err != nil {
		return err
	}
	workspace, err := c.AcceptInvitation(s.cmd.Context(), s.secret)
	if err != nil {
		return err
	}
	fmt.Fprintf(s.cmd.OutOrStdout(), "Joined the workspace %s as %s.\n", printable(workspace.Name), printable(s.before.User))
	return useWorkspace(s.cmd, workspace)
}

func (s *signingIn) signIn(options api.SignInOptions, link api.LinkInfo) (in api.SignedIn, err error) {
	ctx := s.cmd.Context()
	host, _ := os.Hostname() // Without one, the login has a plainer name.
	request := api.LinkSignIn{LoginRequest: api.LoginRequest{Device: strings.TrimSpace("agentteam " + host)}, LinkSecret: api.LinkSecret{Secret: s.secret}, Name: s.user}
	if link.Purpose == api.LinkToSignIn {
		return s.client.SignInByLink(ctx, request)
	}
	if options.OIDC != nil && !s.byOIDC && s.user == "" && s.keys != nil {
		answer, err := s.line("Sign in with "+printable(options.OIDC.Name)+", in a browser? [Y/n] ", "y")
		if err != nil {
			return in, err
		}
		s.byOIDC = strings.EqualFold(answer[:1], "y")
	}
	if s.byOIDC {
		return s.client.SignInByOIDC(ctx, api.OIDCIntent{Link: s.secret, Name: s.user}, request.Device, showPage(s.cmd))
	}
	if link.Purpose == api.LinkToJoin {
		s.cmd.PrintErrf("%s invites you to the workspace %s. Choose a name and a password, or give those of your account.\n", printable(link.User), printable(link.Workspace))
	}
	if request.Name == "" && link.Purpose != api.LinkToReset {
		usual := either(link.Purpose == api.LinkToSetUp, link.User, either(s.before.URL == s.server.URL, s.before.User, ""))
		if request.Name, err = s.line("Name"+either(usual == "", "", " ["+printable(usual)+"]")+": ", usual); err != nil {
			return in, err
		} else if request.Name == "" {
			return in, errors.New("give your name with --user")
		}
	}
	if s.secret == "" {
		if request.Password, err = s.password("Password: "); err != nil {
			return in, err
		}
		return s.client.SignIn(ctx, api.PasswordSignIn{LoginRequest: request.LoginRequest, Name: request.Name, Password: request.Password})
	}
	if request.Password, err = s.newPassword(); err != nil {
		return in, err
	}
	return s.client.SignInByLink(ctx, request)
}

// showPage opens a browser only for a person at a terminal, who can also open it by hand.
func showPage(cmd *cobra.Command) func(string) error {
	return func(page string) error {
		cmd.PrintErrf("Go on in a browser on this computer:\n  %s\n", printable(page))
		if isTerminal(os.Stderr) {
			browser.Stdout, browser.Stderr = nil, nil
			go browser.OpenURL(page) //nolint:errcheck // the URL is printed, and some openers run as long as the browser does
		}
		return nil
	}
}

func (s *signingIn) save(in api.SignedIn) error {
	if in.Tokens == nil {
		return errors.New("the server gave no tokens")
	}
	login := savedLogin{URL: s.server.URL, Pin: s.server.Pin, User: in.User.Name, Workspace: api.DefaultWorkspace, Credentials: client.CredentialsOf(*in.Tokens)}
	if in.Joined != nil {
		login.Workspace = in.Joined.Name
	} else if s.before.URL == login.URL {
		login.Workspace = s.before.Workspace
	}
	login.Workspace = workspaceOf(s.cmd, login.Workspace)
	if len(in.Workspaces) > 0 {
		login.Workspace = in.Workspaces[max(0, slices.IndexFunc(in.Workspaces, isWorkspace(login.Workspace)))].Name
	}
	var replaced savedLogin
	if err := changeLogin(s.cmd.Context(), func(saved *savedLogin) error { replaced, *saved = *saved, login; return nil }); err != nil {
		return err
	}
	fmt.Fprintf(s.cmd.OutOrStdout(), "Signed in to %s as %s, in the workspace %s.\n", printable(login.URL), printable(login.User), printable(login.Workspace))
	if replaced.Refresh != "" {
		if err := replaced.signOut(s.cmd.Context()); err != nil {
			s.cmd.PrintErrf("The login before, to %s, is forgotten but could not be ended: %s\n", printable(replaced.URL), printable(err.Error()))
		}
	}
	return nil
}

func logoutCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "logout",
		Short: "End the saved login",
		Args:  takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			var login savedLogin
			err := changeLogin(cmd.Context(), func(saved *savedLogin) error {
				login, saved.Credentials = *saved, client.Credentials{}
				return nil
			})
			if err != nil {
				return err
			}
			if login.Refresh == "" {
				cmd.PrintErrln("No login is saved.")
				return nil
			}
			if err := login.signOut(cmd.Context()); err != nil {
				return fmt.Errorf(`the login is gone from this computer, but the server was not told, so end it from another with "agentteam account logins": %w`, err)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Signed out of %s.\n", printable(login.URL))
			return nil
		},
	}
}
