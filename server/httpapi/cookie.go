package httpapi

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/session/remote"
)

// The cookies that a browser is given.
const (
	loginCookie = "login"
	flowCookie  = "oidc"
)

var (
	crossOrigin http.CrossOriginProtection

	errCrossOrigin = remote.Errorf(api.CodeForbidden, "A page of another site or port may not use this browser's login. Open the web app at the server's own address.")
)

// sameOrigin refuses what another page made the browser send, reads too: SameSite takes
// every port of a host for one site, and a file could be loaded as a script or an image.
func sameOrigin(r *http.Request) error {
	asChange := *r
	asChange.Method = http.MethodPost
	if crossOrigin.Check(&asChange) != nil {
		return errCrossOrigin
	}
	return nil
}

// overTLS reports whether the browser sees https, which it does unless it is on this host.
func overTLS(r *http.Request) bool {
	return r.TLS != nil || !fromLoopback(r) || r.Header.Get("X-Forwarded-Proto") == "https" || !auth.IsLoopbackURL("http://"+r.Host)
}

// cookie has the server's identity in its name, because servers on one host share a browser's jar.
func (s *service) cookie(r *http.Request, purpose string) *http.Cookie {
	server := sha256.Sum256([]byte(s.Auth.Pin))
	cookie := &http.Cookie{Name: fmt.Sprintf("agentteam-%s-%x", purpose, server[:4]), Path: api.Prefix, HttpOnly: true, SameSite: http.SameSiteStrictMode}
	if overTLS(r) {
		// With this prefix no sibling domain can set it.
		cookie.Name, cookie.Path, cookie.Secure = "__Host-"+cookie.Name, "/", true
	}
	if purpose == flowCookie {
		cookie.SameSite = http.SameSiteLaxMode // It has to come back from the provider's site.
	}
	return cookie
}

// setCookie deletes the cookie if it has no lifetime. The age is relative, so the browser's clock does not matter.
func (s *service) setCookie(e *exchange, purpose, value string, lifetime time.Duration) {
	cookie := s.cookie(e.request, purpose)
	if cookie.Value, cookie.MaxAge = value, int(lifetime.Seconds()); cookie.MaxAge <= 0 {
		cookie.MaxAge = -1
	}
	http.SetCookie(e.answer, cookie)
}

func (s *service) browserOf(e *exchange) (auth.Caller, error) {
	cookie, err := e.request.Cookie(s.cookie(e.request, loginCookie).Name)
	if err != nil {
		return auth.Caller{}, errNoToken
	}
	if err := sameOrigin(e.request); err != nil {
		return auth.Caller{}, err
	}
	return s.Auth.AuthenticateCookie(e, cookie.Value)
}
