package gateway

import (
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"

	"github.com/agentteam/agentteam/api"
)

var (
	percentEncoded = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)
	// What servers and proxies drop from a name: ";parameters", and blanks at its end.
	droppedFromName = regexp.MustCompile(`(?:[;?#\x00][^/]*|\s+)(/|$)`)
)

// loosely reads a decoded path as the most forgiving server on the way might, so
// that a rule about paths holds for every spelling.
func loosely(decoded string) string {
	for range 3 {
		decoded = percentEncoded.ReplaceAllStringFunc(decoded, func(escape string) string {
			char, _ := url.PathUnescape(escape) // the pattern has checked it
			return char
		})
	}
	decoded = droppedFromName.ReplaceAllString(strings.ReplaceAll(decoded, `\`, "/"), "$1")
	return path.Clean("/" + strings.ToLower(decoded))
}

func under(loose, prefix string) bool { return loose == prefix || strings.HasPrefix(loose, prefix+"/") }

// climbs reports a path with which a reverse proxy would leave the server's own prefix.
func climbs(decoded string) bool { return strings.Contains(decoded+"/", "/../") }

// tokenParameter carries a UI session where a browser cannot set a header.
const tokenParameter = "accessToken"

// readResources are what EventSource, WebSocket, <img> and download links fetch.
var readResources = regexp.MustCompile(`^(?:` + streamPath + `|` + api.Prefix + `/workspaces/[^/]+/(?:events|attachments/[^/]+|` +
	`memories/[^/]+/notes/.+|agents/[^/]+/trajectory/[^/]+|` +
	`machines/[^/]+/folders/[^/]+/(?:files/.+|archive(?:/.*)?|review/diff)))$`)

// takeBearer returns the request's UI session. It removes the parameter from the
// URL on any route, and leaves the rest of the query as it was written.
func takeBearer(r *http.Request) (bearer string, inURL bool) {
	var kept []string
	for pair := range strings.SplitSeq(r.URL.RawQuery, "&") {
		name, value, _ := strings.Cut(pair, "=")
		if name, _ := url.QueryUnescape(name); strings.EqualFold(name, tokenParameter) {
			bearer, _ = url.QueryUnescape(value)
		} else {
			kept = append(kept, pair)
		}
	}
	r.URL.RawQuery = strings.Join(kept, "&")
	r.RequestURI = r.URL.RequestURI()

	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token), false
	}
	reads := r.Method == http.MethodGet || r.Method == http.MethodHead
	if !reads || climbs(r.URL.Path) || !readResources.MatchString(r.URL.EscapedPath()) {
		return "", false
	}
	return bearer, true
}
