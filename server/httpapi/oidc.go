package httpapi

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"golang.org/x/oauth2"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/session/remote"
)

const (
	oidcCallbackPath = authPath + "/oidc/callback"
	flowLifetime     = 10 * time.Minute
)

var errNotLoopback = remote.Errorf(remote.CodeBadRequest, "A native client's redirect_uri must be on loopback, such as http://127.0.0.1:49152/callback.")

// flow is a browser's sign-in while it is at the provider. It waits in a cookie, which
// ties the return to that browser and lets any node take it.
type flow struct {
	api.OIDCSignIn
	State string `json:"state"`
}

type callbackParams struct {
	State string `query:"state"`
	Code  string `query:"code"`
}

type redirect struct {
	Location string `header:"Location" doc:"The web app, or /signin?error=CODE."`
}

func (s *service) addOIDC() {
	public(s, "/oidc/start", "start-oidc", "Begin a browser's sign-in at the OIDC provider", s.startOIDC)
	huma.Register(s.huma, huma.Operation{
		OperationID: "finish-oidc", Method: http.MethodGet, Path: oidcCallbackPath, Summary: "Where the provider sends a browser back to",
		Security: anyone, DefaultStatus: http.StatusSeeOther,
	}, func(ctx context.Context, in *callbackParams) (*redirect, error) {
		e := exchangeOf(ctx)
		if err := s.finishOIDC(e, in); err != nil {
			problem := s.problem(http.Header{}, err)
			e.record.Status = problem.Status
			return &redirect{api.SignInPage + "?error=" + problem.Code}, nil
		}
		return &redirect{"/"}, nil
	})

	public(s, "/oidc/authorize", "authorize-oidc", "Begin a native client's sign-in at the OIDC provider", func(_ *exchange, in api.OIDCAuthorize) (api.OIDCRedirect, error) {
		if !auth.IsLoopbackURL(in.RedirectURI) {
			return api.OIDCRedirect{}, errNotLoopback
		}
		return s.Auth.OIDC.Authorize(in)
	})
	public(s, "/oidc/sign-in", "sign-in-by-oidc", "Trade the code that a native client got for a login", func(e *exchange, in api.OIDCSignIn) (api.SignedIn, error) {
		if !auth.IsLoopbackURL(in.RedirectURI) {
			return api.SignedIn{}, errNotLoopback
		}
		grant, err := s.Auth.SignInByOIDC(e, in, clientOf(e, api.LoginRequest{Device: in.Device}))
		return grant.SignedIn, err
	})
}

func (s *service) startOIDC(e *exchange, intent api.OIDCIntent) (api.OIDCRedirect, error) {
	_, linkErr := s.Auth.LinkForOIDC(e, intent.Link)
	publicURL, err := s.Auth.PublicURL(e)
	if err = cmp.Or(linkErr, err); err != nil {
		return api.OIDCRedirect{}, err
	}
	// The browser must come back to where its cookie is. The provider allows only the addresses that it was told.
	f := flow{State: rand.Text(), OIDCSignIn: api.OIDCSignIn{
		OIDCIntent: intent, RedirectURI: cmp.Or(e.request.Header.Get("Origin"), publicURL) + oidcCallbackPath, Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(),
	}}
	page, err := s.Auth.OIDC.Authorize(api.OIDCAuthorize{RedirectURI: f.RedirectURI, State: f.State, Nonce: f.Nonce, Challenge: oauth2.S256ChallengeFromVerifier(f.Verifier)})
	if err == nil {
		text, _ := json.Marshal(f) // strings cannot fail
		s.setCookie(e, flowCookie, base64.RawURLEncoding.EncodeToString(text), flowLifetime)
	}
	return page, err
}

func (s *service) finishOIDC(e *exchange, in *callbackParams) error {
	cookie, err := e.request.Cookie(s.cookie(e.request, flowCookie).Name)
	if err != nil {
		return auth.ErrOIDCFailed
	}
	var f flow
	text, err := base64.RawURLEncoding.DecodeString(cookie.Value)
	if err != nil || json.Unmarshal(text, &f) != nil || f.State == "" || f.State != in.State {
		return auth.ErrOIDCFailed
	}
	s.setCookie(e, flowCookie, "", 0)
	if f.Code = in.Code; f.Code == "" {
		return auth.ErrOIDCFailed
	}
	grant, err := s.Auth.SignInByOIDC(e, f.OIDCSignIn, clientOf(e, api.LoginRequest{Browser: true}))
	s.welcome(e, grant)
	return err
}
