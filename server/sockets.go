package server

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/url"
	"strconv"
	"strings"
	"syscall"
)

// sockets are what a server listens on. Local is nil unless it was asked for.
type sockets struct {
	tcp, local net.Listener
	udp        net.PacketConn
}

func listen(config Config) (s sockets, err error) {
	if config.LocalListen != "" {
		if s.local, err = listenLocal(config.LocalListen); err != nil {
			return s, err
		}
	}
	// With port 0 the system picks a free TCP port, whose number may be taken on UDP.
	const attempts = 20
	for attempt := 1; ; attempt++ {
		if s.tcp, err = net.Listen("tcp", config.Listen); err != nil {
			s.close()
			return s, listenError("--listen", "TCP", config.Listen, err)
		}
		address, flag := s.tcp.Addr().String(), "--listen"
		if config.UDPListen != "" {
			address, flag = config.UDPListen, "--udp-listen"
		}
		if s.udp, err = net.ListenPacket("udp", address); err == nil {
			return s, nil
		}
		if !strings.HasSuffix(config.Listen, ":0") || attempt == attempts {
			s.close()
			return s, listenError(flag, "UDP", cmp.Or(config.UDPListen, config.Listen), err)
		}
		_ = s.tcp.Close()
	}
}

func listenLocal(address string) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil || !resolved.IP.IsLoopback() {
		return nil, fmt.Errorf("--local-listen serves plain HTTP, so it takes only a loopback address such as 127.0.0.1:7080, not %q", address)
	}
	listener, err := net.Listen("tcp", resolved.String())
	if err != nil {
		return nil, listenError("--local-listen", "TCP", address, err)
	}
	return listener, nil
}

// wsaAddressInUse is what Windows gives for EADDRINUSE.
const wsaAddressInUse syscall.Errno = 10048

func listenError(flag, network, address string, err error) error {
	advice := "give " + flag + " a free HOST:PORT of this host, or :PORT for all its addresses"
	switch {
	case errors.Is(err, syscall.EADDRINUSE), errors.Is(err, wsaAddressInUse):
		advice = "stop the program that has the port, or give " + flag + " another"
	case errors.Is(err, fs.ErrPermission):
		advice = "use a port above 1023, or grant this program CAP_NET_BIND_SERVICE"
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err
	}
	return fmt.Errorf("cannot listen on %s %s (%w): %s", network, address, err, advice)
}

func (s sockets) close() {
	for _, socket := range []io.Closer{s.tcp, s.local, s.udp} {
		if socket != nil {
			_ = socket.Close()
		}
	}
}

func parsePublicURL(text string) (*url.URL, error) { return parseURL("--url", text) }

func parseURL(flag, text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimRight(strings.TrimSpace(text), "/"))
	if err == nil && u.Port() != "" {
		_, err = strconv.ParseUint(u.Port(), 10, 16)
	}
	if err != nil || u.Scheme != "https" || u.Hostname() == "" || u.Port() == "0" || *u != (url.URL{Scheme: u.Scheme, Host: u.Host}) {
		return nil, errors.New(flag + " must be https://HOST or https://HOST:PORT, with nothing after it")
	}
	return u, nil
}

// guessURL is where others most likely reach a listener: at its own address, or if
// it has all of the host's, at the most public one.
func guessURL(listener *net.TCPAddr) *url.URL {
	address := *listener
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
		candidates, _ := net.InterfaceAddrs() // without them, loopback is all that is known
		for _, candidate := range candidates {
			if network, ok := candidate.(*net.IPNet); ok && reach(network.IP) > reach(address.IP) {
				address.IP = network.IP
			}
		}
	}
	return &url.URL{Scheme: "https", Host: address.String()}
}

// reach ranks addresses. IPv4 goes first because every desktop has it.
func reach(ip net.IP) int {
	switch {
	case !ip.IsGlobalUnicast():
		return 0
	case ip.To4() == nil:
		return 1
	case ip.IsPrivate():
		return 2
	}
	return 3
}
