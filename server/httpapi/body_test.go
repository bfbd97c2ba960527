package httpapi

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"
)

// pipeListener accepts one connection that has no buffer and obeys a fake clock.
type pipeListener struct {
	conns chan net.Conn
	once  sync.Once
}

func (l *pipeListener) Accept() (net.Conn, error) {
	if conn, ok := <-l.conns; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}
func (l *pipeListener) Close() error   { l.once.Do(func() { close(l.conns) }); return nil }
func (l *pipeListener) Addr() net.Addr { return &net.TCPAddr{} }

// serveBody returns the client's side of an answer, and a channel that closes when its handler has ended.
func serveBody(t *testing.T, body io.Reader, length int64) (io.Reader, <-chan struct{}) {
	near, far := net.Pipe()
	listener, ended := &pipeListener{conns: make(chan net.Conn, 1)}, make(chan struct{})
	listener.conns <- far
	web := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		defer close(ended)
		if err := sendBody(w, body, length, func() int { return http.StatusOK }); err != nil {
			t.Error(err)
		}
	})}
	go func() { _ = web.Serve(listener) }()
	t.Cleanup(func() { web.Close() })
	fmt.Fprint(near, "GET / HTTP/1.1\r\nHost: test\r\n\r\n")
	resp, err := http.ReadResponse(bufio.NewReader(near), nil) //nolint:bodyclose // closing the server ends it
	if err != nil {
		t.Fatal(err)
	}
	return resp.Body, ended
}

func TestSlowClientGoesOnAndStalledClientIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size = 100 * leadSize
		answer, ended := serveBody(t, iotest.HalfReader(strings.NewReader(strings.Repeat("x", size))), size)
		for range 10 {
			time.Sleep(stallLimit / 2)
			if _, err := io.CopyN(io.Discard, answer, 2*leadSize); err != nil {
				t.Fatal(err)
			}
		}
		stalled := time.Now()
		<-ended
		if waited := time.Since(stalled); waited != stallLimit {
			t.Errorf("dropped after %v", waited)
		}
	})
}
