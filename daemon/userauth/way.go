package userauth

import (
	"context"
	"net/http"
	"net/http/cookiejar"
	"sync"
	"time"

	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/quictransport"
)

// way is the connections to one server, and the cookies that it has set.
type way struct {
	server Server
	jar    http.CookieJar

	mu               sync.Mutex
	shared, separate *http.Transport
}

func newWay(server Server) *way {
	jar, _ := cookiejar.New(nil) // It has no way to fail.
	return &way{server: server, jar: jar}
}

// transport reads the CA files at first use, so a missing one holds up only its own
// server, and only until it is back.
func (w *way) transport(separate bool) (*http.Transport, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.shared == nil {
		dialer, err := (&profile.Server{URL: w.server.URL, Pin: w.server.Pin, CAFile: w.server.CAFile}).Dialer(quictransport.Auto)
		if err != nil {
			return nil, StorageError{err}
		}
		w.shared, w.separate = dialer.HTTPTransport(), dialer.HTTPTransport()
		w.separate.Protocols.SetHTTP2(false)
		// After a sleep or a change of network, every request would wait on a dead connection.
		w.shared.HTTP2.SendPingTimeout, w.shared.HTTP2.PingTimeout = 10*time.Second, 10*time.Second
		for _, transport := range []*http.Transport{w.shared, w.separate} {
			transport.DisableCompression, transport.MaxIdleConnsPerHost = true, 8
		}
	}
	if separate {
		return w.separate, nil
	}
	return w.shared, nil
}

type separateKey struct{}

// Separately gives the requests under a context connections of their own, so that a
// long body neither delays the clicks beside it nor pays for HTTP/2's framing.
func Separately(ctx context.Context) context.Context {
	return context.WithValue(ctx, separateKey{}, true)
}

func (w *way) RoundTrip(request *http.Request) (*http.Response, error) {
	transport, err := w.transport(request.Context().Value(separateKey{}) != nil)
	if err != nil {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, err
	}
	if cookies := w.jar.Cookies(request.URL); len(cookies) > 0 {
		request = request.Clone(request.Context())
		for _, cookie := range cookies {
			request.AddCookie(cookie)
		}
	}
	answer, err := transport.RoundTrip(request)
	if err != nil {
		return nil, quictransport.Explain(err)
	}
	w.jar.SetCookies(request.URL, answer.Cookies())
	return answer, nil
}

func (w *way) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.shared != nil {
		w.shared.CloseIdleConnections()
		w.separate.CloseIdleConnections()
	}
}
