// Package transporttest runs a [quictransport.Server] for tests: on loopback, or
// at the far end of a simulated line that works inside [testing/synctest].
package transporttest

import (
	"math/rand/v2"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/quic-go/quic-go/testutils/simnet"
)

// Conditions describe a line. The zero value is a perfect one.
type Conditions struct {
	RoundTrip time.Duration
	// Jitter is the most that is added to or taken from a packet's delay.
	Jitter time.Duration
	// Uplink is in bytes a second. A packet that would wait longer than Queue for
	// it is dropped, if it is UDP.
	Uplink float64
	Queue  time.Duration
	// Loss is the share of UDP packets that vanish, in each direction.
	Loss float64
	// MaxPacket makes UDP packets and TCP segments with a larger payload vanish.
	MaxPacket int
	// BlockUDP and BlockTCP drop everything without a word. BlockNewUDP spares the
	// sockets that are open already.
	BlockUDP, BlockTCP, BlockNewUDP bool
}

// Line joins one desktop to one server. It is the desktop's [quictransport.Network].
type Line struct {
	mu         sync.Mutex
	conditions Conditions
	random     *rand.Rand
	desktop    netip.Addr
	sockets    map[int]simnet.PacketReceiver // by port
	blocked    map[int]bool
	lastPort   int
	up, down   direction
	listener   *listener
	uplinkUsed int64
}

// direction keeps packets in order.
type direction struct {
	busyUntil time.Time
	lastDue   time.Time
	delivered chan struct{} // closed when the last packet has been
}

var serverAddress = &net.UDPAddr{IP: net.IPv4(192, 0, 2, 1), Port: 443}

// NewLine returns a line whose losses and jitter are the same in every run.
func NewLine(conditions Conditions) *Line {
	return &Line{
		conditions: conditions,
		random:     rand.New(rand.NewPCG(1, 2)),
		desktop:    netip.MustParseAddr("198.51.100.1"),
		sockets:    map[int]simnet.PacketReceiver{},
		blocked:    map[int]bool{},
		lastPort:   10000,
	}
}

// Change alters the conditions from now on.
func (l *Line) Change(change func(*Conditions)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change(&l.conditions)
}

// Move gives the desktop a new address. Nothing reaches the old one.
func (l *Line) Move() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.desktop = l.desktop.Next()
}

// UplinkBytes is how much the desktop has sent, with headers.
func (l *Line) UplinkBytes() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.uplinkUsed
}

// Source implements [quictransport.Network].
func (l *Line) Source(netip.AddrPort) (netip.Addr, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.desktop, nil
}

// schedule returns when a packet arrives, or false if the queue is full. It needs mu.
func (l *Line) schedule(up bool, size int, droppable bool) (time.Time, bool) {
	c, d, leaves := l.conditions, &l.down, time.Now()
	if up {
		d = &l.up
		l.uplinkUsed += int64(size)
		if c.Uplink > 0 {
			wait := max(0, time.Until(d.busyUntil))
			if droppable && wait > c.Queue {
				return time.Time{}, false
			}
			leaves = leaves.Add(wait + time.Duration(float64(size)/c.Uplink*float64(time.Second)))
			d.busyUntil = leaves
		}
	}
	due := leaves.Add(c.RoundTrip/2 + time.Duration((2*l.random.Float64()-1)*float64(c.Jitter)))
	if due.After(d.lastDue) {
		d.lastDue = due
	}
	return d.lastDue, true
}

// ListenPacket implements [quictransport.Network].
func (l *Line) ListenPacket() (net.PacketConn, error) {
	l.mu.Lock()
	l.lastPort++
	address := &net.UDPAddr{IP: net.IPv4zero, Port: l.lastPort}
	l.blocked[l.lastPort] = l.conditions.BlockNewUDP
	l.mu.Unlock()
	return simnet.NewSimConn(address, (*router)(l)), nil
}

type router Line

func (r *router) AddNode(address net.Addr, socket simnet.PacketReceiver) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sockets[address.(*net.UDPAddr).Port] = socket
}

func (r *router) SendPacket(packet simnet.Packet) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	from, to, c := packet.From.(*net.UDPAddr), packet.To.(*net.UDPAddr), r.conditions
	up, d := to.Port == serverAddress.Port, &r.down
	if up {
		d, packet.From = &r.up, &net.UDPAddr{IP: r.desktop.AsSlice(), Port: from.Port}
	}
	if c.BlockUDP || r.blocked[from.Port] || !up && !to.IP.Equal(r.desktop.AsSlice()) ||
		c.MaxPacket > 0 && len(packet.Data) > c.MaxPacket || r.random.Float64() < c.Loss {
		return nil
	}
	due, ok := (*Line)(r).schedule(up, len(packet.Data)+28, true)
	socket := r.sockets[to.Port]
	if !ok || socket == nil {
		return nil
	}
	previous, delivered := d.delivered, make(chan struct{})
	d.delivered = delivered
	time.AfterFunc(time.Until(due), func() {
		if previous != nil {
			<-previous
		}
		socket.RecvPacket(packet)
		close(delivered)
	})
	return nil
}
