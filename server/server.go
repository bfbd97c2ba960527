// Package server composes what runs on the host with a public address.
//
// [OpenData] opens a data directory, [Listen] binds the sockets, and
// [Server.Serve] runs until its context ends.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/certs"
	"github.com/agentteam/agentteam/server/chat"
	"github.com/agentteam/agentteam/server/cluster"
	"github.com/agentteam/agentteam/server/httpapi"
	"github.com/agentteam/agentteam/server/hub"
	"github.com/agentteam/agentteam/server/memory"
	"github.com/agentteam/agentteam/server/push"
	"github.com/agentteam/agentteam/server/skills"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/server/work"
)

// Config says where and how a server listens. Listen and Logger are required.
type Config struct {
	// Listen is HOST:PORT for TCP and UDP. Port 0 picks a number that is free on both.
	Listen string
	// UDPListen moves UDP, for a host on which a reverse proxy has the public TCP port.
	UDPListen string
	// LocalListen adds plain HTTP on a loopback address.
	LocalListen string
	// URL is where machines reach the server. Empty means a guess from Listen.
	URL string
	// NodeURL is where machines and other nodes reach this one, on PostgreSQL. Empty means a guess from Listen.
	NodeURL string
	// Blobs is the directory for attachments. Empty means "blobs" in the data directory.
	Blobs string
	// PushAllow adds networks to the public addresses that Web Push may go to.
	PushAllow []netip.Prefix

	// CertFile and KeyFile, or ACME, give browsers a certificate that they trust.
	CertFile, KeyFile string
	ACME              *certs.ACMEConfig

	// LoginMaxAge is how long a login lasts. Zero means [auth.DefaultLoginMaxAge].
	LoginMaxAge time.Duration
	// OIDC lets people sign in at a provider.
	OIDC *auth.ProviderConfig

	Version string
	Meter   metric.MeterProvider
	Metrics http.Handler
	Tracer  trace.TracerProvider
	Logger  *slog.Logger
}

// Server is a server whose sockets are bound.
type Server struct {
	config  Config
	data    *Data
	lock    *flock.Flock
	sockets sockets
	url     *url.URL
	tls     *tls.Config
	acme    *certs.ACME
	hub     *hub.Hub
	chat    *chat.Service
	api     *httpapi.API
	work    *work.Service
	push    *push.Service
	memory  *memory.Service
	// node is nil on SQLite.
	node *cluster.Node
	// running is held for reading by each API request, and taken by the shutdown.
	running sync.RWMutex
}

// Listen claims the data and binds the sockets. Call [Server.Serve] next.
func Listen(ctx context.Context, data *Data, config Config) (*Server, error) {
	s := &Server{config: config, data: data, lock: flock.New(filepath.Join(data.dir, runningLock))}
	if locked, err := s.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("another server is running with the data in %s: stop it, or use another --data", data.dir)
	}
	if err := s.prepare(ctx); err != nil {
		s.release()
		return nil, err
	}
	return s, nil
}

func (s *Server) prepare(ctx context.Context) (err error) {
	config, data := s.config, s.data
	if s.sockets, err = listen(config); err != nil {
		return err
	}
	if config.URL == "" {
		s.url = guessURL(s.sockets.tcp.Addr().(*net.TCPAddr))
	} else if s.url, err = parsePublicURL(config.URL); err != nil {
		return err
	}
	blobs := cmp.Or(config.Blobs, filepath.Join(data.dir, blobsDir))
	hubs, chats, err := s.join(ctx, blobs)
	if err != nil {
		return err
	}
	if s.tls, err = s.tlsConfig(); err != nil {
		return err
	}
	if err := data.auth.Configure(ctx, cmp.Or(config.LoginMaxAge, auth.DefaultLoginMaxAge), config.OIDC, config.Logger); err != nil {
		return err
	}
	if err := data.store.Set(ctx, store.PublicURL, s.URL()); err != nil {
		return err
	}
	s.chat, err = chat.New(ctx, chat.Config{Store: data.store, Blobs: blobs, Nodes: chats, Logger: config.Logger})
	if err != nil {
		return err
	}
	library, err := skills.New(data.store, s.chat, blobs, config.Logger)
	if err != nil {
		return err
	}
	if s.push, err = push.New(ctx, push.Config{Store: data.store, Host: s.url.Host, Allow: config.PushAllow, Logger: config.Logger}); err != nil {
		return err
	}
	s.memory, err = memory.New(ctx, memory.Config{Store: data.store, Blobs: blobs, Local: data.dir, Reconfigure: s.chat.Reconfigure, Logger: config.Logger})
	if err != nil {
		return err
	}
	s.hub, err = hub.New(ctx, hub.Config{
		Store: data.store, Auth: data.auth, Identity: data.identity, Version: config.Version, Nodes: hubs, NodeURL: s.NodeURL(), Listener: s.chat,
		Meter: config.Meter, Tracer: config.Tracer, Logger: config.Logger,
	})
	if err != nil {
		return err
	}
	s.work = work.New(data.store, s.chat, config.Logger)
	s.api = httpapi.New(httpapi.Config{
		Auth: data.auth, Hub: s.hub, Chat: s.chat, Skills: library, Memory: s.memory, Work: s.work, Push: s.push, Version: config.Version,
		Metrics: config.Metrics, Tracer: config.Tracer, Logger: config.Logger,
	})
	if s.node != nil {
		s.startNode()
	}
	return nil
}

func (s *Server) release() {
	if s.node != nil {
		s.node.Close()
	}
	if s.acme != nil {
		s.acme.Close()
	}
	s.sockets.close()
	_ = s.lock.Close()
}

// URL is where machines reach the server.
func (s *Server) URL() string { return s.url.String() }

// Routes lists the patterns of all that it serves over HTTP, but for machines' links.
func (s *Server) Routes() []string { return s.api.Routes }

// Addr is the address of the TLS listener.
func (s *Server) Addr() net.Addr { return s.sockets.tcp.Addr() }

// LocalURL is that of the plain listener, or "" if there is none.
func (s *Server) LocalURL() string {
	if s.sockets.local == nil {
		return ""
	}
	return "http://" + s.sockets.local.Addr().String()
}
