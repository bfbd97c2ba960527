package elastic

import (
	"context"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agentteam/agentteam/elastic/desktop"
	qt "github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/session"
)

// freezer can make one TCP connection go silent, its close included.
type freezer struct {
	qt.Network
	mu    sync.Mutex
	conns []*frozen
}

type frozen struct {
	net.Conn
	dead   atomic.Bool
	closed chan struct{}
	once   sync.Once
}

func (f *freezer) DialTCP(ctx context.Context, address string, narrow bool) (net.Conn, error) {
	c, err := f.Network.DialTCP(ctx, address, narrow)
	if err != nil {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.conns = append(f.conns, &frozen{Conn: c, closed: make(chan struct{})})
	return f.conns[len(f.conns)-1], nil
}

func (f *freezer) freezeLast() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.conns[len(f.conns)-1].dead.Store(true)
}

func (c *frozen) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if c.dead.Load() {
		<-c.closed
		return 0, net.ErrClosed
	}
	return n, err
}

func (c *frozen) Write(p []byte) (int, error) {
	if c.dead.Load() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func (c *frozen) Close() error {
	c.once.Do(func() { close(c.closed) })
	if c.dead.Load() {
		return c.SetReadDeadline(time.Now())
	}
	return c.Conn.Close()
}

func (f *freezer) install(w *world) {
	dial, config := w.site.DialerConfig(w.carrier), w.client.Config()
	f.Network, dial.Network = dial.Network, f
	config.Dialer = must(qt.NewDialer(dial))
	w.client = session.NewClient(config)
	w.links = desktop.Attach(w.client)
	w.Cleanup(func() {
		for _, c := range f.conns {
			_ = c.Conn.Close()
		}
	})
}

func TestDownloadResumesFromASilentTCPLink(t *testing.T) {
	f := new(freezer)
	simulate(t, setup{conditions: conditions{RoundTrip: rtt, Uplink: 2e6, Queue: time.Second}, carrier: qt.WebSocket, daemon: f.install}, func(w *world) {
		time.AfterFunc(time.Second, f.freezeLast)
		w.fetch(w.Context(), read, job{Size: 4 << 20}, Options{Bulk: true})
	})
}

func TestNewAddressWhileAnOldLinkDrains(t *testing.T) {
	simulate(t, setup{conditions: conditions{RoundTrip: rtt, Uplink: 2e6, Queue: time.Second, BlockUDP: true}}, func(w *world) {
		reply := must(w.call(w.Context(), read, job{Size: 12 << 20}))
		defer reply.Body.Close()
		w.line.Change(func(c *conditions) { c.BlockUDP = false })
		moved, longest := false, time.Duration(0)
		for buffer := make([]byte, 32<<10); ; {
			if !moved && w.client.Status().Carrier == qt.QUIC && time.Since(w.client.Status().Since) > time.Second {
				moved = true
				w.line.Move()
			}
			began := time.Now()
			_, err := reply.Body.Read(buffer)
			if longest = max(longest, time.Since(began)); err != nil {
				if err != io.EOF || !moved || longest > 3*time.Second {
					w.Errorf("moved %v, longest stall %v, %v", moved, longest, err)
				}
				return
			}
		}
	})
}
