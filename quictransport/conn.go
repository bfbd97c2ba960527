package quictransport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Carrier is what a link runs on.
type Carrier string

// Auto lets a [Dialer] choose; no connection reports it.
const (
	Auto      Carrier = "auto"
	QUIC      Carrier = "quic"
	WebSocket Carrier = "websocket"
	HTTP2     Carrier = "http2"
)

// ParseCarrier reads a carrier's name as a person typed it.
func ParseCarrier(name string) (Carrier, error) {
	switch c := Carrier(strings.ToLower(strings.TrimSpace(name))); c {
	case Auto, QUIC, WebSocket, HTTP2:
		return c, nil
	}
	return "", fmt.Errorf("there is no carrier %q: choose auto, quic, websocket or http2", name)
}

// Every stream can fill its window at once without exhausting the connection's,
// so readers that stall never hold up another stream.
const (
	maxStreams       = 400
	streamWindow     = 2 << 20
	connectionWindow = maxStreams * streamWindow
)

// ErrMoved is the cause of a connection that was closed because this host's
// address changed and the carrier could not follow. Dial again at once.
var ErrMoved = errors.New("this machine's address changed")

// Conn is what both ends of a link have in common.
type Conn interface {
	Carrier() Carrier
	// Context ends, with a cause, when the connection does.
	Context() context.Context
	Stats() Stats
	// Close breaks every stream. It can be called again.
	Close() error
}

// Stats are running totals since the connection opened. A count that the
// carrier cannot see stays zero.
type Stats struct {
	BytesReceived uint64
	PacketsLost   uint64
}

// ServerConn is the server's end of a link.
type ServerConn interface {
	Conn
	// OpenStream waits for no round trip. The daemon learns of the stream from its
	// first bytes. Closing it breaks it in both directions, and is the way to
	// interrupt a Read or Write.
	OpenStream(ctx context.Context) (io.ReadWriteCloser, error)
	// Confirmed is closed once the peer has proved that it is live. Until then
	// the connection could be a replay of someone's first packets.
	Confirmed() <-chan struct{}
}

// ClientConn is the daemon's end of a link.
type ClientConn interface {
	Conn
	// Serve calls handle, concurrently, for each stream that the server opens.
	// When handle returns, what it wrote is still delivered and the stream ends
	// both ways. Serve returns once the connection and all those calls have ended.
	Serve(handle func(Stream))
}

// Stream is the daemon's end of a stream. It must not be written after its
// handler has returned.
type Stream interface {
	io.ReadWriter
	// Context ends when the server closes the stream or the connection breaks.
	Context() context.Context
}
