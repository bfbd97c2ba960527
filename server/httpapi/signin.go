package httpapi

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/auth"
)

const (
	authPath    = api.Prefix + "/auth"
	signOutPath = authPath + "/sign-out"
	// maxPublicBody is small, since anyone may send it.
	maxPublicBody = 8 << 10
)

// public adds a POST that needs no credential, and that no other site's page may send.
func public[In, Body any](s *service, path, id, summary string, handle func(*exchange, In) (Body, error)) {
	operation := huma.Operation{OperationID: id, Method: http.MethodPost, Path: authPath + path, Summary: summary, Security: anyone, MaxBodyBytes: maxPublicBody}
	route(s, operation, func(ctx context.Context, in *struct{ Body In }) (body Body, err error) {
		e := exchangeOf(ctx)
		e.answer.Header().Set("Cache-Control", "no-store")
		if err := sameOrigin(e.request); err != nil {
			return body, err
		}
		return handle(e, in.Body)
	})
}

func (s *service) addSignIn() {
	route(s, huma.Operation{OperationID: "get-sign-in-options", Method: http.MethodGet, Path: authPath, Summary: "See how people sign in here", Security: anyone},
		func(ctx context.Context, _ *struct{}) (api.SignInOptions, error) { return s.Auth.Options(ctx) })
	public(s, "/password", "sign-in-by-password", "Sign in with a name and a password", func(e *exchange, in api.PasswordSignIn) (api.SignedIn, error) {
		grant, err := s.Auth.SignIn(e, in.Name, in.Password, clientOf(e, in.LoginRequest))
		return s.welcome(e, grant), err
	})
	public(s, "/link/inspect", "inspect-link", "See what a one-time link does, without spending it", func(e *exchange, in api.LinkSecret) (api.LinkInfo, error) {
		return s.Auth.InspectLink(e, in.Secret)
	})
	public(s, "/link", "sign-in-by-link", "Spend a one-time link on a login", func(e *exchange, in api.LinkSignIn) (api.SignedIn, error) {
		grant, err := s.Auth.SignInByLink(e, in, clientOf(e, in.LoginRequest))
		return s.welcome(e, grant), err
	})
	public(s, "/refresh", "refresh-login", "Trade a refresh token for the next pair of tokens", func(e *exchange, in api.RefreshRequest) (api.LoginTokens, error) {
		return s.Auth.Refresh(e, in.Refresh)
	})
	own(s, http.MethodPost, signOutPath, "sign-out", "End the login that this request came by", func(e *exchange, _ *struct{}) (struct{}, error) {
		if e.caller.Browser {
			s.setCookie(e, loginCookie, "", 0)
		}
		return struct{}{}, s.Auth.SignOut(e, e.caller)
	})
	s.addOIDC()
}

func clientOf(e *exchange, login api.LoginRequest) auth.Client {
	return auth.Client{Address: addressOf(e.request), Browser: login.Browser, Device: fmt.Sprintf("%.200s", cmp.Or(login.Device, e.request.UserAgent()))}
}

// welcome gives a browser its cookie, and ends the login that the cookie stood for before.
func (s *service) welcome(e *exchange, grant auth.Grant) api.SignedIn {
	if grant.Cookie != "" {
		if before, err := s.browserOf(e); err == nil {
			_ = s.Auth.SignOut(e, before) // It would expire by itself.
		}
		s.setCookie(e, loginCookie, grant.Cookie, time.Until(grant.Expires))
	}
	return grant.SignedIn
}
