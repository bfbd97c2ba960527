package line_test

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"os/exec"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agentteam/agentteam/bench/line"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, config line.Config) *line.Line {
	t.Helper()
	l, err := line.New(config)
	if errors.Is(err, line.ErrUnavailable) || errors.Is(err, exec.ErrNotFound) {
		t.Skip(err)
	}
	must(t, err)
	t.Cleanup(l.Close)
	return l
}

func connect(t *testing.T, l *line.Line) (desktop, server net.Conn) {
	t.Helper()
	listener, err := l.Server.Listen("tcp", l.ServerAddr().String()+":0")
	must(t, err)
	defer listener.Close()
	desktop, err = l.Desktop.DialContext(t.Context(), "tcp", listener.Addr().String())
	must(t, err)
	server, err = listener.Accept()
	must(t, err)
	t.Cleanup(func() { desktop.Close(); server.Close() })
	return desktop, server
}

func TestTCPCrossesALossyLineIntactAndNoFasterThanItAllows(t *testing.T) {
	config := line.Home
	config.Loss = 0.01
	desktop, server := connect(t, start(t, config))
	sent := make([]byte, 250_000) // 100 ms at 20 Mbit/s
	rand.Read(sent)
	began := time.Now()
	go func() {
		defer desktop.Close()
		_, _ = desktop.Write(sent)
	}()
	got, err := io.ReadAll(server)
	must(t, err)
	if took := time.Since(began); !bytes.Equal(got, sent) || took < 120*time.Millisecond {
		t.Errorf("%d of %d bytes arrived after %v", len(got), len(sent), took)
	}
}

func TestNewConnectionsUseTheCongestionControl(t *testing.T) {
	l := start(t, line.Config{})
	for _, want := range []string{line.Cubic, "reno"} {
		must(t, l.Update(func(c *line.Config) { c.Congestion = want }))
		desktop, server := connect(t, l)
		for _, conn := range []net.Conn{desktop, server} {
			raw, err := conn.(*net.TCPConn).SyscallConn()
			must(t, err)
			must(t, raw.Control(func(fd uintptr) {
				if got, err := unix.GetsockoptString(int(fd), unix.IPPROTO_TCP, unix.TCP_CONGESTION); got != want {
					t.Errorf("%v runs %q, want %q (%v)", conn.LocalAddr(), got, want, err)
				}
			}))
		}
	}
}

func TestTheDesktopMoves(t *testing.T) {
	l := start(t, line.Config{})
	before := l.DesktopAddr()
	must(t, l.MoveDesktop())
	_, server := connect(t, l)
	if got := server.RemoteAddr().(*net.TCPAddr).AddrPort().Addr().Unmap(); got == before || got != l.DesktopAddr() {
		t.Errorf("the server sees %v after a move from %v to %v", got, before, l.DesktopAddr())
	}
}

func TestABlackHoleSwallowsOnlyLargePackets(t *testing.T) {
	l := start(t, line.Config{})
	must(t, l.Update(func(c *line.Config) { c.MTU, c.BlackHole = 1280, true }))
	var server net.PacketConn
	must(t, l.Server.Do(func() (err error) {
		server, err = net.ListenPacket("udp", l.ServerAddr().String()+":0")
		return err
	}))
	defer server.Close()
	desktop, err := l.Desktop.DialContext(t.Context(), "udp", server.LocalAddr().String())
	must(t, err)
	defer desktop.Close()
	for _, size := range []int{1400, 1200} {
		_, err := desktop.Write(make([]byte, size))
		must(t, err)
	}
	if size, _, err := server.ReadFrom(make([]byte, 2000)); size != 1200 {
		t.Errorf("the first datagram to arrive has %d bytes (%v)", size, err)
	}
}

func TestProgramsRunInsideTheirHost(t *testing.T) {
	l := start(t, line.Config{MTU: 1280})
	var output strings.Builder
	cmd := exec.Command("ip", "address", "show", line.Device)
	cmd.Stdout = &output
	must(t, l.Desktop.Start(cmd))
	must(t, cmd.Wait())
	if got := output.String(); !strings.Contains(got, l.DesktopAddr().String()) || !strings.Contains(got, "mtu 1280") {
		t.Errorf("the desktop's device is:\n%s", got)
	}
}
