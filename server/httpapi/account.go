package httpapi

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/agentteam/agentteam/api"
)

const mePath = api.Prefix + "/me"

// own adds a route about the caller's own account.
func own[In, Body any](s *service, method, path, id, summary string, handle func(*exchange, *In) (Body, error)) {
	route(s, huma.Operation{OperationID: id, Method: method, Path: path, Summary: summary}, func(ctx context.Context, in *In) (Body, error) {
		e := exchangeOf(ctx)
		e.watch.Stop() // It may revoke its own credential, and should still say so.
		e.answer.Header().Set("Cache-Control", "no-store")
		return handle(e, in)
	})
}

type loginParams struct {
	ID string `path:"id"`
}

type tokenParams struct {
	Token string `path:"token" doc:"Name or ID."`
}

func (s *service) addAccount() {
	own(s, http.MethodGet, mePath, "get-me", "See who you are, and your workspaces",
		func(e *exchange, _ *struct{}) (api.Me, error) { return s.Auth.Me(e, e.caller) })
	own(s, http.MethodPut, mePath+"/password", "change-password", "Set your password, and end your other logins",
		func(e *exchange, in *struct{ Body api.PasswordChange }) (struct{}, error) {
			return struct{}{}, s.Auth.ChangePassword(e, e.caller, in.Body, addressOf(e.request))
		})
	own(s, http.MethodDelete, mePath+"/identity", "unbind-identity", "Stop signing in by OIDC, and end your other logins",
		func(e *exchange, _ *struct{}) (struct{}, error) { return struct{}{}, s.Auth.Unbind(e, e.caller) })
	own(s, http.MethodPost, mePath+"/links", "create-link", "Make a one-time link to your account",
		func(e *exchange, in *struct{ Body api.NewLink }) (api.IssuedLink, error) {
			return s.Auth.CreateLink(e, e.caller, in.Body.Purpose)
		})

	own(s, http.MethodGet, mePath+"/logins", "list-logins", "List where you are signed in",
		func(e *exchange, _ *struct{}) (api.Logins, error) { return s.Auth.Logins(e, e.caller) })
	own(s, http.MethodDelete, mePath+"/logins/{id}", "revoke-login", "End one of your logins",
		func(e *exchange, in *loginParams) (struct{}, error) {
			return struct{}{}, s.Auth.RevokeLogin(e, e.caller, in.ID)
		})

	own(s, http.MethodPost, mePath+"/tokens", "create-token", "Make an API token for one workspace",
		func(e *exchange, in *struct{ Body api.NewToken }) (api.Token, error) {
			return s.Auth.CreateToken(e, e.caller, in.Body)
		})
	own(s, http.MethodGet, mePath+"/tokens", "list-tokens", "List your API tokens",
		func(e *exchange, _ *struct{}) (api.Tokens, error) { return s.Auth.Tokens(e, e.caller) })
	own(s, http.MethodDelete, mePath+"/tokens/{token}", "revoke-token", "End one of your API tokens",
		func(e *exchange, in *tokenParams) (struct{}, error) {
			return struct{}{}, s.Auth.RevokeToken(e, e.caller, in.Token)
		})

	own(s, http.MethodPost, mePath+"/workspaces", "accept-invitation", "Join the workspace of an invitation with the account that you have",
		func(e *exchange, in *struct{ Body api.LinkSecret }) (api.Workspace, error) {
			return s.Auth.AcceptInvitation(e, e.caller, in.Body.Secret)
		})
	own(s, http.MethodPost, api.Prefix+"/workspaces", "create-workspace", "Make a workspace, as the server's administrator",
		func(e *exchange, in *struct{ Body api.Naming }) (api.Workspace, error) {
			return s.Auth.CreateWorkspace(e, e.caller, in.Body.Name)
		})
}
