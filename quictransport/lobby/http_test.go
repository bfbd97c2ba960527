package lobby_test

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/quictransport/lobby"
)

// site is a guarded server on pipes. A request takes a second to be judged, and "/key" is admitted.
type site struct {
	conns   chan net.Conn
	close   func()
	running atomic.Int64
	read    atomic.Int64
}

func (s *site) Accept() (net.Conn, error) {
	if conn, ok := <-s.conns; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (s *site) Close() error { s.close(); return nil }
func (*site) Addr() net.Addr { return at("192.0.2.1") }

type countedConn struct {
	net.Conn
	read *atomic.Int64
}

func (c countedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.read.Add(int64(n))
	return n, err
}

func (s *site) dial(context.Context, string, string) (net.Conn, error) {
	ours, theirs := net.Pipe()
	s.conns <- countedConn{theirs, &s.read}
	return ours, nil
}

func openSite(t *testing.T, seats int) *site {
	s := &site{conns: make(chan net.Conn)}
	s.close = sync.OnceFunc(func() { close(s.conns) })
	server := &http.Server{Protocols: new(http.Protocols), HTTP2: quictransport.HTTP2Config(), Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.running.Add(1)
		defer s.running.Add(-1)
		time.Sleep(time.Second)
		if r.URL.Path != "/key" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		lobby.Admit(r.Context())
		if _, err := io.Copy(io.Discard, r.Body); err != nil {
			w.WriteHeader(http.StatusBadRequest)
		}
	})}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	listener := lobby.New(seats).Guard(server, s)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() {
		_ = server.Close()
		time.Sleep(time.Minute)
	})
	return s
}

func (s *site) connect(t *testing.T, http2 bool) *http.ClientConn {
	transport := &http.Transport{DialContext: s.dial, Protocols: new(http.Protocols)}
	transport.Protocols.SetHTTP1(!http2)
	transport.Protocols.SetUnencryptedHTTP2(http2)
	conn, err := transport.NewClientConn(t.Context(), "http", "site:80")
	if err != nil {
		t.Fatal(err)
	}
	return conn
}

// post returns the status, or 0 if the connection broke.
func post(conn *http.ClientConn, path string, size int) int {
	request, _ := http.NewRequest(http.MethodPost, "http://site"+path, bytes.NewReader(make([]byte, size)))
	response, err := conn.RoundTrip(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

func TestOnlyStrangersRunOutOfTime(t *testing.T) {
	for _, http2 := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			s := openSite(t, 8)
			silent, refused, admitted := s.connect(t, http2), s.connect(t, http2), s.connect(t, http2)
			if post(admitted, "/key", 0) != http.StatusOK || post(refused, "/", 0) != http.StatusUnauthorized {
				t.Fatal("a request was not answered")
			}
			time.Sleep(lobby.Patience - 2*time.Second)
			if synctest.Wait(); silent.Err() == nil || refused.Err() != nil {
				t.Errorf("when the first is due: silent %v, refused %v", silent.Err(), refused.Err())
			}
			time.Sleep(lobby.Patience)
			if refused.Err() == nil || admitted.Err() != nil {
				t.Errorf("later: refused %v, admitted %v", refused.Err(), admitted.Err())
			}
		})
	}
}

func TestABodyWaitsForItsCredential(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := openSite(t, 8)
		conn := s.connect(t, true)
		for _, want := range []struct {
			path   string
			status int
		}{{"/", http.StatusUnauthorized}, {"/key", http.StatusOK}} {
			synctest.Wait()
			s.read.Store(0)
			body, send := io.Pipe()
			request, _ := http.NewRequest(http.MethodPost, "http://site"+want.path, body)
			time.AfterFunc(time.Millisecond, func() {
				_, err := send.Write(make([]byte, 3<<20))
				send.CloseWithError(err)
			})
			time.AfterFunc(time.Second/2, func() {
				if read := s.read.Load(); read > lobby.MaxBytes+256<<10 {
					t.Errorf("%s: the server took %d bytes from a stranger", want.path, read)
				}
			})
			response, err := conn.RoundTrip(request)
			if err != nil || response.StatusCode != want.status {
				t.Fatalf("%s: %v, %v", want.path, response, err)
			}
			response.Body.Close()
		}
	})
}

func TestEachRequestOfAStrangerTakesASeat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := openSite(t, 8)
		stranger, admitted := s.connect(t, true), s.connect(t, true)
		post(admitted, "/key", 0)
		for range 20 {
			go post(stranger, "/", 0)
			go post(admitted, "/key", 0)
			synctest.Wait()
		}
		if running := s.running.Load(); running != 20+4 || stranger.Err() == nil || admitted.Err() != nil {
			t.Errorf("%d requests run; stranger %v, admitted %v", running, stranger.Err(), admitted.Err())
		}
	})
}
