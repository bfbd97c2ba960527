package gateway

import (
	"context"
	"strings"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/daemon/enrol"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/daemon/userauth"
)

// callLimit bounds a call for which a person waits, and which has no use without its answer.
const callLimit = 20 * time.Second

func deviceName() string { return "Desktop app on " + enrol.DefaultName() }

func parseLink(text string) (server userauth.Server, secret string, err error) {
	link, err := api.ParseLink(text)
	if err == nil {
		server, err = userauth.ParseServer(link.URL, link.Pin)
	}
	return server, link.Secret, err
}

func (g *Gateway) probe(ctx context.Context, in *withBody[ProbeRequest]) (Probe, error) {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	var (
		server userauth.Server
		secret string
	)
	join, err := api.ParseJoin(in.Body.URL)
	switch {
	case err == nil:
		server, err = userauth.ParseServer(join.URL, join.Pin)
	case strings.Contains(in.Body.URL, "#"):
		server, secret, err = parseLink(in.Body.URL)
	case !strings.Contains(in.Body.URL, "atjoin_"):
		server.URL, err = userauth.ParseURL(in.Body.URL)
	}
	if err != nil {
		return Probe{}, badRequest(err)
	}
	var (
		found   Probe
		options api.SignInOptions
	)
	given := server != userauth.Server{URL: server.URL}
	if server.CAFile = g.caFileAt(server.URL); !given {
		server, options, err = userauth.Meet(ctx, server.URL, server.CAFile)
	} else {
		err = server.Call(func(c *client.Client) (err error) {
			if options, err = c.SignInOptions(ctx); err == nil && secret != "" {
				found.Link = new(api.LinkInfo)
				*found.Link, err = c.InspectLink(ctx, secret)
			}
			return err
		})
	}
	found.URL, found.Pin, found.Trust = server.URL, server.Pin.String(), g.trust(server, given)
	found.Password, found.SetUp = options.Password, options.SetUp
	if options.OIDC != nil {
		found.OIDC = options.OIDC.Name
	}
	return found, remoteProblem(err)
}

// caFileAt is the CA file with which this computer has joined at an address, or else
// signed in there. A new sign-in is the way out of a login whose file is gone.
func (g *Gateway) caFileAt(address string) string {
	if caFile := userauth.CAFileAt(g.config.Profile.Current(), address); caFile != "" {
		return caFile
	}
	_ = g.logins.Load() // signing in reports it
	for _, account := range g.logins.Accounts() {
		if account.URL != address {
			continue
		}
		if _, err := profile.Roots(account.CAFile); err == nil {
			return account.CAFile
		}
	}
	return ""
}

// trust compares a pin with those under which this computer has signed in or joined at that address.
func (g *Gateway) trust(server userauth.Server, cameInLink bool) string {
	_ = g.logins.Load() // without the logins, the person is asked once more
	var known []userauth.Server
	for _, account := range g.logins.Accounts() {
		known = append(known, account.Server)
	}
	for _, entry := range g.config.Profile.Current().Servers {
		address, _ := userauth.ParseURL(entry.URL) // the profile has checked it
		known = append(known, userauth.Server{URL: address, Pin: entry.Pin})
	}
	trust := "new"
	if cameInLink {
		trust = "known"
	}
	for _, other := range known {
		if other.URL == server.URL && other.Pin == server.Pin {
			return "known"
		} else if other.URL == server.URL {
			trust = "changed"
		}
	}
	return trust
}

func (g *Gateway) signInByPassword(ctx context.Context, in *withBody[PasswordSignIn]) (SignedIn, error) {
	server, err := userauth.ParseServer(in.Body.URL, in.Body.Pin)
	if err != nil {
		return SignedIn{}, badRequest(err)
	}
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	return g.signIn(ctx, server, func(c *client.Client) (api.SignedIn, error) {
		return c.SignIn(ctx, api.PasswordSignIn{LoginRequest: api.LoginRequest{Device: deviceName()}, Name: in.Body.Name, Password: in.Body.Password})
	})
}

func (g *Gateway) signInByLink(ctx context.Context, in *withBody[LinkSignIn]) (SignedIn, error) {
	server, secret, err := parseLink(in.Body.Link)
	if err != nil {
		return SignedIn{}, badRequest(err)
	}
	// The link works once, so its login is saved even if the window stops waiting.
	ctx, cancel := context.WithTimeout(g.life, callLimit)
	defer cancel()
	return g.signIn(ctx, server, func(c *client.Client) (api.SignedIn, error) {
		return c.SignInByLink(ctx, api.LinkSignIn{
			LoginRequest: api.LoginRequest{Device: deviceName()}, LinkSecret: api.LinkSecret{Secret: secret}, Name: in.Body.Name, Password: in.Body.Password,
		})
	})
}

// signIn leaves selections alone: the same person's targets keep their IDs.
func (g *Gateway) signIn(ctx context.Context, server userauth.Server, how func(*client.Client) (api.SignedIn, error)) (SignedIn, error) {
	if err := g.quarantineOf(server); err != nil {
		return SignedIn{}, err
	}
	server.CAFile = g.caFileAt(server.URL)
	var joined string
	account, err := g.logins.SignIn(ctx, server, func(c *client.Client) (api.SignedIn, error) {
		login, err := how(c)
		if login.Joined != nil {
			joined = login.Joined.ID
		}
		return login, err
	})
	if err != nil {
		return SignedIn{}, remoteProblem(err)
	}
	return SignedIn{ServerURL: account.URL, User: account.User.Name, Joined: joined, Targets: g.list(func(t target) bool { return t.account == account })}, nil
}

// logOut leaves this computer's machine, which has a key of its own.
func (g *Gateway) logOut(ctx context.Context, in *withBody[*Logout]) (struct{}, error) {
	w := visitOf(ctx).window
	if err := g.logins.Load(); err != nil {
		return struct{}{}, err
	}
	var address string
	if in.Body != nil && in.Body.ServerURL != "" {
		var err error
		if address, err = userauth.ParseURL(in.Body.ServerURL); err != nil {
			return struct{}{}, badRequest(err)
		}
	} else if now, err := g.selected(ctx, w); err != nil {
		return struct{}{}, err
	} else {
		address = now.ServerURL
	}
	if err := g.logins.SignOut(ctx, address); err != nil {
		return struct{}{}, err
	}
	if _, ok := g.lookUp(g.logins.Last()); !ok {
		g.remember("")
	}
	g.config.Sessions.Revoke(w.session.ID)
	return struct{}{}, nil
}
