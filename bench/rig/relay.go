package rig

import (
	"errors"
	"net"
	"sync"
	"syscall"
)

// Relay passes TCP and UDP to a server on loopback, and can cut all the links that
// it has. TCP connections are closed; UDP flows fall silent. New links work.
type Relay struct {
	// Address stands in for the server's.
	Address string

	server   string
	listener net.Listener
	socket   net.PacketConn

	mu    sync.Mutex
	flows []net.Conn
	// left counts the reads, in either direction, until the cut. It is -1 unless armed.
	left int
}

// NewRelay starts a relay to a HOST:PORT.
func NewRelay(server string) (*Relay, error) {
	for {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		socket, err := net.ListenPacket("udp", listener.Addr().String())
		if err != nil {
			defer listener.Close() // and not before, so that the next port is another
			continue
		}
		r := &Relay{Address: listener.Addr().String(), server: server, listener: listener, socket: socket, left: -1}
		go r.serveTCP(listener)
		go r.serveUDP(socket)
		return r, nil
	}
}

// Close ends the relay and its links.
func (r *Relay) Close() {
	r.listener.Close()
	r.socket.Close()
	r.Cut()
}

// Cut cuts the links now.
func (r *Relay) Cut() {
	r.CutAfter(0)
	r.pass()
}

// CutAfter arms the relay, or disarms it with -1. It returns what was left.
func (r *Relay) CutAfter(steps int) (left int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	left, r.left = r.left, steps
	return left
}

// pass counts one step, and is false for the one that is cut.
func (r *Relay) pass() bool {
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

func (r *Relay) keep(flows ...net.Conn) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.flows = append(r.flows, flows...)
}

func (r *Relay) forward(from net.Conn, to func([]byte) (int, error)) {
	for buffer := make([]byte, 16<<10); ; {
		n, err := from.Read(buffer)
		// A UDP flow outlives the server's restart, as it does on a real network.
		if _, datagrams := from.(*net.UDPConn); datagrams && errors.Is(err, syscall.ECONNREFUSED) {
			continue
		} else if err != nil {
			return
		}
		if r.pass() {
			_, _ = to(buffer[:n])
		}
	}
}

func (r *Relay) serveTCP(listener net.Listener) {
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

func (r *Relay) serveUDP(socket net.PacketConn) {
	flows := map[string]net.Conn{}
	for buffer := make([]byte, 2048); ; {
		n, from, err := socket.ReadFrom(buffer)
		if err != nil {
			return
		}
		far := flows[from.String()]
		if far == nil {
			if far, err = net.Dial("udp", r.server); err != nil {
				continue
			}
			flows[from.String()] = far
			r.keep(far)
			go r.forward(far, func(p []byte) (int, error) { return socket.WriteTo(p, from) })
		}
		r.pass()
		_, _ = far.Write(buffer[:n])
	}
}
