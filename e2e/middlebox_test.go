//go:build e2e && linux

package e2e

import (
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/agentteam/agentteam/bench/line"
	"github.com/agentteam/agentteam/bench/rig"
)

// middleboxPort is where the router intercepts to.
const middleboxPort = 8443

func (n *network) listen(host *line.Host, address string) net.Listener {
	n.t.Helper()
	listener, err := host.Listen("tcp", address)
	must(n.t, err)
	n.t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// portal is a hotel's network before signing in.
type portal struct{ asked atomic.Bool }

// captivePortal drops what would pass the router, and answers in the server's
// place with a page of its own: over TLS if it is given a certificate's file.
func (n *network) captivePortal(certificate string) *portal {
	n.t.Helper()
	listener := n.listen(n.router, ":8443")
	if certificate != "" {
		pair, err := tls.LoadX509KeyPair(certificate, certificate)
		must(n.t, err)
		listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{pair}, NextProtos: []string{"h2", "http/1.1"}})
	}
	p := new(portal)
	server := &http.Server{ErrorLog: log.New(io.Discard, "", 0), Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		p.asked.Store(true)
		_, _ = io.WriteString(w, "<!doctype html><title>Guest Wi-Fi</title><form><button>Accept the terms</button></form>")
	})}
	go func() { _ = server.Serve(listener) }()
	n.t.Cleanup(func() { _ = server.Close() })
	n.firewall(dropAll)
	n.intercept(middleboxPort)
	return p
}

func (n *network) signIn() {
	n.t.Helper()
	n.stopIntercepting()
	n.firewall()
}

func TestCaptivePortal(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		tls, trusted bool
		doctor       findings
	}{
		"plain HTTP":                 {false, false, findings{"udp": "failed", websocket: "failed: captive portal"}},
		"a certificate of its own":   {true, false, findings{"udp": "failed", "trust": "failed: captive portal"}},
		"a trusted company's filter": {true, true, findings{"udp": "failed", websocket: "failed: captive portal"}},
	} {
		t.Run(name, func(t *testing.T) {
			n := newNetwork(t, line.Home)
			server := n.startServer()
			var certificate string
			var env []string
			if c.tls {
				ca := n.newAuthority()
				if certificate = ca.issue(serverIP); c.trusted {
					env = []string{ca.env()}
				}
			}
			p := n.captivePortal(certificate)
			_, err := n.tryJoin(server, rig.MachineConfig{Env: env})
			refused(t, err, "captive portal")
			n.signIn()
			d := n.join(server, env...)

			n.firewall(dropAll)
			n.intercept(middleboxPort)
			must(t, d.Start())
			n.restsAfter(d, "captive portal")
			d.doctorFinds(c.doctor)
			if strings.Contains(d.Log(), "<") {
				t.Error("the portal's HTML is in the log")
			}
			if p.asked.Load() != c.trusted {
				t.Errorf("the portal got a request: %t, want %t", p.asked.Load(), c.trusted)
			}
			n.signIn()
			d.serves(quic)
		})
	}
}

func TestMiddleboxAcceptsAndSaysNothing(t *testing.T) {
	t.Parallel()
	// A listener that nobody serves completes TCP's handshake, and no more.
	t.Run("to a WebSocket", func(t *testing.T) {
		n := newNetwork(t, line.Home)
		n.listen(n.line.Server, "127.0.0.1:9")
		d := n.joinBehindNginx(toBackend + streamLinks + `
			error_page 418 = @silence;
			location @silence { proxy_pass http://127.0.0.1:9; }
			location = /link/session { if ($http_upgrade) { return 418; } grpc_pass grpcs://` + backend + `; client_max_body_size 0; }`)
		d.start(http2)
		d.serves(http2)
		d.doctorFinds(findings{"udp": "warning", websocket: "warning", http2: "ok"})
	})
	t.Run("to all of TCP", func(t *testing.T) {
		n := newNetwork(t, line.Home)
		d := n.join(n.startServer())
		n.listen(n.router, ":8443")
		n.intercept(middleboxPort)
		n.firewall(dropUDP)
		must(t, d.Start())
		d.awaitProblem("did not answer in time")
		n.firewall()
		d.serves(quic)
		d.doctorFinds(findings{"udp": "ok", websocket: "warning: no answer"})
	})
}
