//go:build e2e && linux

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/bench/line"
	"github.com/agentteam/agentteam/bench/rig"
)

const (
	// passUpgrade is what nginx's manual gives for WebSockets.
	passUpgrade = `proxy_http_version 1.1; proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection "upgrade";`
	// backend is the server's TLS listener, once nginx has the public port.
	backend = "127.0.0.1:7443"
	// toBackend has nginx's defaults in all but the upgrade.
	toBackend = "location / { proxy_pass https://" + backend + "; " + passUpgrade + " }"
	// streamLinks speaks HTTP/2 to the server, which carries no upgrade.
	streamLinks = "location /link/ { grpc_pass grpcs://" + backend + "; client_max_body_size 0; }"
)

// nginx serves TLS on a port, with the given directives in its server block.
func (n *network) nginx(host *line.Host, port int, certificate, directives string) *rig.Process {
	n.t.Helper()
	return n.nginxWith(host, port, fmt.Sprintf(
		"server { listen %d ssl http2; ssl_certificate %[2]s; ssl_certificate_key %[2]s; %s }", port, certificate, directives))
}

// nginxWith takes the contents of the http block, and writes only to a directory of the test's.
func (n *network) nginxWith(host *line.Host, port int, block string) *rig.Process {
	n.t.Helper()
	return n.serve(host, port, "nginx", "-e", "stderr", "-p", n.t.TempDir(), "-c", n.write("nginx.conf", `
		daemon off; master_process off; pid nginx.pid; error_log stderr info;
		events {}
		http {
			access_log off;
			client_body_temp_path body; proxy_temp_path proxy;
			fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
			`+block+`
		}`))
}

func behindNginx(c *rig.ServerConfig) {
	c.Addr, c.Port, c.URL = rig.Loopback, 7443, "https://"+serverIP
}

func udpPassedThrough(c *rig.ServerConfig) { c.Flags = []string{"--udp-listen", serverIP + ":443"} }

// joinBehindNginx puts nginx, with a company's certificate, before a server that gets no UDP.
func (n *network) joinBehindNginx(directives string) *desktop {
	n.t.Helper()
	ca := n.newAuthority()
	n.nginx(n.line.Server, 443, ca.issue(serverIP), directives)
	return n.join(n.startServer(behindNginx), ca.env())
}

func TestNginxWithoutUDP(t *testing.T) {
	n := newNetwork(t, line.Home)
	d := n.joinBehindNginx(toBackend)
	d.start(websocket)
	d.serves(websocket)
	d.cat(d.Config.Env...)
	d.doctorFinds(findings{"trust": "ok: Company CA", "udp": "warning: reverse proxy", websocket: "ok", http2: "warning: Nothing is needed"})
}

func TestNginxWithUDPPassedThrough(t *testing.T) {
	n := newNetwork(t, line.Home)
	ca := n.newAuthority()
	server := n.startServer(behindNginx, udpPassedThrough)
	toLocal := "location / { proxy_pass http://" + server.Local + "; " + passUpgrade + " }"
	nginx := n.nginx(n.line.Server, 443, ca.issue(serverIP), toLocal)
	d := n.join(server, ca.env())
	d.start(quic)
	d.serves(quic)
	d.doctorFinds(findings{"udp": "ok", quic: "ok", websocket: "ok", http2: "warning"})

	stop := d.keepReading()
	n.firewall(dropUDP)
	d.serves(websocket)
	stop()

	// A renewed certificate, with a new key, locks nobody out.
	nginx.Kill()
	d.awaitProblem("the server")
	n.nginx(n.line.Server, 443, ca.issue(serverIP), toLocal)
	d.serves(websocket)
}

func TestNginxAsTheManualHasIt(t *testing.T) {
	n := newNetwork(t, line.Home)
	manual, err := os.ReadFile("../docs/server.md")
	must(t, err)
	_, block, _ := strings.Cut(string(manual), "```nginx")
	block, _, _ = strings.Cut(block, "```")

	ca, server := n.newAuthority(), n.startServer(behindNginx)
	certificate := ca.issue(serverIP)
	n.nginxWith(n.line.Server, 443, strings.NewReplacer("127.0.0.1:7080", server.Local,
		"/etc/ssl/team.example.com/chain.pem", certificate, "/etc/ssl/team.example.com/key.pem", certificate).Replace(block))
	d := n.join(server, ca.env())
	for _, carrier := range []string{websocket, http2} {
		d.Config.Flags = []string{"--carrier", carrier}
		d.start(carrier)
		unbroken := d.watchLink()
		d.serves(carrier)
		d.cat(ca.env())
		unbroken()
		must(t, d.Stop())
	}
}

func TestNginxCutsIdleConnections(t *testing.T) {
	t.Parallel()
	timeouts := fmt.Sprintf("proxy_read_timeout %[1]d; proxy_send_timeout %[1]d; grpc_read_timeout %[1]d; grpc_send_timeout %[1]d; "+
		"client_body_timeout %[1]d; send_timeout %[1]d; keepalive_timeout %[1]d;", int(idleCut.Seconds()))
	for carrier, locations := range map[string]string{websocket: toBackend, http2: toBackend + streamLinks} {
		t.Run(carrier, func(t *testing.T) {
			d := newNetwork(t, line.Home).joinBehindNginx(timeouts + locations)
			d.start(carrier)
			d.outlastsIdleCut(carrier)
		})
	}
}

func TestNginxBuffersEverything(t *testing.T) {
	d := newNetwork(t, line.Home).joinBehindNginx(
		"proxy_buffering on; proxy_request_buffering on; proxy_ignore_headers X-Accel-Buffering; proxy_buffers 64 64k; gzip on; gzip_types *;" + toBackend)
	d.start(websocket)
	unbroken := d.watchLink()
	d.serves(websocket)
	d.cat(d.Config.Env...)
	unbroken()
}

func TestNginxRefusesUpgrade(t *testing.T) {
	d := newNetwork(t, line.Home).joinBehindNginx("if ($http_upgrade) { return 403; }" + toBackend + streamLinks)
	must(t, mentions(d.start(http2).Why, "WebSocket did not get through"))
	unbroken := d.watchLink()
	d.serves(http2)
	unbroken()
	d.doctorFinds(findings{"udp": "warning", websocket: "warning: Upgrade", http2: "ok", "daemon": "ok: http2"})
}

// A bare proxy_pass drops the upgrade and buffers the POST, so no link can pass.
func TestNginxPassesNoLink(t *testing.T) {
	d := newNetwork(t, line.Home).joinBehindNginx("location / { proxy_pass https://" + backend + "; }")
	must(t, d.Start())
	d.awaitProblem("reverse proxy", "Upgrade and Connection headers")
	d.doctorFinds(findings{"udp": "failed", websocket: "failed: Upgrade and Connection headers", http2: "failed"})
}
