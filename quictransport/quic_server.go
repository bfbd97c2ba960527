package quictransport

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"net"
	"net/http"
	"sync"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
)

// ServeUDP serves the quic carrier on socket until [Server.Close], and then
// returns nil. It does not close the socket.
func (s *Server) ServeUDP(socket net.PacketConn) error {
	if !s.running.enter() {
		return nil
	}
	defer s.running.leave()

	if udp, ok := socket.(*net.UDPConn); ok {
		socket = coalesced(roamingSocket{udp}, 8)
	}
	// With keys that outlive the process, a restarted server can reset the
	// connections that it no longer knows, and honours its old address tokens.
	resetKey := quic.StatelessResetKey(s.config.Identity.secret("stateless reset", s.config.Node))
	tokenKey := quic.TokenGeneratorKey(s.config.Identity.secret("address token", s.config.Node))
	transport := &quic.Transport{
		Conn:              socket,
		StatelessResetKey: &resetKey,
		TokenGeneratorKey: &tokenKey,
		ConnContext:       s.seatStranger,
		// That costs a round trip, but keeps forged addresses from filling the lobby.
		VerifySourceAddress: func(net.Addr) bool { return s.lobby.Crowded() },
	}
	defer transport.Close()

	config := quicConfig()
	config.Allow0RTT = true
	config.MaxIncomingStreams = 1 // the hello
	listener, err := transport.ListenEarly(&tls.Config{
		Certificates: []tls.Certificate{s.config.Identity.certificate},
		NextProtos:   []string{alpnRequestLink, http3.NextProtoH3},
	}, config)
	if err != nil {
		return err
	}
	defer listener.Close()

	ctx, cancel := context.WithCancel(s.ctx)
	var conns sync.WaitGroup
	defer conns.Wait()
	defer cancel()
	for {
		conn, err := listener.Accept(ctx)
		if s.ctx.Err() != nil {
			return nil
		}
		if err != nil {
			return err
		}
		conns.Go(func() { s.serveQUIC(ctx, conn) })
	}
}

func (s *Server) serveQUIC(ctx context.Context, conn *quic.Conn) {
	hangUp := func() { _ = conn.CloseWithError(0, "") }
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()
	pending := strangerOf(conn.Context())
	pending.watch(conn, hangUp)

	if conn.ConnectionState().TLS.NegotiatedProtocol == alpnRequestLink {
		s.serveRequestLink(pending)
		return
	}
	// A greeting replaces the machine's link, so it must not be a replay.
	select {
	case <-conn.HandshakeComplete():
		if err := s.webTransport.ServeQUICConn(conn); err != nil {
			s.config.Logger.Debug("WebTransport connection failed", "error", err)
		}
	case <-conn.Context().Done():
	}
}

func (s *Server) serveRequestLink(pending *stranger) {
	conn := pending.conn
	stream, err := conn.AcceptStream(conn.Context())
	if err != nil {
		return
	}
	send := func(v verdict) error {
		defer stream.Close()
		return json.NewEncoder(stream).Encode(v)
	}
	offer := &Offer{
		Carrier: QUIC,
		accept: func(answer []byte) (ServerConn, error) {
			if err := send(verdict{Answer: answer}); err != nil {
				return nil, err
			}
			pending.admit()
			return &quicServerConn{quicConn{conn}, openRawStream(conn)}, nil
		},
		refuse: func(refusal *Refusal) { _ = send(verdict{Refusal: refusal}) },
	}
	if err := readJSON(stream, &offer.Hello); err != nil {
		offer.Refuse(refusalMalformed)
	} else {
		judge(offer, s.config.Request)
	}
	// Closing now could overtake a refusal. The daemon hangs up when it has read it.
	<-conn.Context().Done()
}

func (s *Server) acceptWebTransport(w http.ResponseWriter, r *http.Request) (ServerConn, error) {
	session, err := s.webTransport.Upgrade(w, r)
	if err != nil {
		return nil, err
	}
	pending := strangerOf(r.Context())
	pending.admit()
	conn := &quicServerConn{quicConn{pending.conn}, openWebTransportStream(session)}
	context.AfterFunc(session.Context(), func() { _ = conn.Close() })
	return conn, nil
}
