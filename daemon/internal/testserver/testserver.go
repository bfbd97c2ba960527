// Package testserver gives the daemon's tests the server's end of real links, on
// loopback.
package testserver

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/elastic"
	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/session"
)

// Machine is the ID of the one machine that a server knows.
const Machine = "laptop"

// Server enrols whoever asks, and takes links from [Machine].
type Server struct {
	Sessions *session.Server
	Invoker  *elastic.Invoker
	Routes   *http.ServeMux
	// Secrets counts the tokens and keys that it has been sent.
	Secrets atomic.Int32

	t        *testing.T
	key      atomic.Pointer[string]
	identity *quictransport.Identity
	links    *quictransport.Server
}

// Must fails the test on an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// New returns a server that listens nowhere yet.
func New(t *testing.T) *Server {
	s := &Server{t: t, Routes: http.NewServeMux()}
	s.NewKey()
	var err error
	s.identity, err = quictransport.NewIdentity()
	Must(t, err)
	s.Sessions = session.NewServer(session.ServerConfig{Authenticate: func(_ context.Context, given string) (session.Peer, error) {
		if s.Secrets.Add(1); given != *s.key.Load() {
			return session.Peer{}, session.ErrUnknownKey
		}
		return session.Peer{Workspace: api.DefaultWorkspace, Machine: Machine}, nil
	}})
	s.Invoker, err = elastic.NewInvoker(elastic.Config{Sessions: s.Sessions, Registry: endpoint.Registry(), Node: "node"})
	Must(t, err)
	s.links = quictransport.NewServer(quictransport.ServerConfig{Identity: s.identity, Session: s.Sessions.Accept, Request: s.Invoker.Accept})
	s.Routes.Handle(quictransport.PathPrefix, s.links)
	s.Routes.HandleFunc("POST "+api.Prefix+"/enrolments", func(w http.ResponseWriter, _ *http.Request) {
		s.Secrets.Add(1)
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(api.Enrolment{Machine: api.Ref{Name: Machine}, Key: *s.key.Load()})
	})
	t.Cleanup(func() {
		s.Invoker.Close()
		s.Sessions.Close()
		_ = s.links.Close()
	})
	return s
}

// NewKey replaces the machine's key, while no daemon runs.
func (s *Server) NewKey() string {
	s.key.Store(new(rand.Text()))
	return *s.key.Load()
}

// ServeHTTP is the server as a reverse proxy sees it.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.Routes.ServeHTTP(w, r) }

// Entry is the profile of a machine that has joined the server at url.
func (s *Server) Entry(url string) profile.Server {
	return profile.Server{Name: "work", URL: url, Pin: s.identity.Pin(), Machine: Machine, Key: *s.key.Load()}
}

// Listen serves on a new port with the pinned identity, and returns its URL.
// Unless udp is set, datagrams to that port vanish.
func (s *Server) Listen(udp bool) string {
	listener, socket := listenBoth(s.t)
	web := &http.Server{Handler: s, TLSConfig: s.identity.TLSConfig(nil), HTTP2: quictransport.HTTP2Config(), ErrorLog: log.New(io.Discard, "", 0)}
	var serving sync.WaitGroup
	serving.Go(func() { _ = web.ServeTLS(listener, "", "") })
	if udp {
		serving.Go(func() { _ = s.links.ServeUDP(socket) })
	}
	s.t.Cleanup(func() {
		_ = errors.Join(web.Close(), s.links.Close())
		serving.Wait()
	})
	return "https://" + listener.Addr().String()
}

// Front serves handler as a reverse proxy would: without UDP, and under a
// certificate that the authority in caFile vouches for.
func Front(t *testing.T, handler http.Handler) (url, caFile string) {
	listener, _ := listenBoth(t)
	front := &httptest.Server{Listener: listener, EnableHTTP2: true, Config: &http.Server{Handler: handler, ErrorLog: log.New(io.Discard, "", 0)}}
	front.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	front.StartTLS()
	t.Cleanup(front.Close)
	caFile = filepath.Join(t.TempDir(), "ca.pem")
	Must(t, os.WriteFile(caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw}), 0o600))
	return front.URL, caFile
}

func listenBoth(t *testing.T) (net.Listener, net.PacketConn) {
	for {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		Must(t, err)
		t.Cleanup(func() { listener.Close() })
		if socket, err := net.ListenPacket("udp", listener.Addr().String()); err == nil {
			t.Cleanup(func() { socket.Close() })
			return listener, socket
		}
	}
}
