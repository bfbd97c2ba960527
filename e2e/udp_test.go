//go:build e2e && linux

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/agentteam/agentteam/bench/line"
)

func TestOpenNetworkUsesQUIC(t *testing.T) {
	n := newNetwork(t, line.Home)
	d := n.connect(quic)
	d.serves(quic)
	status := d.status()
	must(t, mentions(status.Why, "UDP gets through"))
	if status.RoundTrip < float64(line.Home.RTT.Milliseconds()) || len(status.Links) == 0 {
		t.Errorf("status has a round trip under the line's, or lacks the warm link: %+v", status)
	}
	d.doctorFinds(findings{"trust": "ok: pinned", "udp": "ok", quic: "ok", websocket: "ok", http2: "ok", "mtu": "ok", "clock": "ok", "daemon": "ok: quic"})
}

var udpBlocked = findings{"udp": "warning: Allow UDP", websocket: "ok", http2: "ok", "daemon": "ok: websocket"}

func TestUDPDroppedFromTheStart(t *testing.T) {
	n := newNetwork(t, line.Home)
	n.firewall(dropUDP)
	d := n.join(n.startServer())
	must(t, mentions(d.start(websocket).Why, "UDP seems to be blocked"))
	d.serves(websocket)
	d.doctorFinds(udpBlocked)
}

func TestUDPStopsWhileInUse(t *testing.T) {
	n := newNetwork(t, line.Home)
	d := n.connect(quic)
	d.awaitWarmLink(quic)
	stop := d.keepReading()
	n.firewall(dropUDP)
	d.serves(websocket)
	stop()
	must(t, mentions(d.status().Why, "UDP seems to be blocked"))
}

// settling is how long a new link takes to fall silent between heartbeats.
const settling = 2 * time.Second

func TestUDPStopsWhileIdle(t *testing.T) {
	t.Parallel()
	idle := func(t *testing.T) *desktop {
		n := newNetwork(t, line.Home)
		d := n.connect(quic)
		time.Sleep(settling)
		n.firewall(dropUDP)
		return d
	}
	t.Run("the heartbeat finds out", func(t *testing.T) { idle(t).serves(websocket) })
	t.Run("a read waits and finishes", func(t *testing.T) {
		if route := idle(t).read(medium); route.Carrier == quic {
			t.Errorf("the read is said to have taken %+v", route)
		}
	})
}

func TestUDPComesBack(t *testing.T) {
	n := newNetwork(t, line.Home)
	d := n.connect(quic)
	d.awaitWarmLink(quic)
	stop := d.keepReading()
	n.firewall(dropUDP)
	d.awaitCarrier(websocket)
	losses := strings.Count(d.Log(), "link lost")

	n.firewall()
	d.awaitCarrier(quic)
	unbroken := d.watchLink()
	d.serves(quic)
	time.Sleep(10 * time.Second)
	stop()
	unbroken()
	if strings.Count(d.Log(), "link lost") != losses {
		t.Error("the old link broke before the new one was made")
	}
}

func TestUDPStopsForNewFlowsOnly(t *testing.T) {
	n := newNetwork(t, line.Home)
	d := n.connect(quic)
	unbroken := d.watchLink()
	n.firewall("ct state new " + dropUDP)
	d.awaitWarmLink(websocket)
	unbroken()
}

func TestPathMTU(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		mtu       int
		blackHole bool
		carrier   string
		doctor    findings
	}{
		{1280, false, quic, findings{"udp": "ok", "mtu": "ok"}},
		{1280, true, quic, findings{"udp": "ok", "mtu": "warning: large packets vanish"}},
		{1000, true, websocket, findings{"udp": "warning", "mtu": "warning: large packets vanish"}},
	} {
		t.Run(fmt.Sprintf("mtu=%d,blackHole=%t", c.mtu, c.blackHole), func(t *testing.T) {
			config := line.Home
			config.MTU, config.BlackHole = c.mtu, c.blackHole
			n := newNetwork(t, config)
			d := n.join(n.startServer())
			d.start(c.carrier)
			d.serves(c.carrier)
			d.doctorFinds(c.doctor)
		})
	}
}

// A VPN comes up, after QUIC has learned to send full-sized packets.
func TestLargePacketsBeginToVanish(t *testing.T) {
	t.Parallel()
	for _, carrier := range []string{quic, websocket} {
		t.Run(carrier, func(t *testing.T) {
			n := newNetwork(t, line.Home)
			d := n.connect(carrier)
			d.serves(carrier)
			n.update(func(c *line.Config) { c.MTU, c.BlackHole = 1280, true })
			for range 3 {
				d.read(medium)
			}
			d.serves(carrier)
		})
	}
}

func TestSlowOrLossyLineIsNotDead(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*line.Config){
		"600ms":        func(c *line.Config) { c.RTT = 600 * time.Millisecond },
		"5%loss":       func(c *line.Config) { c.Loss = 0.05 },
		"600ms,5%loss": func(c *line.Config) { c.RTT, c.Loss = 600*time.Millisecond, 0.05 },
	} {
		for _, carrier := range []string{quic, websocket} {
			t.Run(name+"/"+carrier, func(t *testing.T) {
				n := newNetwork(t, line.Home)
				d := n.join(n.startServer())
				d.Config.Flags = []string{"--carrier", carrier}
				n.update(change)
				d.start(carrier)
				unbroken := d.watchLink()
				stop := d.keepReading()
				time.Sleep(20 * time.Second)
				stop()
				unbroken()
			})
		}
	}
}
