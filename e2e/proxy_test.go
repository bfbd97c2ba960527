//go:build e2e && linux

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/bench/line"
	"github.com/agentteam/agentteam/bench/rig"
)

const (
	proxyAddress  = routerIP + ":3128"
	proxyPassword = "open-sesame"
	viaProxy      = "HTTPS_PROXY=http://desk:" + proxyPassword + "@" + proxyAddress
)

// tinyproxy runs on the router, and cuts tunnels that are idle for so long.
func (n *network) tinyproxy(idle time.Duration) *rig.Process {
	n.t.Helper()
	return n.serve(n.router, 3128, "tinyproxy", "-d", "-c", n.write("tinyproxy.conf", fmt.Sprintf(
		"Listen %s\nPort 3128\nConnectPort 443\nBasicAuth desk %s\nTimeout %d\nLogLevel Connect\n", routerIP, proxyPassword, int(idle.Seconds()))))
}

func TestOnlyAProxyLeadsOut(t *testing.T) {
	t.Parallel()
	for _, carrier := range []string{websocket, http2} {
		t.Run(carrier, func(t *testing.T) {
			n := newNetwork(t, line.Home)
			n.firewall(dropAll)
			n.tinyproxy(time.Hour)
			d := n.join(n.startServer(), viaProxy)
			if carrier == http2 {
				d.Config.Flags = []string{"--carrier", http2}
				d.start(carrier)
			} else {
				must(t, mentions(d.start(carrier).Why, "proxy", proxyAddress))
			}
			d.serves(carrier)
			d.cat(viaProxy, "AGENTTEAM_PIN="+d.pin())
			d.doctorFinds(findings{"proxy": "ok: " + proxyAddress, "udp": "warning", websocket: "ok", http2: "ok"})
			d.keepsSecret(proxyPassword)
		})
	}
}

func TestProxyIsNeededButNotSet(t *testing.T) {
	n := newNetwork(t, line.Home)
	d := n.join(n.startServer())
	n.firewall(dropAll)
	must(t, d.Start())
	d.doctorFinds(findings{"udp": "failed", websocket: "failed: set HTTPS_PROXY"})
	d.awaitProblem("did not answer", "firewall")
}

func TestNoProxy(t *testing.T) {
	n := newNetwork(t, line.Home)
	proxy := n.tinyproxy(time.Hour)
	env := []string{viaProxy, "NO_PROXY=intranet.test, 192.0.2.0/24"}
	d := n.join(n.startServer(), env...)
	d.start(quic)
	n.firewall(dropUDP)
	d.serves(websocket)
	d.cat(append(env, "AGENTTEAM_PIN="+d.pin())...)
	d.doctorFinds(findings{"proxy": "skipped", "udp": "warning"})
	if log := proxy.Log(); strings.Contains(log, serverIP) {
		t.Errorf("the proxy was used:\n%s", log)
	}
}

func TestProxyCutsIdleTunnels(t *testing.T) {
	n := newNetwork(t, line.Home)
	n.firewall(dropAll)
	n.tinyproxy(idleCut)
	d := n.join(n.startServer(), viaProxy)
	d.start(websocket)
	d.outlastsIdleCut(websocket)
}

func TestProxyWantsAPassword(t *testing.T) {
	t.Parallel()
	for name, setting := range map[string]string{
		"none":  "HTTPS_PROXY=http://" + proxyAddress,
		"wrong": "HTTPS_PROXY=http://desk:not-the-password@" + proxyAddress,
	} {
		t.Run(name, func(t *testing.T) {
			n := newNetwork(t, line.Home)
			n.firewall(dropAll)
			n.tinyproxy(time.Hour)
			server := n.startServer()
			_, err := n.tryJoin(server, rig.MachineConfig{Env: []string{setting}})
			refused(t, err, "password", "HTTPS_PROXY")

			d := n.join(server, viaProxy)
			d.Config.Env = []string{setting}
			must(t, d.Start())
			n.restsAfter(d, "name and password", "HTTPS_PROXY")
			d.doctorFinds(findings{"proxy": "failed: name and password", "udp": "failed"})
			d.keepsSecret("not-the-password")
		})
	}
}

func TestProxyGoesDownAndComesBack(t *testing.T) {
	n := newNetwork(t, line.Home)
	n.firewall(dropAll)
	proxy := n.tinyproxy(time.Hour)
	d := n.join(n.startServer(), viaProxy)
	d.start(websocket)
	proxy.Kill()
	d.awaitProblem("the proxy gave no way")
	d.doctorFinds(findings{"proxy": "failed: " + proxyAddress, "udp": "failed"})
	d.keepsSecret(proxyPassword)
	n.tinyproxy(time.Hour)
	d.serves(websocket)
}

func (d *desktop) keepsSecret(secret string) {
	d.t.Helper()
	status, err := d.Run(d.t.Context(), "status")
	must(d.t, err)
	report, _ := d.Run(d.t.Context(), "doctor") // it may well find fault
	if all := status + report + d.Log(); strings.Contains(all, secret) {
		d.t.Errorf("the password is shown:\n%s", all)
	}
}

func (d *desktop) pin() string {
	d.t.Helper()
	invite, err := d.server.Run(d.t.Context(), "invite")
	must(d.t, err)
	join, err := api.ParseJoin(invite)
	must(d.t, err)
	return join.Pin
}

// idleCut is a quarter of nginx's default.
const idleCut = 15 * time.Second

func (d *desktop) outlastsIdleCut(carrier string) {
	d.t.Helper()
	unbroken := d.watchLink()
	time.Sleep(idleCut + 7*time.Second)
	unbroken()
	d.serves(carrier)
}
