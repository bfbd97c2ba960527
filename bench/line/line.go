// Package line emulates the network between a desktop and a server.
//
// A Line is two network namespaces, each with a TUN device, and a relay that
// carries IP packets between them under a Config. It works below TCP and UDP,
// so it treats every protocol alike, and it needs no netem in the kernel.
//
//	l, err := line.New(line.Home)
//	defer l.Close()
//	listener, err := l.Server.Listen("tcp", l.ServerAddr().String()+":80")
//	err = l.Desktop.Start(exec.Command("curl", "http://"+l.ServerAddr().String()))
//	err = l.Update(func(c *line.Config) { c.BlockUDP = true })
//
// The namespaces have no names and no route to anything else. Any number of
// lines can run at once, and the kernel removes each with its last user,
// however this process ends. New needs Linux, root and iproute2.
package line

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"sync"
)

// Device is the name of the line's interface on both hosts.
const Device = "line0"

// ErrUnavailable says that this process cannot make network namespaces.
var ErrUnavailable = errors.New("the emulated line needs Linux and root")

// Line is a running emulated line.
type Line struct {
	Server, Desktop *Host

	relay *relay

	mu      sync.Mutex
	config  Config
	desktop netip.Addr
}

// New builds a line. Close it after the processes on it have ended.
func New(config Config) (_ *Line, err error) {
	if err := config.validate(); err != nil {
		return nil, err
	}
	l := &Line{config: config, desktop: netip.MustParseAddr("198.51.100.1")}
	defer func() {
		if err != nil {
			l.Close()
		}
	}()
	if l.Server, err = NewHost(); err != nil {
		return nil, err
	}
	if l.Desktop, err = NewHost(); err != nil {
		return nil, err
	}
	if l.relay, err = startRelay(l.Desktop, l.Server, config); err != nil {
		return nil, err
	}
	if err = l.Server.IP(append(bringUp(l.ServerAddr()), config.deviceSettings()...)...); err != nil {
		return nil, err
	}
	if err = l.Desktop.IP(append(bringUp(l.desktop), config.deviceSettings()...)...); err != nil {
		return nil, err
	}
	return l, nil
}

func bringUp(addr netip.Addr) []string {
	return []string{
		// Only the relay may drop packets, so the device's own queue is long.
		"link set " + Device + " txqueuelen 10000 up",
		addressCommand("add", addr),
	}
}

func addressCommand(verb string, addr netip.Addr) string {
	return fmt.Sprintf("address %s %s/32 dev %s", verb, addr, Device)
}

// deviceSettings are the parts of a Config that the hosts' kernels apply.
func (c Config) deviceSettings() []string {
	mtu := cmp.Or(c.MTU, ethernetMTU)
	if c.BlackHole {
		mtu = ethernetMTU
	}
	// A namespace's sysctl takes only the algorithms on a list that the whole
	// machine shares. A route takes any, and touches nothing outside.
	route := "route replace default dev " + Device + " congctl " + cmp.Or(c.Congestion, Cubic)
	return []string{"link set " + Device + " mtu " + strconv.Itoa(mtu), route}
}

// ServerAddr is the address at which the desktop reaches the server.
func (*Line) ServerAddr() netip.Addr { return netip.AddrFrom4([4]byte{192, 0, 2, 1}) }

// DesktopAddr is the desktop's present address.
func (l *Line) DesktopAddr() netip.Addr {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.desktop
}

// Config returns the present settings.
func (l *Line) Config() Config {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.config
}

// Update changes the running line. Packets that are under way keep their times.
func (l *Line) Update(change func(*Config)) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	old, next := l.config, l.config
	change(&next)
	if err := next.validate(); err != nil {
		return err
	}
	if next.MTU != old.MTU || next.BlackHole != old.BlackHole || next.Congestion != old.Congestion {
		settings := next.deviceSettings()
		if err := errors.Join(l.Server.IP(settings...), l.Desktop.IP(settings...)); err != nil {
			return err
		}
	}
	l.config = next
	l.relay.config.Store(&next)
	return nil
}

// MoveDesktop gives the desktop a new address and takes the old one away, as
// joining another network does. Packets for the old address vanish.
func (l *Line) MoveDesktop() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	next := l.desktop.Next()
	if err := l.Desktop.IP(addressCommand("add", next), addressCommand("del", l.desktop)); err != nil {
		return err
	}
	l.desktop = next
	return nil
}

// Traffic returns what the line has carried from the desktop (up) and to it (down).
func (l *Line) Traffic() (up, down Traffic) {
	return l.relay.up.traffic(), l.relay.down.traffic()
}

// Close stops the relay and lets go of both namespaces.
func (l *Line) Close() {
	if l.relay != nil {
		l.relay.stop()
	}
	for _, host := range []*Host{l.Server, l.Desktop} {
		if host != nil {
			host.Close()
		}
	}
}
