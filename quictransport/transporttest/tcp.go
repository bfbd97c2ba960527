package transporttest

import (
	"context"
	"net"
	"net/netip"
	"sync"
	"syscall"
	"time"
)

// The line's TCP has delay and a share of the uplink, and never loses a segment
// except for good: a connection that meets a block stays silent.

type listener struct {
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *listener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

func (l *listener) Addr() net.Addr { return serverAddress }

func (l *Line) listenTCP() net.Listener {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.listener = &listener{conns: make(chan net.Conn), closed: make(chan struct{})}
	return l.listener
}

type desktopConn struct{ net.Conn }

func (desktopConn) RemoteAddr() net.Addr { return serverAddress }

// DialTCP implements [quictransport.Network].
func (l *Line) DialTCP(ctx context.Context, _ string, narrow bool) (net.Conn, error) {
	l.mu.Lock()
	conditions, source, server := l.conditions, l.desktop, l.listener
	l.mu.Unlock()
	answered := time.After(conditions.RoundTrip)
	if conditions.BlockTCP {
		answered = nil
	}
	select {
	case <-answered:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	desktop, near := net.Pipe()
	far, accepted := net.Pipe()
	select {
	case server.conns <- accepted:
	case <-server.closed:
		return nil, syscall.ECONNREFUSED
	}
	segment := 1448
	if narrow {
		segment = 536
	}
	go l.relay(far, near, true, segment, source)
	go l.relay(near, far, false, segment, source)
	return desktopConn{desktop}, nil
}

func (l *Line) relay(to, from net.Conn, up bool, size int, source netip.Addr) {
	type segment struct {
		due  time.Time
		data []byte
	}
	inFlight := make(chan segment, 1<<16)
	defer close(inFlight)
	cut := false
	go func() {
		for s := range inFlight {
			time.Sleep(time.Until(s.due))
			_, _ = to.Write(s.data)
		}
		if cut {
			time.Sleep(time.Minute) // not even the close gets through
		}
		_ = to.Close()
	}()
	for {
		data := make([]byte, size)
		n, err := from.Read(data)
		l.mu.Lock()
		c := l.conditions
		cut = cut || c.BlockTCP || l.desktop != source || c.MaxPacket > 0 && n > c.MaxPacket
		var due time.Time
		if !cut {
			due, _ = l.schedule(up, n+52, false)
		}
		l.mu.Unlock()
		if err != nil {
			return
		}
		if !cut {
			inFlight <- segment{due, data[:n]}
		}
	}
}
