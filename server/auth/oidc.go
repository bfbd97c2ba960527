package auth

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
	"golang.org/x/sync/singleflight"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

var (
	errNoProvider   = remote.Errorf(api.CodeNotFound, "This server has no OIDC provider. Sign in with a password.")
	errProviderDown = remote.Errorf(api.CodeProviderUnavailable, "The server cannot reach its OIDC provider, and its log says why. Try again later.")
	// ErrOIDCFailed is a sign-in that the provider did not vouch for.
	ErrOIDCFailed = remote.Errorf(api.CodeSignInFailed, "The provider did not confirm this sign-in. Start it again.")
)

// ProviderConfig is the server's registration at an OIDC provider.
type ProviderConfig struct {
	api.OIDCProvider
	Issuer, ClientID string
	// ClientSecret is empty for a public client.
	ClientSecret string
	// Roots judge the provider's certificate. Nil means the system's.
	Roots *x509.CertPool
}

// Provider signs people in by OIDC. It is discovered when first needed, so one that
// is down keeps neither the server from starting nor passwords from working.
type Provider struct {
	config      ProviderConfig
	http        *http.Client
	logger      *slog.Logger
	discovering singleflight.Group
	discovered  atomic.Pointer[oidc.Provider]
}

// newProvider checks the configuration. It sends nothing.
func newProvider(config ProviderConfig, logger *slog.Logger) (*Provider, error) {
	issuer, err := url.Parse(config.Issuer)
	if err != nil || issuer.Host == "" || issuer.Scheme != "https" && !IsLoopbackURL(config.Issuer) {
		return nil, errors.New("--oidc-issuer must be an https URL, exactly as the provider gives it")
	}
	if config.ClientID == "" {
		return nil, errors.New("--oidc-issuer needs --oidc-client-id")
	}
	config.Name = cmp.Or(config.Name, issuer.Hostname())
	// Sign-ins are far apart, so a kept connection would only ever be found stale.
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: config.Roots}, DisableKeepAlives: true}
	return &Provider{config: config, http: &http.Client{Transport: transport, Timeout: 15 * time.Second}, logger: logger}, nil
}

// IsLoopbackURL reports whether text is a plain HTTP URL on this computer.
func IsLoopbackURL(text string) bool {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" {
		return false
	}
	address, _ := netip.ParseAddr(u.Hostname())
	return address.IsLoopback() || strings.EqualFold(u.Hostname(), "localhost")
}

func (p *Provider) client(redirectURI string) (*oauth2.Config, *oidc.Provider, error) {
	if p == nil {
		return nil, nil, errNoProvider
	}
	if p.discovered.Load() == nil {
		_, err, _ := p.discovering.Do("", func() (any, error) {
			found, err := oidc.NewProvider(oidc.ClientContext(context.Background(), p.http), p.config.Issuer)
			if err != nil {
				p.logger.Warn("cannot discover the OIDC provider", "issuer", p.config.Issuer, "error", err)
				return nil, errProviderDown
			}
			p.discovered.Store(found)
			return nil, nil
		})
		if err != nil {
			return nil, nil, err
		}
	}
	found := p.discovered.Load()
	return &oauth2.Config{
		ClientID: p.config.ClientID, ClientSecret: p.config.ClientSecret, Endpoint: found.Endpoint(),
		RedirectURL: redirectURI, Scopes: []string{oidc.ScopeOpenID, "profile", "email"},
	}, found, nil
}

// Authorize returns the page at which a person signs in. Whoever began the sign-in keeps
// its state, nonce and verifier, so the server stores nothing for one that is abandoned.
func (p *Provider) Authorize(in api.OIDCAuthorize) (api.OIDCRedirect, error) {
	client, _, err := p.client(in.RedirectURI)
	if err != nil {
		return api.OIDCRedirect{}, err
	}
	return api.OIDCRedirect{URL: client.AuthCodeURL(in.State, oidc.Nonce(in.Nonce),
		oauth2.SetAuthURLParam("code_challenge", in.Challenge), oauth2.SetAuthURLParam("code_challenge_method", "S256"))}, nil
}

// identify trades a code for who the person is, and for what they might like to be called.
func (p *Provider) identify(ctx context.Context, in api.OIDCSignIn) (identity store.Identity, name string, err error) {
	client, found, err := p.client(in.RedirectURI)
	if err != nil {
		return identity, "", err
	}
	ctx = oidc.ClientContext(ctx, p.http)
	answer, err := client.Exchange(ctx, in.Code, oauth2.VerifierOption(in.Verifier))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.Response.StatusCode < http.StatusInternalServerError {
		// Some providers repeat the client secret or the code in their description.
		return identity, "", p.failed(fmt.Errorf("it refused the code with %q", refusal.ErrorCode))
	} else if ok {
		err = errors.New(refusal.Response.Status)
	}
	if err != nil {
		p.logger.Warn("cannot reach the OIDC provider", "error", err)
		return identity, "", errProviderDown
	}
	signed, _ := answer.Extra("id_token").(string)
	token, err := found.Verifier(&oidc.Config{ClientID: p.config.ClientID}).Verify(ctx, signed)
	if err != nil {
		return identity, "", p.failed(err)
	}
	if token.Nonce != in.Nonce || token.Subject == "" {
		return identity, "", p.failed(errors.New("the ID token has another nonce, or no subject"))
	}
	var claims struct {
		Name  string `json:"preferred_username"`
		Email string `json:"email"`
	}
	_ = token.Claims(&claims) // Without them the person is asked for a name.
	name, _, _ = strings.Cut(cmp.Or(claims.Name, claims.Email), "@")
	return store.Identity{Issuer: token.Issuer, Subject: token.Subject}, name, nil
}

func (p *Provider) failed(cause error) error {
	p.logger.Warn("a sign-in at the OIDC provider failed", "error", cause)
	return ErrOIDCFailed
}

// SignInByOIDC trades the provider's code for a login. An identity is only ever bound
// through a link, never by its name or mail address.
func (a *Authority) SignInByOIDC(ctx context.Context, in api.OIDCSignIn, from Client) (grant Grant, err error) {
	p := proof{method: "oidc", name: strings.TrimSpace(in.Name)}
	if p.link, err = a.LinkForOIDC(ctx, in.Link); err != nil {
		return grant, err
	}
	// Each attempt costs the provider a request in this server's name.
	refund, err := a.guesses.try(ctx, charge{a.guesses.network, "oidc " + networkOf(from.Address)})
	if err != nil {
		return grant, err
	}
	identity, suggested, err := a.OIDC.identify(ctx, in)
	if err != nil {
		return grant, err
	}
	refund()
	if p.identity = &identity; p.link.Purpose == api.LinkToJoin {
		p.name = cmp.Or(p.name, suggested)
	}
	Detail(ctx, "subject "+identity.Subject)
	return a.admit(ctx, p, from)
}

// LinkForOIDC returns the link, if any, by which an identity is to be bound.
func (a *Authority) LinkForOIDC(ctx context.Context, secret string) (store.Link, error) {
	if secret == "" {
		return store.Link{}, nil
	}
	link, err := a.openLink(ctx, secret)
	if err == nil && link.Purpose == api.LinkToSignIn {
		err = remote.Errorf(remote.CodeBadRequest, "That link signs in by itself. Use it without the provider.")
	}
	return link, err
}
