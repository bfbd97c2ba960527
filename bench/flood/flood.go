// Package flood besets a server that a measurement has started with connections that
// never show a credential. They come from loopback addresses of the server's own host.
package flood

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"time"

	"github.com/quic-go/quic-go"
	"golang.org/x/time/rate"

	"github.com/agentteam/agentteam/bench/rig"
)

const (
	// ordersVariable makes a process a flood. It holds the server's address and the flood's rate.
	ordersVariable = "AGENTTEAM_BENCH_FLOOD"
	// strangers is more than a server seats. Half are on QUIC, and half on TCP.
	strangers = 4000
	addresses = 20
	// senders is how many share the flood's rate at a time, so that each sends too much.
	senders = 16
	// redial is the least time between one stranger's connections.
	redial   = 2 * time.Second
	lifetime = 2 * time.Minute
)

// Start has some strangers send so many bytes a second in all. The others stall after
// their handshakes. The log gets a dot for each handshake. The program must call [Main] first of all.
func Start(at *rig.Server, bytesPerSecond int) (*rig.Process, error) {
	orders := fmt.Sprint(ordersVariable, "=", at.Listen, " ", bytesPerSecond)
	return rig.StartExtra(at.Config.Host, orders, filepath.Join(at.Config.Dir, "flood.log"))
}

// Main floods and never returns, if [Start] made this process. Otherwise it does nothing.
func Main() {
	if orders := os.Getenv(ordersVariable); orders != "" {
		fmt.Fprintln(os.Stderr, run(orders))
		os.Exit(1)
	}
}

type flood struct {
	server netip.AddrPort
	line   *rate.Limiter
	voices chan struct{} // nil if all stall
}

var junk = make([]byte, 16<<10)

func run(orders string) error {
	var server string
	var bytesPerSecond int
	if _, err := fmt.Sscan(orders, &server, &bytesPerSecond); err != nil {
		return err
	}
	f := flood{server: netip.MustParseAddrPort(server)}
	if bytesPerSecond > 0 {
		f.line, f.voices = rate.NewLimiter(rate.Limit(bytesPerSecond), len(junk)), make(chan struct{}, senders)
	}
	ctx, cancel := context.WithTimeout(context.Background(), lifetime)
	defer cancel()
	for i := range addresses {
		from := net.IPv4(127, 0, 1, byte(i+1))
		socket, err := net.ListenUDP("udp4", &net.UDPAddr{IP: from})
		if err != nil {
			return err
		}
		transport := &quic.Transport{Conn: socket}
		for n := i; n < strangers/2; n += addresses {
			first := redial * time.Duration(n) / (strangers / 2)
			go repeat(first, func() { f.onQUIC(ctx, transport) })
			go repeat(first, func() { f.onTCP(ctx, from) })
		}
	}
	<-ctx.Done()
	return ctx.Err()
}

func repeat(first time.Duration, visit func()) {
	time.Sleep(first)
	for range time.Tick(redial) {
		visit()
	}
}

// A stranger does not care whom it reaches.
func trusting(protocol string) *tls.Config {
	return &tls.Config{InsecureSkipVerify: true, NextProtos: []string{protocol}}
}

func (f flood) onQUIC(ctx context.Context, transport *quic.Transport) {
	conn, err := transport.Dial(ctx, net.UDPAddrFromAddrPort(f.server), trusting("h3"), nil)
	if err != nil {
		return
	}
	if stream, err := conn.OpenUniStream(); err == nil {
		// It names a WebTransport session that will never be, so the server has to keep what follows.
		f.arrive(conn.Context(), stream, "\x40\x54\x04")
	}
	<-conn.Context().Done()
}

func (f flood) onTCP(ctx context.Context, from net.IP) {
	dialer := tls.Dialer{NetDialer: &net.Dialer{LocalAddr: &net.TCPAddr{IP: from}}, Config: trusting("http/1.1")}
	conn, err := dialer.DialContext(ctx, "tcp", f.server.String())
	if err != nil {
		return
	}
	defer conn.Close()
	f.arrive(ctx, conn, "POST /api/v1/enrolments HTTP/1.1\r\nHost: server\r\nContent-Length: 1000000000\r\n\r\n")
	_, _ = io.Copy(io.Discard, conn) // until the server hangs up
}

// arrive follows each handshake.
func (f flood) arrive(ctx context.Context, w io.Writer, opening string) {
	fmt.Print(".")
	select {
	case f.voices <- struct{}{}:
		defer func() { <-f.voices }()
	default:
		return
	}
	for _, err := io.WriteString(w, opening); err == nil && f.line.WaitN(ctx, len(junk)) == nil; {
		_, err = w.Write(junk)
	}
}
