package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/agentteam/agentteam/api"
)

func post[T any](ctx context.Context, c *Client, route string, in any) (T, error) {
	return submit[T](ctx, c, http.MethodPost, route, in)
}

func (c *Client) remove(ctx context.Context, route string) error {
	_, err := act[struct{}](ctx, c, http.MethodDelete, route)
	return err
}

// SignInOptions says how people sign in to the server. It needs no token.
func (c *Client) SignInOptions(ctx context.Context) (api.SignInOptions, error) {
	return get[api.SignInOptions](ctx, c, "/auth")
}

// SignIn trades a name and a password for a login, which a [Session] can use.
func (c *Client) SignIn(ctx context.Context, in api.PasswordSignIn) (api.SignedIn, error) {
	return post[api.SignedIn](ctx, c, "/auth/password", in)
}

// InspectLink says what a link does, and leaves it good.
func (c *Client) InspectLink(ctx context.Context, secret string) (api.LinkInfo, error) {
	return post[api.LinkInfo](ctx, c, "/auth/link/inspect", api.LinkSecret{Secret: secret})
}

// SignInByLink spends a link on a login.
func (c *Client) SignInByLink(ctx context.Context, in api.LinkSignIn) (api.SignedIn, error) {
	return post[api.SignedIn](ctx, c, "/auth/link", in)
}

// SignOut ends the login that the client calls with.
func (c *Client) SignOut(ctx context.Context) error {
	_, err := post[struct{}](ctx, c, "/auth/sign-out", struct{}{})
	return err
}

// Me returns the caller and their workspaces.
func (c *Client) Me(ctx context.Context) (api.Me, error) { return get[api.Me](ctx, c, "/me") }

// ChangePassword sets the caller's password, and ends their other logins.
func (c *Client) ChangePassword(ctx context.Context, change api.PasswordChange) error {
	_, err := submit[struct{}](ctx, c, http.MethodPut, "/me/password", change)
	return err
}

// BindIdentity lets an identity at the server's provider sign in to the caller's account.
// It uses open as [Client.SignInByOIDC] does.
func (c *Client) BindIdentity(ctx context.Context, open func(page string) error) error {
	link, err := c.CreateLink(ctx, api.LinkToBind)
	if err != nil {
		return err
	}
	in, err := c.SignInByOIDC(ctx, api.OIDCIntent{Link: link.Secret}, "", open)
	if err != nil {
		return err
	}
	// That began a login too, which nobody holds.
	return c.RevokeLogin(ctx, in.Login)
}

// UnbindIdentity takes the OIDC identity from the caller's account, and ends their other logins.
func (c *Client) UnbindIdentity(ctx context.Context) error { return c.remove(ctx, "/me/identity") }

// CreateLink makes a one-time link to the caller's account.
func (c *Client) CreateLink(ctx context.Context, purpose api.LinkPurpose) (api.IssuedLink, error) {
	return post[api.IssuedLink](ctx, c, "/me/links", api.NewLink{Purpose: purpose})
}

// Logins lists where the caller is signed in.
func (c *Client) Logins(ctx context.Context) ([]api.Login, error) {
	list, err := get[api.Logins](ctx, c, "/me/logins")
	return list.Logins, err
}

// RevokeLogin ends one of the caller's logins.
func (c *Client) RevokeLogin(ctx context.Context, id string) error {
	return c.remove(ctx, "/me/logins/"+url.PathEscape(id))
}

// CreateToken makes an API token. Only this answer has its secret.
func (c *Client) CreateToken(ctx context.Context, token api.NewToken) (api.Token, error) {
	return post[api.Token](ctx, c, "/me/tokens", token)
}

// Tokens lists the caller's API tokens.
func (c *Client) Tokens(ctx context.Context) ([]api.Token, error) {
	list, err := get[api.Tokens](ctx, c, "/me/tokens")
	return list.Tokens, err
}

// RevokeToken ends one of the caller's API tokens, by name or ID.
func (c *Client) RevokeToken(ctx context.Context, token string) error {
	return c.remove(ctx, "/me/tokens/"+url.PathEscape(token))
}
