package quictransport

import (
	"context"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// pipe presents a WebSocket or a full-duplex POST as the connection that net/http
// wants. Any failure ends it. It has no deadlines, and HTTP/2 sets none on it.
type pipe struct {
	reader   io.Reader
	writer   io.Writer
	hangUp   func()
	received atomic.Uint64
	ctx      context.Context
	cancel   context.CancelCauseFunc
}

// newPipe also ends the pipe with parent. hangUp must interrupt reads and writes.
func newPipe(parent context.Context, r io.Reader, w io.Writer, hangUp func()) *pipe {
	p := &pipe{reader: r, writer: w, hangUp: sync.OnceFunc(hangUp)}
	p.ctx, p.cancel = context.WithCancelCause(parent)
	context.AfterFunc(p.ctx, p.hangUp)
	return p
}

func (p *pipe) fail(cause error) { p.cancel(cause) }

func (p *pipe) Read(b []byte) (int, error) {
	n, err := p.reader.Read(b)
	p.received.Add(uint64(n))
	if err != nil {
		// The inner HTTP/2 would take the outer one's stream error for its own, and
		// read on.
		p.fail(err)
		return n, net.ErrClosed
	}
	return n, nil
}

func (p *pipe) Write(b []byte) (int, error) {
	n, err := p.writer.Write(b)
	if err != nil {
		p.fail(err)
	}
	return n, err
}

func (p *pipe) Close() error {
	p.fail(errClosed)
	p.hangUp()
	return nil
}

func (*pipe) LocalAddr() net.Addr              { return &net.TCPAddr{} }
func (*pipe) RemoteAddr() net.Addr             { return &net.TCPAddr{} }
func (*pipe) SetDeadline(time.Time) error      { return nil }
func (*pipe) SetReadDeadline(time.Time) error  { return nil }
func (*pipe) SetWriteDeadline(time.Time) error { return nil }

// pipeListener hands out one pipe, and then waits for its end.
type pipeListener struct {
	pipe  *pipe
	taken bool
}

func (l *pipeListener) Accept() (net.Conn, error) {
	if !l.taken {
		l.taken = true
		return l.pipe, nil
	}
	<-l.pipe.ctx.Done()
	return nil, net.ErrClosed
}

func (l *pipeListener) Close() error   { return l.pipe.Close() }
func (l *pipeListener) Addr() net.Addr { return l.pipe.LocalAddr() }

type (
	readerFunc func([]byte) (int, error)
	writerFunc func([]byte) (int, error)
)

func (f readerFunc) Read(p []byte) (int, error)  { return f(p) }
func (f writerFunc) Write(p []byte) (int, error) { return f(p) }
