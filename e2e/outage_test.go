//go:build e2e && linux

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/agentteam/agentteam/bench/line"
	"github.com/agentteam/agentteam/bench/rig"
)

func TestServerRestartsOrCrashes(t *testing.T) {
	t.Parallel()
	for _, carrier := range carriers {
		t.Run(carrier, func(t *testing.T) {
			n := newNetwork(t, line.Home)
			d := n.connect(carrier)
			d.awaitWarmLink(carrier)
			must(t, d.server.Stop())
			must(t, d.server.Start(t.Context()))
			d.serves(carrier)
			d.server.Kill()
			must(t, d.server.Start(t.Context()))
			d.serves(carrier)
		})
	}
}

func TestServerIsDown(t *testing.T) {
	n := newNetwork(t, line.Home)
	d := n.connect(quic)
	d.server.Kill()
	d.awaitProblem("cannot be reached", "check that it runs")
	d.doctorFinds(findings{"udp": "failed", websocket: "failed: Check that the server runs"})
	d.staysQuiet()
	must(t, d.server.Start(t.Context()))
	d.serves(quic)
	if strings.Contains(d.Log(), "large packets") {
		t.Error("the outage was taken for a narrow path")
	}
}

func TestDNSIsDown(t *testing.T) {
	n := newNetwork(t, line.Home)
	resolver := func() *rig.Process {
		return n.serve(n.router, 53, "dnsmasq", "--no-daemon", "--conf-file=/dev/null", "--no-resolv", "--no-hosts",
			"--local=/test/", "--host-record=server.test,"+serverIP)
	}
	wrapper, err := filepath.Abs("testdata/with-resolver.sh")
	must(t, err)
	env := []string{"PROGRAM=" + binary, "RESOLV_CONF=" + n.write("resolv.conf", "nameserver "+routerIP+"\n")}
	server := n.startServer(func(c *rig.ServerConfig) { c.URL, c.Binary, c.Env = "https://server.test", wrapper, env })
	dns := resolver()
	d := n.join(server, env...)

	dns.Kill()
	must(t, d.Start())
	d.awaitProblem("did not resolve", "DNS")
	d.doctorFinds(findings{"dns": "failed: server.test"})
	d.staysQuiet()

	resolver()
	d.serves(quic)
	d.doctorFinds(findings{"dns": "ok: " + serverIP})
}

// staysQuiet checks that a trouble that goes on adds nothing to the log.
func (d *desktop) staysQuiet() {
	d.t.Helper()
	before := d.Log()
	time.Sleep(5 * time.Second)
	if added := strings.TrimPrefix(d.Log(), before); added != "" {
		d.t.Errorf("the log grew:\n%s", added)
	}
}

// write makes a file that lasts as long as the test, and returns its path.
func (n *network) write(name, content string) string {
	n.t.Helper()
	path := filepath.Join(n.t.TempDir(), name)
	must(n.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
