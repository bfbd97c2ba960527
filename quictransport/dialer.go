package quictransport

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/quic-go/quic-go"
)

// DialerConfig says which server to dial, and how to know it.
type DialerConfig struct {
	// URL is https, or http on loopback.
	URL string
	Pin Pin
	// Roots judge a certificate that lacks the pin. Nil means the system's.
	Roots *x509.CertPool
	// Carrier forces one carrier. The default is [Auto].
	Carrier Carrier
	// Proxy picks a proxy for the URL. The default follows HTTPS_PROXY and NO_PROXY.
	Proxy func(*http.Request) (*url.URL, error)
	// Network is the host's by default.
	Network Network
}

// Dialer opens links to one server, and remembers what makes the next dial quick:
// tickets, address tokens and the carrier that worked.
type Dialer struct {
	config        DialerConfig
	url           *url.URL
	port          uint16
	proxy         *url.URL
	quicTickets   tls.ClientSessionCache
	tcpTickets    tls.ClientSessionCache
	addressTokens quic.TokenStore

	mu          sync.Mutex
	udpAddress  netip.AddrPort // where QUIC last got through
	session     way            // how the last Session Link did
	detour      detour
	narrowUntil time.Time // while small segments need no new proof
}

// NewDialer checks the configuration. It sends nothing.
func NewDialer(config DialerConfig) (*Dialer, error) {
	config.Carrier = cmp.Or(config.Carrier, Auto)
	if config.Proxy == nil {
		config.Proxy = http.ProxyFromEnvironment
	}
	if config.Network == nil {
		config.Network = hostNetwork{}
	}
	d := &Dialer{
		config:        config,
		quicTickets:   copyingCache{tls.NewLRUClientSessionCache(1)},
		tcpTickets:    tls.NewLRUClientSessionCache(2),
		addressTokens: quic.NewLRUTokenStore(1, 16),
	}
	var err error
	if d.url, d.port, err = parseServerURL(config.URL); err != nil {
		return nil, err
	}
	if d.proxy, err = config.Proxy(&http.Request{URL: d.url}); err != nil {
		// The error would repeat the setting, password and all.
		return nil, errors.New("HTTPS_PROXY is not a URL: write it as http://USER:PASSWORD@HOST:PORT, with special characters percent-encoded")
	}
	if config.Carrier == QUIC && d.url.Scheme == "http" {
		return nil, errors.New("the quic carrier needs an https URL")
	}
	return d, nil
}

// copyingCache gives each dial a ticket of its own. quic-go writes to the one that
// it is given, and links are dialled side by side.
type copyingCache struct{ tls.ClientSessionCache }

func (c copyingCache) Get(key string) (*tls.ClientSessionState, bool) {
	shared, ok := c.ClientSessionCache.Get(key)
	if !ok || shared == nil { // When two dials drop one ticket, the second leaves a nil in its place.
		return nil, false
	}
	ticket, state, err := shared.ResumptionState()
	if err != nil {
		return nil, false
	}
	own := *state
	copied, err := tls.NewResumptionState(ticket, &own)
	return copied, err == nil
}

func parseServerURL(text string) (*url.URL, uint16, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http" || u.User != nil || u.RawQuery != "" {
		return nil, 0, errors.New("the server's URL must look like https://HOST or https://HOST:PORT")
	}
	port := "443"
	if u.Scheme == "http" {
		port = "80"
		if address, _ := netip.ParseAddr(u.Hostname()); !address.IsLoopback() && !strings.EqualFold(u.Hostname(), "localhost") {
			return nil, 0, fmt.Errorf("plain http is for loopback only: use https://%s", u.Host)
		}
	}
	number, err := strconv.ParseUint(cmp.Or(u.Port(), port), 10, 16)
	if err != nil {
		return nil, 0, fmt.Errorf("the server's URL has no valid port: %s is not between 1 and 65535", u.Port())
	}
	return u, uint16(number), nil
}

// At returns a dialer for another node of the same server, with the same trust.
func (d *Dialer) At(nodeURL string) (*Dialer, error) {
	config := d.config
	config.URL = nodeURL
	return NewDialer(config)
}

// Proxy returns the proxy that TCP connections go through, or nil. The URL may
// hold a password.
func (d *Dialer) Proxy() *url.URL { return d.proxy }

func (d *Dialer) hostPort() string {
	return net.JoinHostPort(d.url.Hostname(), strconv.Itoa(int(d.port)))
}
