//go:build e2e && linux

package e2e

import (
	"crypto"
	"crypto/tls"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/agentteam/agentteam/bench/line"
	"github.com/agentteam/agentteam/bench/rig"
)

// inspectTLS makes the router open every connection to the server, and pass no UDP.
func (n *network) inspectTLS(certificate string) *rig.Process {
	n.t.Helper()
	n.firewall(dropAll)
	n.intercept(middleboxPort)
	return n.nginx(n.router, middleboxPort, certificate, "location / { proxy_pass https://"+serverIP+"; "+passUpgrade+" }")
}

func TestCompanyCA(t *testing.T) {
	t.Parallel()
	for name, trusting := range map[string]func(*authority) rig.MachineConfig{
		"system store": func(a *authority) rig.MachineConfig {
			return rig.MachineConfig{Env: []string{"SSL_CERT_FILE=" + a.file}}
		},
		"AGENTTEAM_CA_FILE": func(a *authority) rig.MachineConfig { return rig.MachineConfig{Env: []string{a.env()}} },
		"ca-file": func(a *authority) rig.MachineConfig {
			return rig.MachineConfig{JoinFlags: []string{"--ca-file", a.file}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			n := newNetwork(t, line.Home)
			server, ca := n.startServer(), n.newAuthority()
			n.inspectTLS(ca.issue(serverIP))
			_, err := n.tryJoin(server, rig.MachineConfig{})
			refused(t, err, "not trusted", "AGENTTEAM_CA_FILE")

			d, err := n.tryJoin(server, trusting(ca))
			must(t, err)
			d.start(websocket)
			d.serves(websocket)
		})
	}
}

func TestWrongCertificate(t *testing.T) {
	t.Parallel()
	for cause, issue := range map[string]func(trusted *authority) string{
		"unknown authority": func(a *authority) string { return a.n.newAuthority().issue(serverIP) },
		"not " + serverIP:   func(a *authority) string { return a.issue("192.0.2.99") },
		"not yet valid":     func(a *authority) string { return a.issueAt(time.Now().Add(clockError), serverIP, a.n.newKey()) },
	} {
		t.Run(cause, func(t *testing.T) {
			n := newNetwork(t, line.Home)
			ca := n.newAuthority()
			d := n.join(n.startServer(), ca.env())
			n.inspectTLS(issue(ca))
			must(t, d.Start())
			n.restsAfter(d, "not trusted", cause)
			d.doctorFinds(findings{"trust": "failed: " + cause, "udp": "failed"})
		})
	}
}

func TestServerWithAnotherIdentity(t *testing.T) {
	n := newNetwork(t, line.Home)
	d := n.join(n.startServer())
	must(t, d.server.Stop())
	must(t, os.Remove(identityFile(d.server)))
	must(t, d.server.Start(t.Context()))
	must(t, d.Start())
	n.restsAfter(d, "does not match the pin", "join it again")
	d.doctorFinds(findings{"trust": "failed: join it again"})
}

func identityFile(server *rig.Server) string {
	return filepath.Join(server.Config.Dir, "data", "identity.pem")
}

const clockError = 9 * time.Hour

// A Go program's clock cannot be shifted from outside, so these shift the times
// that a desktop is shown: a certificate's dates and the Date header. It never
// reads those in a grant.
func TestWrongClock(t *testing.T) {
	t.Parallel()
	for name, shift := range map[string]time.Duration{"behind": clockError, "ahead of": -clockError} {
		t.Run(name+" the server's certificate", func(t *testing.T) {
			n := newNetwork(t, line.Home)
			server := n.startServer()
			must(t, server.Stop())
			identity, err := tls.LoadX509KeyPair(identityFile(server), identityFile(server))
			must(t, err)
			redated := n.newAuthority().issueAt(time.Now().Add(shift), serverIP, identity.PrivateKey.(crypto.Signer))
			must(t, os.Rename(redated, identityFile(server)))
			must(t, server.Start(t.Context()))

			d := n.join(server)
			d.start(quic)
			d.serves(quic)
			n.firewall(dropUDP)
			d.serves(websocket)
		})
	}
	t.Run("doctor says so", func(t *testing.T) {
		n := newNetwork(t, line.Home)
		dated := n.listen(n.line.Server, "127.0.0.1:8080")
		go func() {
			_ = http.Serve(dated, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Date", time.Now().Add(clockError).UTC().Format(http.TimeFormat))
			}))
		}()
		d := n.joinBehindNginx(toBackend + "location = /healthz { proxy_pass http://127.0.0.1:8080; proxy_pass_header Date; }")
		d.start(websocket)
		d.doctorFinds(findings{"clock": "warning: behind", "udp": "warning", http2: "warning"})
	})
}
