//go:build e2e && linux

package e2e

import (
	"fmt"
	"net/netip"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/agentteam/agentteam/bench/line"
	"github.com/agentteam/agentteam/bench/rig"
)

const (
	serverIP = "192.0.2.1"
	routerIP = "10.0.0.1"
)

// office is quick enough to carry the large file in seconds.
var office = line.Config{RTT: 10 * time.Millisecond, Up: 200 * line.Mbit, Down: 200 * line.Mbit, Queue: 50 * time.Millisecond}

// The NAT gives each flow a random port, and lets nothing in that was not asked for.
const routerRules = `
table ip router {
	chain nat { type nat hook postrouting priority srcnat; oifname line0 masquerade fully-random; }
	chain intercept { type nat hook prerouting priority dstnat; }
	chain inbound { type filter hook forward priority filter; iifname line0 ct state new drop; }
	chain unasked { type filter hook input priority filter; iifname line0 ct state new drop; }
	chain firewall { type filter hook forward priority filter + 1; }
}`

// network is one test's hosts.
type network struct {
	t       *testing.T
	dir     string // state and logs; "go test -artifacts" keeps it
	line    *line.Line
	router  *line.Host
	desktop *line.Host
	address netip.Addr // the desktop's
}

// newNetwork also makes the test parallel: networks share nothing.
func newNetwork(t *testing.T, config line.Config) *network {
	t.Helper()
	t.Parallel()
	n := &network{t: t, dir: t.ArtifactDir(), address: netip.MustParseAddr("10.0.0.2")}
	var err error
	n.line, err = line.New(config)
	must(t, err)
	t.Cleanup(n.line.Close)
	n.router = n.line.Desktop
	n.desktop, err = line.NewHost()
	must(t, err)
	t.Cleanup(n.desktop.Close)

	must(t, n.router.IP("link add lan0 type veth peer name eth0 netns "+n.desktop.Path(),
		"address add "+routerIP+"/24 dev lan0", "link set lan0 up"))
	must(t, n.router.Sysctl("net.ipv4.ip_forward", "1"))
	must(t, n.desktop.IP("link set eth0 up"))
	n.plugIn()
	n.run(n.router, "nft", routerRules)
	return n
}

func (n *network) plugIn() {
	n.t.Helper()
	must(n.t, n.desktop.IP(fmt.Sprintf("address add %s/24 dev eth0", n.address), "route add default via "+routerIP))
}

// changeNetwork is a laptop that joins another Wi-Fi: for a moment it has no
// address, and then a new one, behind a new public one.
func (n *network) changeNetwork() {
	n.t.Helper()
	must(n.t, n.desktop.IP("address flush dev eth0"))
	must(n.t, n.line.MoveDesktop())
	n.address = n.address.Next()
	n.plugIn()
}

// rebind makes the NAT forget its mappings, so that each flow gets a new port.
func (n *network) rebind() {
	n.t.Helper()
	n.run(n.router, "conntrack", "--flush")
}

func (n *network) update(change func(*line.Config)) {
	n.t.Helper()
	must(n.t, n.line.Update(change))
}

// firewall replaces, in one step, the rules for what passes through the router.
func (n *network) firewall(rules ...string) {
	n.t.Helper()
	n.setChain("firewall", rules)
}

const (
	dropUDP = "meta l4proto udp drop"
	dropAll = "drop"
)

// intercept sends new TCP connections for the server to a port of the router.
func (n *network) intercept(port int) {
	n.t.Helper()
	n.setChain("intercept", []string{fmt.Sprintf("iifname lan0 tcp dport 443 redirect to :%d", port)})
}

func (n *network) stopIntercepting() {
	n.t.Helper()
	n.setChain("intercept", nil)
}

func (n *network) setChain(chain string, rules []string) {
	n.t.Helper()
	script := []string{"flush chain ip router " + chain}
	for _, rule := range rules {
		script = append(script, "add rule ip router "+chain+" "+rule)
	}
	n.run(n.router, "nft", strings.Join(script, "\n"))
}

var packetCount = regexp.MustCompile(`packets (\d+)`)

// countFlows counts, from now on, the TCP connections and UDP flows that the
// desktop begins.
func (n *network) countFlows() (count func() int) {
	n.t.Helper()
	n.run(n.router, "nft", `table ip flows {
		set seen { typeof meta l4proto . th sport; flags dynamic; }
		chain tally {
			type filter hook prerouting priority mangle;
			iifname lan0 ct state new meta l4proto . th sport != @seen add @seen { meta l4proto . th sport } counter
		}
	}`)
	return func() int {
		n.t.Helper()
		flows, err := strconv.Atoi(packetCount.FindStringSubmatch(n.run(n.router, "nft", "list chain ip flows tally"))[1])
		must(n.t, err)
		return flows
	}
}

func (n *network) run(host *line.Host, args ...string) string {
	n.t.Helper()
	output, err := rig.Command{Host: host, Args: args}.Output(n.t.Context())
	must(n.t, err)
	return output
}

// serve runs a program until the test ends, and waits until it listens on a TCP port.
func (n *network) serve(host *line.Host, port int, args ...string) *rig.Process {
	n.t.Helper()
	process, err := rig.Command{Host: host, Args: args}.Start(filepath.Join(n.t.TempDir(), args[0]+".log"))
	must(n.t, err)
	n.t.Cleanup(func() {
		process.Kill()
		if n.t.Failed() {
			n.t.Log(process.Tail())
		}
	})
	eventually(n.t, func() error {
		if process.Exited() {
			return rig.ErrExited
		}
		if n.run(host, "ss", "-Hltn", fmt.Sprintf("sport = :%d", port)) == "" {
			return fmt.Errorf("%s does not listen on port %d", args[0], port)
		}
		return nil
	})
	return process
}
