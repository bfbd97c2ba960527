//go:build e2e && linux

package e2e

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/agentteam/agentteam/bench/line"
)

// processor lets one test at a time move hundreds of megabytes.
var processor sync.Mutex

func TestLargeDownloadArrivesIntact(t *testing.T) {
	t.Parallel()
	// The line's rate keeps the download in flight when each event comes.
	through := func(t *testing.T, events func(n *network, d *desktop) []func()) {
		n := newNetwork(t, office)
		d := n.connect(quic)
		processor.Lock()
		defer processor.Unlock()
		l, err := d.open(large, asDownload)
		must(t, err)
		for i, event := range events(n, d) {
			must(t, l.readTo(int64(i+1)*large.size/4))
			if up, _ := n.line.Traffic(); up.Bytes >= large.size {
				t.Fatal("the whole file crossed before the network changed")
			}
			event()
		}
		must(t, l.finish())
		if up, _ := n.line.Traffic(); up.Bytes > large.size*5/4 {
			t.Errorf("%d bytes crossed for a file of %d: it did not go on from where it was", up.Bytes, large.size)
		}
	}
	t.Run("across a UDP cut and UDP's return", func(t *testing.T) {
		through(t, func(n *network, _ *desktop) []func() {
			return []func(){func() { n.firewall(dropUDP) }, func() { n.firewall() }}
		})
	})
	t.Run("across a rebinding, an address change and the server's link going down", func(t *testing.T) {
		through(t, func(n *network, d *desktop) []func() {
			return []func(){n.rebind, n.changeNetwork, func() {
				must(t, n.line.Server.IP("link set "+line.Device+" down"))
				d.awaitProblem("the server")
				must(t, n.line.Server.IP("link set "+line.Device+" up", "route add default dev "+line.Device))
			}}
		})
	})
}

func TestFiftyStalledReaders(t *testing.T) {
	t.Parallel()
	for _, carrier := range []string{quic, websocket} {
		t.Run(carrier, func(t *testing.T) {
			n := newNetwork(t, office)
			// Small socket buffers keep short the time until every reader has stalled.
			must(t, n.line.Server.Sysctl("net.ipv4.tcp_wmem", "4096 16384 262144"))
			d := n.connect(carrier)
			processor.Lock()
			defer processor.Unlock()
			unbroken := d.watchLink()
			stalled := make([]*download, 50)
			for i := range stalled {
				var err error
				stalled[i], err = d.open(large, []string{"", asDownload}[i%2])
				must(t, err)
			}
			n.awaitQuiet()

			for range 20 {
				d.read(small)
			}
			_, err := d.tryRead(medium, asDownload)
			must(t, err)
			// The server may hold a window of 2 MiB for each, and as much again in garbage.
			_, daemonPeak, err := d.Memory()
			must(t, err)
			_, serverPeak, err := d.server.Memory()
			must(t, err)
			t.Logf("peak memory: daemon %d MiB, server %d MiB", daemonPeak>>20, serverPeak>>20)
			if daemonPeak > 150<<20 || serverPeak > 300<<20 {
				t.Error("memory grew with what the readers left unread")
			}
			must(t, stalled[0].readTo(16<<20))
			must(t, stalled[49].readTo(16<<20))
			unbroken()
		})
	}
}

// awaitQuiet waits for a second in which the desktop sends little but heartbeats.
func (n *network) awaitQuiet() {
	n.t.Helper()
	eventually(n.t, func() error {
		before, _ := n.line.Traffic()
		time.Sleep(time.Second)
		if after, _ := n.line.Traffic(); after.Bytes-before.Bytes > 64<<10 {
			return fmt.Errorf("the desktop still sends %d bytes a second", after.Bytes-before.Bytes)
		}
		return nil
	})
}
