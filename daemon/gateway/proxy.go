package gateway

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/userauth"
)

const (
	// replayLimit is the longest body that is kept, to be sent again after a 401.
	replayLimit = 1 << 20
	// lastWord is how long a request of an ended generation may take to hear so.
	lastWord = time.Second
)

var (
	errCredentials = api.NewProblem(http.StatusForbidden, api.CodeForbidden,
		"The daemon keeps logins and machine keys to itself. Sign in, log out and add this computer under "+Prefix+".")
	errMethod    = api.NewProblem(http.StatusMethodNotAllowed, api.CodeMethodNotAllowed, "The gateway passes only "+strings.Join(allowedMethods, ", ")+".")
	errPath      = api.NewProblem(http.StatusBadRequest, string(endpoint.CodeInvalidPath), `The path must start with "/" and have no ".." in it.`)
	errSwitched  = api.NewProblem(http.StatusConflict, CodeActiveServerChanged, "Another server was selected during this request. A change may have been made all the same.")
	errSendAgain = api.NewProblem(http.StatusServiceUnavailable, CodeLoginUnavailable, "The login had to be renewed, and the upload is too long to be repeated for you. Send it again.")
)

// handsOutCredentials reports the routes that make, renew or end a login or a machine key.
func handsOutCredentials(loose string) bool {
	const auth = api.Prefix + "/auth"
	return under(loose, api.Prefix+"/enrolments") || under(loose, auth) && loose != auth && loose != auth+"/link/inspect"
}

// forward passes a request to the server that is selected when it arrives.
func (g *Gateway) forward(w http.ResponseWriter, r *http.Request, v visit, loose string) {
	now, err := g.selected(r.Context(), v.window)
	switch {
	case err != nil:
	case !slices.Contains(allowedMethods, r.Method):
		err = errMethod
	case !strings.HasPrefix(r.URL.Path, "/") || climbs(r.URL.Path):
		err = errPath
	case handsOutCredentials(loose):
		err = errCredentials
	case now.account == nil:
		err = errSignIn
	}
	if err != nil {
		fail(w, err)
		return
	}
	ctx, release := during(r.Context(), now.traffic, w)
	defer release()
	if !isWebSocket(r) {
		r.Header.Del("Upgrade") // any other protocol would carry requests past these checks
	}
	if isLong(r) {
		ctx = userauth.Separately(ctx)
	}

	// The proxy clears the header after an interim answer, so ours join the final one.
	own := w.Header().Clone()
	clear(w.Header())
	server, _ := url.Parse(now.account.URL) // checked when it was saved
	proxy := httputil.ReverseProxy{
		Transport: replayable{now.account}, FlushInterval: gatherTime, BufferPool: &g.buffers,
		ErrorLog: slog.NewLogLogger(g.config.Logger.Handler(), slog.LevelDebug),
		Rewrite: func(p *httputil.ProxyRequest) {
			p.SetURL(server)
			p.Out.URL.RawQuery, p.Out.Trailer = p.In.URL.RawQuery, nil
			prepareRequest(p.Out.Header)
		},
		ModifyResponse: func(answer *http.Response) error {
			clear(w.Header())
			maps.Copy(w.Header(), own)
			prepareAnswer(answer.Header, v.inURL)
			return keepRedirect(answer, server, r.Host)
		},
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, err error) {
			clear(w.Header())
			maps.Copy(w.Header(), own)
			switch {
			case g.life.Err() != nil:
				err = errStopping
			case v.window.session.Context().Err() != nil:
				err = errNoSession
			case now.traffic.Err() != nil:
				err = errSwitched
			}
			fail(w, remoteProblem(err))
		},
	}
	out := newRelay(w)
	defer out.finish()
	proxy.ServeHTTP(out, r.WithContext(ctx))
}

// during ends a request with its generation, even while the renderer neither reads nor sends.
func during(request, traffic context.Context, w http.ResponseWriter) (ctx context.Context, release func()) {
	ctx, cancel := context.WithCancel(request)
	ended := make(chan struct{})
	stop := context.AfterFunc(traffic, func() {
		defer close(ended)
		cancel()
		connection, deadline := http.NewResponseController(w), time.Now().Add(lastWord)
		_, _ = connection.SetReadDeadline(deadline), connection.SetWriteDeadline(deadline)
	})
	return ctx, func() {
		if cancel(); !stop() {
			<-ended
		}
	}
}

var longPath = regexp.MustCompile(`/(?:archive|attachments)(?:/|$)`)

// isLong guesses at a request that will occupy its connection.
func isLong(r *http.Request) bool {
	return isWebSocket(r) || r.ContentLength < 0 || r.ContentLength > replayLimit || r.URL.Query().Has("download") || longPath.MatchString(r.URL.Path)
}

// replayable lets an account send a short body once more, after it has renewed its login.
type replayable struct{ account *userauth.Account }

func (t replayable) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.ContentLength > 0 && request.ContentLength <= replayLimit {
		body := make([]byte, request.ContentLength)
		if _, err := io.ReadFull(request.Body, body); err != nil {
			return nil, badRequest(errors.New("the request's body was cut short"))
		}
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		request.Body, _ = request.GetBody()
	}
	answer, err := t.account.RoundTrip(request)
	if refusal, ok := errors.AsType[*api.Problem](err); ok {
		return nil, api.NewProblem(http.StatusServiceUnavailable, CodeLoginUnavailable, "The server cannot renew the login just now, which is kept: "+refusal.Detail)
	}
	if err == nil && answer.StatusCode == http.StatusUnauthorized && request.Body != nil && request.GetBody == nil {
		answer.Body.Close()
		return nil, errSendAgain
	}
	return answer, err
}
