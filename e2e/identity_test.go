//go:build e2e && linux

package e2e

import (
	"errors"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/agentteam/agentteam/bench/line"
)

// The daemon crashes while nothing passes, so the server hears no goodbye.
func TestNewLinkWinsOverAHalfOpenOne(t *testing.T) {
	t.Parallel()
	for _, carrier := range []string{quic, websocket} {
		t.Run(carrier, func(t *testing.T) {
			n := newNetwork(t, line.Home)
			d := n.connect(carrier)
			d.awaitWarmLink(carrier)
			n.firewall(dropAll)
			d.Kill()
			n.changeNetwork()
			n.firewall()

			d.start(carrier)
			unbroken := d.watchLink()
			stop := d.keepReading()
			time.Sleep(20 * time.Second) // past the server's limit on the old link's silence
			stop()
			unbroken()
			if strings.Contains(d.Log(), "Another running daemon") {
				t.Error("the new daemon was taken for a clone")
			}
		})
	}
}

func TestClonedMachineKey(t *testing.T) {
	n := newNetwork(t, line.Home)
	server := n.startServer()
	original := n.join(server)
	machine := *original.Machine
	clone := &desktop{&machine, t, server}
	clone.Config.Name = "clone" // only names its home
	n.run(nil, "cp", "-a", original.Home(), clone.Home())

	original.start(quic)
	unbroken := original.watchLink()
	must(t, clone.Start())
	t.Cleanup(clone.Kill)
	n.restsAfter(clone, "Another running daemon uses this machine's key")
	clone.doctorFinds(findings{"daemon": "failed: Another running daemon"})
	original.serves(quic)
	unbroken()

	must(t, original.Stop())
	eventually(t, func() error {
		if status := clone.status(); !status.Connected {
			return errors.New(status.Problem)
		}
		return nil
	})
	original.read(small)
}

func TestDesktopOpensNoPort(t *testing.T) {
	n := newNetwork(t, line.Home)
	d := n.connect(quic)
	d.awaitWarmLink(quic)

	listeners := strings.Split(n.run(n.desktop, "ss", "-Hltn"), "\n")
	if len(listeners) != 1 || !strings.HasPrefix(strings.Fields(listeners[0])[3], "127.0.0.1:") {
		t.Errorf("want only the control listener, on loopback, got %q", listeners)
	}
	// Links need UDP sockets. A QUIC listener would answer an unknown version.
	if !answersQUIC(t, n.router, serverIP+":443", patience) {
		t.Fatal("the probe does not even find the server")
	}
	for socket := range strings.Lines(n.run(n.desktop, "ss", "-Hlun")) {
		_, port, err := net.SplitHostPort(strings.Fields(socket)[3])
		must(t, err)
		if answersQUIC(t, n.router, net.JoinHostPort(n.address.String(), port), time.Second) {
			t.Errorf("UDP port %s answers a neighbour on the LAN", port)
		}
	}
}

func answersQUIC(t *testing.T, from *line.Host, address string, wait time.Duration) bool {
	t.Helper()
	conn, err := from.DialContext(t.Context(), "udp", address)
	must(t, err)
	defer conn.Close()
	packet := make([]byte, 1200)
	copy(packet, "\xc0\x1a\x2a\x3a\x4a\x08receiver\x06sender")
	_, err = conn.Write(packet)
	must(t, err)
	must(t, conn.SetReadDeadline(time.Now().Add(wait)))
	_, err = conn.Read(packet)
	return err == nil
}
