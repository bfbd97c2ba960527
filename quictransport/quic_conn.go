package quictransport

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/webtransport-go"
)

// alpnRequestLink selects raw QUIC, which saves a request link the round trip
// that HTTP/3 spends on its settings.
const alpnRequestLink = "agentteam-erl/1"

func quicConfig() *quic.Config {
	return &quic.Config{
		InitialPacketSize:              1200, // anything larger never connects through most VPNs
		MaxIdleTimeout:                 40 * time.Second,
		MaxStreamReceiveWindow:         streamWindow,
		InitialConnectionReceiveWindow: connectionWindow,
		MaxConnectionReceiveWindow:     connectionWindow,
		MaxIncomingStreams:             maxStreams,
		MaxIncomingUniStreams:          3, // those that HTTP/3 requires

		// WebTransport needs these three.
		EnableDatagrams:                  true,
		EnableStreamResetPartialDelivery: true,
		RequireStreamCreditRelease:       true,
	}
}

type quicConn struct{ conn *quic.Conn }

func (c quicConn) Carrier() Carrier         { return QUIC }
func (c quicConn) Context() context.Context { return c.conn.Context() }
func (c quicConn) Close() error             { return c.conn.CloseWithError(0, "") }

func (c quicConn) Stats() Stats {
	stats := c.conn.ConnectionStats()
	return Stats{BytesReceived: stats.BytesReceived, PacketsLost: stats.PacketsLost}
}

// Forgotten reports whether a connection ended because the server no longer knew it.
func Forgotten(conn Conn) bool {
	_, reset := errors.AsType[*quic.StatelessResetError](context.Cause(conn.Context()))
	return reset
}

// nativeStream is a raw or a WebTransport stream. The two differ only in the
// type of their error codes.
type nativeStream[Code ~uint32 | ~uint64] interface {
	Stream
	io.Closer
	CancelRead(Code)
	CancelWrite(Code)
}

type openFunc func(ctx context.Context) (io.ReadWriteCloser, error)

type quicServerConn struct {
	quicConn
	open openFunc
}

func (c *quicServerConn) Confirmed() <-chan struct{} { return c.conn.HandshakeComplete() }

func (c *quicServerConn) OpenStream(ctx context.Context) (io.ReadWriteCloser, error) {
	return c.open(ctx)
}

func openRawStream(conn *quic.Conn) openFunc {
	return opener[quic.StreamErrorCode](conn.OpenStreamSync)
}

func openWebTransportStream(session *webtransport.Session) openFunc {
	return opener[webtransport.StreamErrorCode](session.OpenStreamSync)
}

func opener[Code ~uint32 | ~uint64, S nativeStream[Code]](open func(context.Context) (S, error)) openFunc {
	return func(ctx context.Context) (io.ReadWriteCloser, error) {
		native, err := open(ctx)
		if err != nil {
			return nil, err
		}
		return openedStream[Code]{native}, nil
	}
}

type openedStream[Code ~uint32 | ~uint64] struct{ nativeStream[Code] }

func (s openedStream[Code]) Close() error {
	s.CancelRead(0)
	s.CancelWrite(0)
	return nil
}

// serveStreams is [ClientConn.Serve] for both kinds of native stream.
func serveStreams[Code ~uint32 | ~uint64, S nativeStream[Code]](conn Conn, accept func(context.Context) (S, error), handle func(Stream)) {
	var handlers sync.WaitGroup
	defer handlers.Wait()
	defer conn.Close()
	for {
		stream, err := accept(conn.Context())
		if err != nil {
			return
		}
		handlers.Go(func() {
			handle(stream)
			_ = stream.Close() // fails only if the server has closed it already
			stream.CancelRead(0)
		})
	}
}
