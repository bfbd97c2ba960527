package gateway_test

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"

	"github.com/agentteam/agentteam/daemon/gateway"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/daemon/uisession"
	"github.com/agentteam/agentteam/daemon/userauth"
)

// pipes is a listener without sockets, on which a simulated clock can run.
type pipes chan net.Conn

func (p pipes) Addr() net.Addr { return &net.TCPAddr{} }

func (p pipes) Close() error {
	close(p)
	return nil
}

func (p pipes) Accept() (net.Conn, error) {
	if conn, ok := <-p; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p pipes) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	p <- far
	return near, nil
}

// fixed is a profile that never changes.
type fixed profile.Profile

func (p *fixed) Current() *profile.Profile          { return (*profile.Profile)(p) }
func (*fixed) Subscribe(func(*profile.Profile))     {}
func (*fixed) Quarantined(string) error             { return nil }
func (*fixed) Ready() error                         { return errors.ErrUnsupported }
func (*fixed) Apply(profile.Change) (string, error) { return "", errors.ErrUnsupported }

// bare is a gateway without a daemon around it.
func bare(t *testing.T, p gateway.Profile) (*gateway.Gateway, *uisession.Store) {
	home, sessions := t.TempDir(), new(uisession.Store)
	g := gateway.New(gateway.Config{Home: home, Keys: userauth.KeyFile(filepath.Join(home, "key")), Sessions: sessions, Profile: p, Logger: slog.New(slog.DiscardHandler)})
	t.Cleanup(sessions.RevokeAll)
	t.Cleanup(g.Close)
	return g, sessions
}

func TestAnExpiredBearerEndsItsStreamButNotTheSelection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// Without a URL, nothing is dialled to validate the entry.
		g, sessions := bare(t, &fixed{Servers: []profile.Server{{Name: "work"}}})
		listener, server := make(pipes), &http.Server{Handler: g}
		go func() { _ = server.Serve(listener) }()
		defer server.Close()
		w := newWindow(t, "http://127.0.0.1", must(sessions.Create()))
		w.http.Transport.(*http.Transport).DialContext = listener.dial
		chosen := w.choose(as[gateway.AvailableServers](w.get(availableRoute)).Targets[0].ID)

		stream := w.dial(activeRoute + "/stream")
		must(next(t, stream))
		if _, _, err := stream.Read(t.Context()); websocket.CloseStatus(err) != gateway.CloseUnauthorized || !time.Now().Equal(w.lease.Expires) {
			t.Errorf("%v before the bearer's end, the stream ended with %v", time.Until(w.lease.Expires), err)
		}
		w.get(activeRoute).refused(http.StatusUnauthorized, gateway.CodeUISessionInvalid)

		time.Sleep(uisession.Recovery - time.Minute)
		w.lease = must(sessions.Reconcile(w.lease.Session))
		if now := w.active(); now.Generation != chosen.Generation || now.Target.ID != chosen.Target.ID {
			t.Errorf("recovered, the selection is %+v", now)
		}
		time.Sleep(uisession.Lifetime + uisession.Recovery)
		w.lease = must(sessions.Reconcile(w.lease.Session))
		if now := w.active(); now.Target != nil {
			t.Errorf("past recovery, the selection is %+v", now.Target)
		}
	})
}
