//go:build e2e

package writing

import (
	"net"
	"sync"
	"testing"
)

// relay passes TCP and UDP to a server on loopback, and can cut all the links that
// it has. TCP connections are closed; UDP flows fall silent. New links work.
type relay struct {
	address, server string

	mu    sync.Mutex
	flows []net.Conn
	// left counts the reads, in either direction, until the cut. It is -1 unless armed.
	left int
}

func newRelay(t *testing.T, server string) *relay {
	for {
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		t.Cleanup(func() { listener.Close() })
		socket, err := net.ListenPacket("udp", listener.Addr().String())
		if err != nil {
			continue
		}
		r := &relay{address: listener.Addr().String(), server: server, left: -1}
		t.Cleanup(func() {
			socket.Close()
			r.cutAfter(0)
			r.pass()
		})
		go r.serveTCP(listener)
		go r.serveUDP(socket)
		return r
	}
}

// cutAfter arms the relay, or disarms it with -1. It returns what was left.
func (r *relay) cutAfter(steps int) (left int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	left, r.left = r.left, steps
	return left
}

// pass counts one step, and is false for the one that is cut.
func (r *relay) pass() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	cut := r.left == 0
	if cut {
		for _, flow := range r.flows {
			flow.Close()
		}
	}
	r.left = max(r.left-1, -1)
	return !cut
}

func (r *relay) keep(flows ...net.Conn) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.flows = append(r.flows, flows...)
}

func (r *relay) forward(from net.Conn, to func([]byte) (int, error)) {
	for buffer := make([]byte, 16<<10); ; {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		if r.pass() {
			_, _ = to(buffer[:n])
		}
	}
}

func (r *relay) serveTCP(listener net.Listener) {
	for {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		far, err := net.Dial("tcp", r.server)
		if err != nil {
			near.Close()
			continue
		}
		r.keep(near, far)
		go func() { r.forward(near, far.Write); far.Close() }()
		go func() { r.forward(far, near.Write); near.Close() }()
	}
}

func (r *relay) serveUDP(socket net.PacketConn) {
	flows := map[string]net.Conn{}
	for buffer := make([]byte, 2048); ; {
		n, from, err := socket.ReadFrom(buffer)
		if err != nil {
			return
		}
		far := flows[from.String()]
		if far == nil {
			far = must(net.Dial("udp", r.server))
			flows[from.String()] = far
			r.keep(far)
			go r.forward(far, func(p []byte) (int, error) { return socket.WriteTo(p, from) })
		}
		r.pass()
		_, _ = far.Write(buffer[:n])
	}
}
