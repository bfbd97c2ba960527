package client

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/agentteam/agentteam/api"
)

// renewAhead keeps an access token from expiring under a request that cannot be sent twice.
const renewAhead = time.Minute

// Credentials are what a client holds of a login. Refresh alone is enough.
type Credentials struct {
	Refresh string `json:"refresh_token"`
	Access  string `json:"access_token,omitempty"`
	// Expires is the access token's end, by this computer's clock.
	Expires time.Time `json:"access_expires,omitzero"`
}

// CredentialsOf takes tokens that have just arrived.
func CredentialsOf(tokens api.LoginTokens) Credentials {
	// Round drops the monotonic reading, which stands still while a laptop sleeps.
	return Credentials{Refresh: tokens.Refresh, Access: tokens.Access, Expires: time.Now().Round(0).Add(time.Duration(tokens.ExpiresIn) * time.Second)}
}

func (c Credentials) fresh() bool { return c.Access != "" && time.Until(c.Expires) > renewAhead }

// Keeper holds a login between runs. It passes what it has saved to renew and, unless
// that fails, saves the result. If processes share it, it lets one at a time do so.
type Keeper func(ctx context.Context, renew func(saved Credentials) (Credentials, error)) error

// Session is a transport that signs requests with a login's access token. It renews
// the token, one request at a time, when that is about to expire or gets a 401, and then
// sends the refused request once more if it has no body or has GetBody.
//
// Give it to [New] with an empty token, or to a reverse proxy for the same server. Once
// the login has ended, RoundTrip fails with an *[api.Problem] that has the code UNAUTHENTICATED.
type Session struct {
	next      http.RoundTripper
	anonymous *Client
	keep      Keeper
	current   atomic.Pointer[Credentials]
	renewing  chan struct{}
}

// NewSession returns a session with the server at serverURL.
func NewSession(serverURL string, next http.RoundTripper, start Credentials, keep Keeper) *Session {
	s := &Session{next: next, anonymous: New(serverURL, "", next), keep: keep, renewing: make(chan struct{}, 1)}
	s.current.Store(&start)
	return s
}

// RoundTrip implements [http.RoundTripper].
func (s *Session) RoundTrip(req *http.Request) (*http.Response, error) {
	token, err := s.token(req.Context(), "")
	if err != nil {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, err
	}
	resp, err := s.next.RoundTrip(signed(req, token))
	if err != nil || resp.StatusCode != http.StatusUnauthorized {
		return resp, err
	}
	token, err = s.token(req.Context(), token)
	if err == nil && req.Body != nil && req.Body != http.NoBody && req.GetBody == nil {
		return resp, nil
	}
	_ = resp.Body.Close()
	again := signed(req, token)
	if err == nil && req.GetBody != nil {
		again.Body, err = req.GetBody()
	}
	if err != nil {
		return nil, err
	}
	return s.next.RoundTrip(again)
}

func signed(req *http.Request, token string) *http.Request {
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+token)
	return req
}

// token returns an access token other than the one that was refused.
func (s *Session) token(ctx context.Context, refused string) (string, error) {
	usable := func(c Credentials) bool { return c.fresh() && c.Access != refused }
	if c := *s.current.Load(); usable(c) {
		return c.Access, nil
	}
	select {
	case s.renewing <- struct{}{}:
		defer func() { <-s.renewing }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	c := *s.current.Load()
	if usable(c) {
		return c.Access, nil
	}
	err := s.keep(ctx, func(saved Credentials) (Credentials, error) {
		if c = saved; usable(c) { // Another process has renewed it.
			return c, nil
		}
		tokens, err := post[api.LoginTokens](ctx, s.anonymous, "/auth/refresh", api.RefreshRequest{Refresh: saved.Refresh})
		c = CredentialsOf(tokens)
		return c, err
	})
	// An access token that is never used leaves the saved refresh token good.
	if err != nil {
		return "", err
	}
	s.current.Store(&c)
	return c.Access, nil
}
