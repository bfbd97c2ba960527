package userauth

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/quictransport"
)

// Server is an address, and the pin that a person has confirmed for it.
type Server struct {
	URL string
	Pin quictransport.Pin
	// CAFile is as in [profile.Server].
	CAFile string
}

// CAFileAt returns the CA file that a profile has for an address, if any.
func CAFileAt(p *profile.Profile, serverURL string) string {
	wanted, err := ParseURL(serverURL)
	for _, entry := range p.Servers {
		if address, _ := ParseURL(entry.URL); err == nil && address == wanted && entry.CAFile != "" {
			return entry.CAFile
		}
	}
	return ""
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
	if strings.Contains(text, "atjoin_") { // As a host's name, its secret would go to a resolver or a proxy.
		return "", errors.New(`that is a join string, not an address: it adds a computer, with "agentteam join"`)
	}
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
func Meet(ctx context.Context, serverURL, caFile string) (server Server, options api.SignInOptions, err error) {
	// A server shows its own key only to a client that has some pin. No key has this one.
	server = Server{URL: serverURL, Pin: quictransport.Pin{1}, CAFile: caFile}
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
	way := newWay(s)
	defer way.close()
	return call(client.New(s.URL, "", way))
}
