package quictransport

import (
	"context"
	"net"
	"net/netip"
	"time"
)

// Network is where a [Dialer] gets its sockets: the host's, or a simulated one.
type Network interface {
	// ListenPacket opens a UDP socket on any port.
	ListenPacket() (net.PacketConn, error)
	// DialTCP connects to address. With narrow set, both ends must keep their
	// segments small enough for any path.
	DialTCP(ctx context.Context, address string, narrow bool) (net.Conn, error)
	// Source returns the address from which packets to a peer would leave now.
	Source(to netip.AddrPort) (netip.Addr, error)
}

type hostNetwork struct{}

func (hostNetwork) ListenPacket() (net.PacketConn, error) {
	socket, err := net.ListenUDP("udp", nil)
	if err != nil {
		return nil, err
	}
	return coalesced(roamingSocket{socket}, 2), nil
}

func (hostNetwork) DialTCP(ctx context.Context, address string, narrow bool) (net.Conn, error) {
	var dialer net.Dialer
	if narrow {
		dialer.Control = clampSegments
	}
	return dialer.DialContext(ctx, "tcp", address)
}

// Source asks the routing table: connecting a UDP socket sends nothing.
func (hostNetwork) Source(to netip.AddrPort) (netip.Addr, error) {
	socket, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(to))
	if err != nil {
		return netip.Addr{}, err
	}
	defer socket.Close()
	return socket.LocalAddr().(*net.UDPAddr).AddrPort().Addr(), nil
}

// roamingSocket treats a missing route as packet loss. A host has none for a
// moment while it changes networks, and QUIC would give up the connection.
type roamingSocket struct{ *net.UDPConn }

func (s roamingSocket) WriteMsgUDP(packet, oob []byte, to *net.UDPAddr) (int, int, error) {
	n, oobn, err := s.UDPConn.WriteMsgUDP(packet, oob, to)
	if isAny(err, passing) {
		return len(packet), len(oob), nil
	}
	return n, oobn, err
}

// WriteTo is how QUIC sends on Windows.
func (s roamingSocket) WriteTo(packet []byte, to net.Addr) (int, error) {
	n, err := s.UDPConn.WriteTo(packet, to)
	if isAny(err, passing) {
		return len(packet), nil
	}
	return n, err
}

// routePoll is most of the time that a change of address costs. Asking costs a
// few system calls and works alike on every system.
const routePoll = 200 * time.Millisecond

// watchRoute calls moved each time the way to a peer starts from a new address,
// until ctx ends.
func watchRoute(ctx context.Context, network Network, to netip.AddrPort, moved func()) {
	if to.Addr().IsLoopback() {
		return
	}
	source, _ := network.Source(to)
	go func() {
		tick := time.NewTicker(routePoll)
		defer tick.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-tick.C:
			}
			if now, err := network.Source(to); err == nil && now != source {
				source = now
				moved()
			}
		}
	}()
}
