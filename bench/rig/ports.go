package rig

import (
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"sync"

	"github.com/agentteam/agentteam/bench/line"
)

// The ports lie below those that a system hands out, or another socket could get one
// before a program binds it, or while that restarts. Listening at a port's twin, portSpan
// above it, claims it against other runs until this process ends.
const firstPort, portSpan = 12000, 10000

var claims struct {
	sync.Mutex
	held []net.Listener
}

// FreePorts finds a different unused TCP port for each address.
func FreePorts(host *line.Host, addrs ...netip.Addr) (found []string, err error) {
	claims.Lock()
	defer claims.Unlock()
	for tries := 0; len(found) < len(addrs); tries++ {
		if tries == 100 {
			return nil, fmt.Errorf("find a free port: %w", err)
		}
		port := uint16(firstPort + rand.N(portSpan))
		var claim, trial net.Listener
		if claim, err = net.Listen("tcp", netip.AddrPortFrom(Loopback, port+portSpan).String()); err != nil {
			continue
		}
		claims.held = append(claims.held, claim)
		if trial, err = host.Listen("tcp", netip.AddrPortFrom(addrs[len(found)], port).String()); err == nil {
			found = append(found, trial.Addr().String())
			_ = trial.Close()
		}
	}
	return found, nil
}
