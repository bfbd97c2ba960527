package server

import (
	"context"
	"errors"
	"log"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/quictransport/lobby"
	"github.com/agentteam/agentteam/server/cluster"
	"github.com/agentteam/agentteam/server/httpapi"
)

const (
	// drainLimit is how long a shutdown waits for running requests.
	drainLimit = 5 * time.Second
	// flushLimit is how long it then waits for their last bytes to leave.
	flushLimit = 500 * time.Millisecond
	// tcpSeats is how many connections to the TLS port may have shown no credential.
	tcpSeats = 1024
)

// Serve runs until ctx ends or a socket fails, and then shuts down gracefully.
func (s *Server) Serve(ctx context.Context) error {
	defer s.release()
	web := &http.Server{
		Handler:   s.unlessTroubled(s.route),
		TLSConfig: s.tls,
		HTTP2:     quictransport.HTTP2Config(),
		// Links and downloads may last for ever, so only silence is limited.
		ReadHeaderTimeout: 15 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          log.New(httpLog{s.config.Logger}, "", 0),
	}
	public := lobby.New(tcpSeats).Guard(web, s.sockets.tcp)
	// It outlasts the requests, whose audit entries it writes.
	guarding, stopGuarding := context.WithCancel(context.WithoutCancel(ctx))
	guarded := inBackground(func() { s.data.auth.Run(guarding, s.config.Logger) })
	tasks, ctx := errgroup.WithContext(ctx)
	serve := func(run func() error) {
		tasks.Go(func() error {
			if err := run(); ctx.Err() == nil && !errors.Is(err, http.ErrServerClosed) {
				return err
			}
			return nil
		})
	}
	serve(func() error { return s.hub.Links.ServeUDP(s.sockets.udp) })
	serve(func() error { return web.ServeTLS(public, "", "") })
	if s.sockets.local != nil {
		serve(func() error { return web.Serve(s.sockets.local) })
	}
	if s.acme != nil {
		serve(func() error { return s.acme.Start(ctx) })
	}
	serve(func() error { s.work.Run(ctx); return nil })
	serve(func() error { s.push.Run(ctx); return nil })
	<-ctx.Done()
	s.shutDown(web)
	stopGuarding()
	<-guarded
	return tasks.Wait()
}

func (s *Server) route(w http.ResponseWriter, r *http.Request) {
	switch {
	case strings.HasPrefix(r.URL.Path, quictransport.PathPrefix):
		s.hub.Links.ServeHTTP(w, r)
	case s.running.TryRLock():
		defer s.running.RUnlock()
		s.api.ServeHTTP(w, r)
	case cluster.FromNode(r.TLS):
		s.api.ServeHTTP(w, r) // It is told to look elsewhere.
	default:
		httpapi.ShuttingDown(w)
	}
}

// shutDown keeps the links up until the requests that use them have ended. Some
// links are requests themselves, so web.Shutdown can end only after them.
func (s *Server) shutDown(web *http.Server) {
	ctx, giveUp := context.WithCancel(context.Background())
	s.chat.EndStreams()
	flushed := inBackground(func() { _ = web.Shutdown(ctx) })
	if s.node != nil {
		s.node.Drain()
	}
	drained := inBackground(s.running.Lock)
	if !endsWithin(drained, drainLimit) {
		s.config.Logger.Warn("cutting off requests that are still running", "waited", drainLimit)
	}
	s.hub.Close()
	s.chat.Wait()
	endsWithin(flushed, flushLimit)
	giveUp()
	_ = web.Close()
	<-flushed
	<-drained
	if s.node != nil {
		s.node.Close() // It uses the Memories.
	}
	s.memory.Close()
}

func inBackground(work func()) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	return done
}

func endsWithin(done <-chan struct{}, limit time.Duration) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}

// httpLog keeps what scanners and raced dials do to a public port out of the normal log.
type httpLog struct{ logger *slog.Logger }

func (h httpLog) Write(line []byte) (int, error) {
	level, text := slog.LevelDebug, strings.TrimSpace(string(line))
	if strings.Contains(text, "panic") || strings.Contains(text, "Accept error") {
		level = slog.LevelError
	}
	h.logger.Log(context.Background(), level, "the HTTP server met an error", "error", text)
	return len(line), nil
}
