package line

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
)

// Host is a network namespace in which to open sockets and start programs.
// Files are shared with the rest of the machine. A nil *Host is the network
// of this process itself, which needs no root and works on every system.
type Host struct {
	namespace *os.File
}

// NewHost makes a namespace that has only loopback. A Line makes its own two;
// this is for further hosts, such as one behind a NAT, joined with veth.
func NewHost() (*Host, error) {
	namespace, err := newNamespace()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	h := &Host{namespace: namespace}
	// Neither what TCP learned on an earlier connection nor the machine's choice
	// of congestion control may help or hurt a measurement.
	if err = h.Sysctl("net.ipv4.tcp_no_metrics_save", "1"); err == nil {
		err = h.IP("link set lo up", "route replace local 127.0.0.1 dev lo table local congctl "+Cubic)
	}
	if err != nil {
		h.Close()
		return nil, err
	}
	return h, nil
}

// Do runs f inside the host. Sockets and programs that f makes stay there;
// goroutines that it starts do not.
func (h *Host) Do(f func() error) error {
	if h == nil {
		return f()
	}
	return inNamespace(h.namespace, f)
}

// Start starts cmd inside the host.
func (h *Host) Start(cmd *exec.Cmd) error { return h.Do(cmd.Start) }

// IP runs commands of ip(8) inside the host, such as "link set lo up".
func (h *Host) IP(commands ...string) error {
	cmd := exec.Command("ip", "-batch", "-")
	cmd.Stdin = strings.NewReader(strings.Join(commands, "\n") + "\n")
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := h.Do(cmd.Run); err != nil {
		return fmt.Errorf("ip %q: %w: %s", commands, err, bytes.TrimSpace(output.Bytes()))
	}
	return nil
}

// Sysctl sets one of the namespace's own "net." settings.
func (h *Host) Sysctl(name, value string) error {
	if h == nil || !strings.HasPrefix(name, "net.") {
		return fmt.Errorf("sysctl %s would change the whole machine", name)
	}
	return h.Do(func() error {
		return os.WriteFile("/proc/sys/"+strings.ReplaceAll(name, ".", "/"), []byte(value), 0)
	})
}

// DialContext connects from inside the host. The address must be numeric:
// names are resolved on other goroutines.
func (h *Host) DialContext(ctx context.Context, network, address string) (conn net.Conn, err error) {
	err = h.Do(func() error {
		conn, err = new(net.Dialer).DialContext(ctx, network, address)
		return err
	})
	return conn, err
}

// Listen listens inside the host.
func (h *Host) Listen(network, address string) (listener net.Listener, err error) {
	err = h.Do(func() error {
		listener, err = net.Listen(network, address)
		return err
	})
	return listener, err
}

// Path names the namespace for "ip link set ... netns PATH" and nsenter(1).
func (h *Host) Path() string {
	return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), h.namespace.Fd())
}

// Close lets go of the namespace. It ends with its last process and socket.
func (h *Host) Close() { _ = h.namespace.Close() }
