package gateway

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/session/remote"
)

// The headers that do not cross, by the start of their canonical names. The proxy
// itself removes those that concern one hop.
var (
	// Credentials, what describes the renderer's page, and whatever could steer a
	// request or speak for a proxy, a node or the daemon's host.
	notToServer = []string{
		"Agentteam-", "Authorization", "Cf-", "Cookie", "Expect", "Forwarded", "Origin", "Proxy-", "Referer", "Sec-Fetch-", "True-Client-Ip", "Via", "X-",
	}
	// Cookies, and what would set policy for the daemon's origin.
	notToRenderer = []string{
		"Access-Control-", "Alt-Svc", "Clear-Site-Data", "Cross-Origin-", "Link", "Nel", "Refresh", "Report", "Set-Cookie", "Strict-Transport-Security", "Www-Authenticate",
	}
)

func drop(header http.Header, starts []string) {
	for name := range header {
		for _, start := range starts {
			if strings.HasPrefix(strings.ReplaceAll(name, "_", "-"), start) {
				delete(header, name)
			}
		}
	}
}

// prepareRequest treats the renderer as the browser that it is: a request is
// background unless the app says that a person waits for it.
func prepareRequest(header http.Header) {
	origin := header.Get(api.OriginHeader)
	if origin == "" {
		origin = string(remote.OriginBackground)
	}
	drop(header, notToServer)
	header.Set(api.OriginHeader, origin)
}

// prepareAnswer leaves nothing in an answer that could run at the daemon's origin,
// or be taken from a cache for another server's, whose URLs are the same.
func prepareAnswer(header http.Header, tokenInURL bool) {
	drop(header, notToRenderer)
	header.Add("Content-Security-Policy", "sandbox; default-src 'none'; style-src 'unsafe-inline'")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	switch {
	case strings.Contains(header.Get("Cache-Control"), "no-store"):
	case tokenInURL: // a cache would write the URL to disk
		header.Set("Cache-Control", "no-store")
	default:
		header.Set("Cache-Control", "private, no-cache")
	}
}

var errRedirect = api.NewProblem(http.StatusBadGateway, CodeRedirectRefused,
	"The server redirected to another address, which the desktop app does not follow. If it has moved, sign in at its new address.")

// keepRedirect turns a Location on the server into the same on the gateway.
func keepRedirect(answer *http.Response, server *url.URL, gatewayHost string) error {
	if answer.Header.Get("Location") == "" {
		return nil
	}
	if to, err := answer.Location(); err == nil && originOf(to) == originOf(server) && to.User == nil {
		rest, inside := strings.CutPrefix(to.RequestURI(), server.EscapedPath()+"/")
		if here, err := url.Parse("http://" + gatewayHost + "/" + rest); inside && err == nil && !under(loosely(here.Path), Prefix) {
			answer.Header.Set("Location", here.String())
			return nil
		}
	}
	if answer.StatusCode/100 == 3 {
		return errRedirect
	}
	answer.Header.Del("Location")
	return nil
}

func originOf(u *url.URL) [3]string {
	port := u.Port()
	if port == "" {
		port = map[string]string{"http": "80", "https": "443"}[u.Scheme]
	}
	return [3]string{u.Scheme, strings.ToLower(u.Hostname()), port}
}
