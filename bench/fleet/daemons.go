package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"

	"github.com/agentteam/agentteam/elastic/desktop"
	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/session"
	"github.com/agentteam/agentteam/session/remote"
)

// dialsAtOnce is per process. Real daemons have a processor each, and these would time each other out.
const dialsAtOnce = 16

// Main runs the daemons and never returns, if [Start] made this process. Otherwise it does nothing.
func Main() {
	if path := os.Getenv(ordersVariable); path != "" {
		fmt.Fprintln(os.Stderr, run(context.Background(), path))
		os.Exit(1)
	}
}

func run(ctx context.Context, path string) error {
	var o orders
	text, err := os.ReadFile(path)
	if err = errors.Join(err, json.Unmarshal(text, &o)); err != nil {
		return err
	}
	pin, err := quictransport.ParsePin(o.Pin)
	if err != nil {
		return err
	}
	executor := remote.NewExecutor(remote.ExecutorConfig{})
	dials := make(chan struct{}, dialsAtOnce)
	for _, key := range o.Keys {
		dialer, err := quictransport.NewDialer(quictransport.DialerConfig{URL: o.URL, Pin: pin, Carrier: o.Carrier, Network: loopback{}})
		if err != nil {
			return err
		}
		client := session.NewClient(session.ClientConfig{Dialer: dialer, Key: key, Version: "fleet", Executor: executor, Dials: dials})
		desktop.Attach(client)
		go client.Run(ctx)
	}
	<-ctx.Done()
	return ctx.Err()
}

// loopback has plain sockets, without the buffers that a daemon keeps for fast transfers.
type loopback struct{}

func (loopback) ListenPacket() (net.PacketConn, error) {
	return net.ListenPacket("udp4", "127.0.0.1:0")
}

func (loopback) DialTCP(ctx context.Context, address string, _ bool) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", address)
}

func (loopback) Source(to netip.AddrPort) (netip.Addr, error) { return to.Addr(), nil }
