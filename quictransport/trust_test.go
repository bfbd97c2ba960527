package quictransport_test

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	qt "github.com/agentteam/agentteam/quictransport"
)

func TestIdentityLastsAndIsMadeOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "identity.pem")
	pins := make([]qt.Pin, 8)
	var racers sync.WaitGroup
	for i := range pins {
		racers.Go(func() { pins[i] = must(qt.LoadIdentity(path)).Pin() })
	}
	racers.Wait()
	for _, pin := range pins {
		if parsed := must(qt.ParsePin(" " + pin.String() + "\r\n")); parsed != pins[0] {
			t.Fatalf("%s and %s", parsed, pins[0])
		}
	}
	if err := os.WriteFile(path, []byte("damaged"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := qt.LoadIdentity(path); err == nil || string(must(os.ReadFile(path))) != "damaged" {
		t.Errorf("a damaged identity was not left alone: %v", err)
	}
}

// website answers everything with a page, under a certificate for 127.0.0.1.
func website(t *testing.T, config *tls.Config) (*httptest.Server, *x509.CertPool) {
	site := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "<h1>Welcome to the hotel</h1>")
	}))
	site.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, 0)
	site.EnableHTTP2 = true
	site.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	if config != nil {
		site.TLS.GetConfigForClient = func(*tls.ClientHelloInfo) (*tls.Config, error) { return config, nil }
	}
	site.StartTLS()
	t.Cleanup(site.Close)
	roots := x509.NewCertPool()
	roots.AddCert(site.Certificate())
	return site, roots
}

func get(config qt.DialerConfig) error {
	transport := must(qt.NewDialer(config)).HTTPTransport()
	defer transport.CloseIdleConnections()
	response, err := (&http.Client{Transport: transport}).Get(config.URL)
	if err != nil {
		return qt.Explain(err)
	}
	_, _ = io.Copy(io.Discard, response.Body)
	return response.Body.Close()
}

func TestTCPAcceptsAValidChainForTheHostOnly(t *testing.T) {
	site, roots := website(t, nil)
	if err := get(qt.DialerConfig{URL: site.URL, Pin: qt.Pin{1}, Roots: roots}); err != nil {
		t.Errorf("a valid chain: %v", err)
	}
	wantCause(t, get(qt.DialerConfig{URL: site.URL, Pin: qt.Pin{1}}), qt.CauseUntrusted)
	wantCause(t, get(qt.DialerConfig{URL: strings.Replace(site.URL, "127.0.0.1", "localhost", 1), Roots: roots}), qt.CauseUntrusted)
}

func TestPinnedClientsGetTheIdentityWhateverBrowsersGet(t *testing.T) {
	identity := must(qt.NewIdentity())
	public, roots := website(t, nil)
	site, _ := website(t, identity.TLSConfig(func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return &public.TLS.Certificates[0], nil }))
	if err := get(qt.DialerConfig{URL: site.URL, Pin: identity.Pin(), Roots: x509.NewCertPool()}); err != nil {
		t.Errorf("with the pin alone: %v", err)
	}
	if err := get(qt.DialerConfig{URL: site.URL, Roots: roots}); err != nil {
		t.Errorf("with the chain alone: %v", err)
	}
}

func TestCaptivePortalIsNamed(t *testing.T) {
	trusted, roots := website(t, nil)
	plain := httptest.NewServer(trusted.Config.Handler)
	defer plain.Close()
	for _, address := range []string{trusted.URL, "https://" + plain.Listener.Addr().String()} {
		_, err := must(qt.NewDialer(qt.DialerConfig{URL: address, Roots: roots})).DialSession(t.Context(), hello, 0)
		if wantCause(t, err, qt.CauseNotAgentTeam); !strings.Contains(err.Error(), "captive portal") {
			t.Errorf("the message is %q", err)
		}
	}
}

func TestProxyCarriesLinksAndAPICalls(t *testing.T) {
	d := openDoor(t, nil)
	var tunnels atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Proxy-Authorization") != "Basic bWU6cEBzcw==" {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		tunnels.Add(1)
		server := must(net.Dial("tcp", r.Host))
		client, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			_, _ = io.Copy(server, client)
			_ = server.Close()
		}()
		_, _ = io.Copy(client, server)
		_ = client.Close()
	}))
	defer proxy.Close()
	via := func(carrier qt.Carrier, password string) qt.DialerConfig {
		config := d.DialerConfig(carrier)
		config.Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: proxy.Listener.Addr().String(), User: url.UserPassword("me", password)})
		return config
	}

	for _, carrier := range []qt.Carrier{qt.Auto, qt.HTTP2} {
		for _, dial := range []dialFunc{dialSession, dialRequest} {
			before := tunnels.Load()
			link := must(dial(t, must(qt.NewDialer(via(carrier, "p@ss"))), hello))
			serve(t, link, echo)
			if roundTrip(t, <-d.conns, "x"); tunnels.Load() == before || link.Fallback {
				t.Errorf("%s went around the proxy, or would", link.Carrier())
			}
		}
	}
	before := tunnels.Load()
	if err := get(via(qt.Auto, "p@ss")); err != nil || tunnels.Load() == before {
		t.Errorf("an API call: %v", err)
	}
	_, err := dialSession(t, must(qt.NewDialer(via(qt.Auto, "hunter2"))), hello)
	if wantCause(t, err, qt.CauseProxyAuth); strings.Contains(err.Error(), "hunter2") {
		t.Errorf("the password is in %q", err)
	}
}

func TestBadURLsAreRefused(t *testing.T) {
	for _, bad := range []string{"", "example.test", "ftp://example.test", "http://example.test", "https://me:secret@example.test", "https://example.test:99999"} {
		if _, err := qt.NewDialer(qt.DialerConfig{URL: bad}); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: %v", bad, err)
		}
	}
}
