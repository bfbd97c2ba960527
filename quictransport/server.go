package quictransport

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/quic-go/quic-go/http3"
	"github.com/quic-go/webtransport-go"

	"github.com/agentteam/agentteam/quictransport/lobby"
)

// ServerConfig says who a [Server] is and who judges its links.
type ServerConfig struct {
	Identity *Identity
	// Node tells apart servers that share an identity.
	Node string
	// Session and Request judge offers of Session Links and of request links.
	Session, Request func(*Offer)
	Logger           *slog.Logger
}

// Server accepts links on all carriers: QUIC through [Server.ServeUDP], and the
// others as an [http.Handler] at [PathPrefix]. It bounds strangers on QUIC itself, and
// on TCP if the HTTP server is behind [lobby.Lobby.Guard].
type Server struct {
	config       ServerConfig
	webTransport *webtransport.Server
	lobby        *lobby.Lobby // for QUIC
	ctx          context.Context
	stop         context.CancelFunc
	running      gate
}

// NewServer returns a server that listens nowhere yet.
func NewServer(config ServerConfig) *Server {
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	s := &Server{config: config, lobby: lobby.New(quicSeats)}
	s.ctx, s.stop = context.WithCancel(context.Background())
	s.webTransport = &webtransport.Server{H3: &http3.Server{Handler: s, MaxHeaderBytes: maxHello}}
	return s
}

// Close breaks every link and waits until [Server.ServeUDP] has let go of its
// socket.
func (s *Server) Close() error {
	s.stop()
	s.running.shut()
	return s.webTransport.Close()
}

// ServeHTTP answers an offer. For the http2 carrier it returns when the link ends.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !s.running.enter() {
		http.Error(w, "the server is stopping", http.StatusServiceUnavailable)
		return
	}
	defer s.running.leave()

	hello, err := helloFrom(r.Header)
	offer := &Offer{Hello: hello, refuse: func(refusal *Refusal) { writeRefusal(w, refusal) }}
	var upgrade func(http.ResponseWriter, *http.Request) (ServerConn, error)
	switch {
	case r.Method == http.MethodConnect && r.ProtoMajor == 3:
		offer.Carrier, upgrade = QUIC, s.acceptWebTransport
	case strings.EqualFold(r.Header.Get("Upgrade"), "websocket"):
		offer.Carrier, upgrade = WebSocket, s.acceptWebSocket
	case r.Method == http.MethodPost:
		offer.Carrier, upgrade = HTTP2, s.acceptPost
		// A reverse proxy may pass the POST on as HTTP/1.1, whose server would
		// otherwise wait for the end of the body before it answers.
		_ = http.NewResponseController(w).EnableFullDuplex()
	default:
		// No refusal: the daemon should go on to a carrier that gets through whole.
		http.Error(w, "a link needs a WebSocket upgrade or a POST", http.StatusUpgradeRequired)
		return
	}
	var conn ServerConn
	offer.accept = func(answer []byte) (_ ServerConn, err error) {
		lobby.Admit(r.Context())
		setAnswer(w.Header(), answer)
		conn, err = upgrade(w, r)
		return conn, err
	}
	switch {
	case err == nil && r.URL.Path == sessionPath:
		judge(offer, s.config.Session)
	case err == nil && r.URL.Path == requestPath:
		judge(offer, s.config.Request)
	default:
		offer.Refuse(refusalMalformed)
	}
	if conn == nil && r.ContentLength != 0 {
		// HTTP/1.1 reads the rest of a refused body, which may never come.
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(helloTimeout))
	} else if conn != nil && offer.Carrier == HTTP2 {
		<-conn.Context().Done()
		_ = conn.Close() // returns once nothing uses w
	}
}

func judge(offer *Offer, handler func(*Offer)) {
	if offer.Bearer == "" {
		offer.Refuse(refusalAnonymous)
		return
	}
	handler(offer)
}

// gate counts calls that start on goroutines of others, where a WaitGroup would
// race with its own Wait.
type gate struct {
	mu     sync.Mutex
	closed bool
	inside sync.WaitGroup
}

func (g *gate) enter() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.closed {
		g.inside.Add(1)
	}
	return !g.closed
}

func (g *gate) leave() { g.inside.Done() }

// shut turns later calls away and waits for those inside.
func (g *gate) shut() {
	g.mu.Lock()
	g.closed = true
	g.mu.Unlock()
	g.inside.Wait()
}

var errClosed = errors.New("the link was closed")
