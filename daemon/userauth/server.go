package userauth

import (
	"context"
	"errors"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/quictransport"
)

// Server is an address, and the pin that a person has confirmed for it.
type Server struct {
	URL string
	Pin quictransport.Pin
}

// ParseServer checks an address and a pin.
func ParseServer(address, pin string) (server Server, err error) {
	if server.URL, err = ParseURL(address); err == nil {
		server.Pin, err = quictransport.ParsePin(pin)
	}
	return server, err
}

// ParseURL gives one spelling to an address as people type it. It refuses plain
// HTTP beyond loopback.
func ParseURL(text string) (string, error) {
	if text = strings.Trim(text, " \t\r\n\ufeff\u00a0\"'`<>"); !strings.Contains(text, "://") {
		text = "https://" + text
	}
	if _, err := quictransport.NewDialer(quictransport.DialerConfig{URL: text, Proxy: http.ProxyURL(nil)}); err != nil {
		return "", err
	}
	u, _ := url.Parse(strings.TrimSpace(text)) // as the dialer just did
	usualPort := map[string]string{"https": ":443", "http": ":80"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), usualPort) + strings.TrimRight(u.EscapedPath(), "/"), nil
}

// Meet asks an address who it is, and sends nothing secret. The pin is that of the key
// which it showed or, where a certificate or loopback vouches for it, the one it names.
func Meet(ctx context.Context, serverURL string) (server Server, options api.SignInOptions, err error) {
	// A server shows its own key only to a client that has some pin. No key has this one.
	server = Server{URL: serverURL, Pin: quictransport.Pin{1}}
	ask := func(c *client.Client) (err error) {
		options, err = c.SignInOptions(ctx)
		return err
	}
	err = server.Call(ask)
	if shown, ok := quictransport.OfferedPin(err); ok {
		server.Pin = shown
		err = server.Call(ask)
	} else if err == nil {
		if server.Pin, err = quictransport.ParsePin(options.Pin); err != nil {
			err = errors.New("what answered there is not an AgentTeam server: check the address")
		}
	}
	return server, options, err
}

// Call lends a client that has no login.
func (s Server) Call(call func(*client.Client) error) error {
	way, err := s.dial()
	if err != nil {
		return err
	}
	defer way.close()
	return call(client.New(s.URL, "", way))
}

// way is the connections to one server, and the cookies that it has set.
type way struct {
	shared, separate *http.Transport
	jar              http.CookieJar
}

func (s Server) dial() (*way, error) {
	dialer, err := (&profile.Server{URL: s.URL, Pin: s.Pin}).Dialer(quictransport.Auto)
	if err != nil {
		return nil, StorageError{err}
	}
	w := &way{shared: dialer.HTTPTransport(), separate: dialer.HTTPTransport()}
	w.separate.Protocols.SetHTTP2(false)
	// After a sleep or a change of network, every request would wait on a dead connection.
	w.shared.HTTP2.SendPingTimeout, w.shared.HTTP2.PingTimeout = 10*time.Second, 10*time.Second
	for _, transport := range []*http.Transport{w.shared, w.separate} {
		transport.DisableCompression, transport.MaxIdleConnsPerHost = true, 8
	}
	w.jar, err = cookiejar.New(nil)
	return w, err
}

type separateKey struct{}

// Separately gives the requests under a context connections of their own, so that a
// long body neither delays the clicks beside it nor pays for HTTP/2's framing.
func Separately(ctx context.Context) context.Context {
	return context.WithValue(ctx, separateKey{}, true)
}

func (w *way) RoundTrip(request *http.Request) (*http.Response, error) {
	if cookies := w.jar.Cookies(request.URL); len(cookies) > 0 {
		request = request.Clone(request.Context())
		for _, cookie := range cookies {
			request.AddCookie(cookie)
		}
	}
	transport := w.shared
	if request.Context().Value(separateKey{}) != nil {
		transport = w.separate
	}
	answer, err := transport.RoundTrip(request)
	if err != nil {
		return nil, quictransport.Explain(err)
	}
	w.jar.SetCookies(request.URL, answer.Cookies())
	return answer, nil
}

func (w *way) close() {
	w.shared.CloseIdleConnections()
	w.separate.CloseIdleConnections()
}
