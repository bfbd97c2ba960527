package transporttest

import (
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/quic-go/quic-go/testutils/simnet"

	"github.com/agentteam/agentteam/quictransport"
)

// Carriers lists what a suite should run over.
var Carriers = []quictransport.Carrier{quictransport.QUIC, quictransport.WebSocket, quictransport.HTTP2}

// Site is where a server stands. Its address and identity last through restarts.
type Site struct {
	Identity *quictransport.Identity
	URL      string
	// Front, if set before Start, stands between the TCP listener and the server, as
	// a middlebox would.
	Front func(http.Handler) http.Handler

	t    testing.TB
	line *Line
	host string
	stop func()
}

// NewSite returns a site at the end of a line, or on loopback if line is nil.
func NewSite(t testing.TB, line *Line) *Site {
	identity, err := quictransport.NewIdentity()
	if err != nil {
		t.Fatal(err)
	}
	s := &Site{Identity: identity, t: t, line: line, host: "127.0.0.1:0", stop: func() {}}
	t.Cleanup(func() {
		s.Stop()
		if line != nil {
			time.Sleep(2 * time.Minute) // a bubble may not end with timers still to come
		}
	})
	return s
}

// Start serves all carriers until Stop or the end of the test.
func (s *Site) Start(sessions, requests func(*quictransport.Offer)) {
	listener, socket := s.listen()
	s.URL = "https://" + listener.Addr().String()
	transport := quictransport.NewServer(quictransport.ServerConfig{Identity: s.Identity, Session: sessions, Request: requests})
	web := &http.Server{Handler: transport, HTTP2: quictransport.HTTP2Config(), ErrorLog: slog.NewLogLogger(slog.DiscardHandler, 0)}
	if s.Front != nil {
		web.Handler = s.Front(transport)
	}
	var serving sync.WaitGroup
	serving.Go(func() { _ = web.Serve(tls.NewListener(listener, s.Identity.TLSConfig(nil))) })
	serving.Go(func() { _ = transport.ServeUDP(socket) })
	s.stop = sync.OnceFunc(func() {
		_ = transport.Close()
		_ = web.Close()
		serving.Wait()
		_ = socket.Close()
	})
}

// Stop closes the server's links and sockets.
func (s *Site) Stop() { s.stop() }

func (s *Site) listen() (net.Listener, net.PacketConn) {
	if s.line != nil {
		return s.line.listenTCP(), simnet.NewSimConn(serverAddress, (*router)(s.line))
	}
	for tries := 0; ; tries++ {
		listener, err := net.Listen("tcp", s.host)
		if err != nil {
			s.t.Fatal(err)
		}
		socket, err := net.ListenPacket("udp", listener.Addr().String())
		if err == nil {
			s.host = listener.Addr().String()
			return listener, socket
		}
		if _ = listener.Close(); tries == 20 {
			s.t.Fatal(err)
		}
	}
}

// DialerConfig reaches the site, which must have been started.
func (s *Site) DialerConfig(carrier quictransport.Carrier) quictransport.DialerConfig {
	config := quictransport.DialerConfig{
		URL: s.URL, Pin: s.Identity.Pin(), Carrier: carrier,
		Proxy: func(*http.Request) (*url.URL, error) { return nil, nil },
	}
	if s.line != nil {
		config.Network = s.line
	}
	return config
}

// Dialer makes a dialer from [Site.DialerConfig].
func (s *Site) Dialer(carrier quictransport.Carrier) *quictransport.Dialer {
	dialer, err := quictransport.NewDialer(s.DialerConfig(carrier))
	if err != nil {
		s.t.Fatal(err)
	}
	return dialer
}
