package session_test

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	qt "github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/quictransport/transporttest"
	"github.com/agentteam/agentteam/session"
	"github.com/agentteam/agentteam/session/remote"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const rtt = 40 * time.Millisecond

type conditions = transporttest.Conditions

// world is a server and the line to it, in simulated time.
type world struct {
	*testing.T
	line      *transporttest.Line
	site      *transporttest.Site
	server    *session.Server
	revoked   atomic.Bool
	greetings atomic.Int32

	serverSpeaks, daemonSpeaks session.Protocols
}

func simulate(t *testing.T, c conditions, test func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{T: t, line: transporttest.NewLine(c)}
		w.site = transporttest.NewSite(t, w.line)
		w.start()
		test(w)
	})
}

func onEveryCarrier(t *testing.T, c conditions, test func(*world, qt.Carrier)) {
	for _, carrier := range transporttest.Carriers {
		t.Run(string(carrier), func(t *testing.T) { simulate(t, c, func(w *world) { test(w, carrier) }) })
	}
}

func (w *world) start() {
	server := session.NewServer(session.ServerConfig{Protocols: w.serverSpeaks, Authenticate: func(_ context.Context, key string) (session.Peer, error) {
		if w.greetings.Add(1); key != "key" || w.revoked.Load() {
			return session.Peer{}, session.ErrUnknownKey
		}
		return session.Peer{Workspace: "w", Machine: "m"}, nil
	}})
	w.server = server
	w.site.Start(server.Accept, nil)
	w.Cleanup(server.Close)
}

func (w *world) stop() {
	w.server.Close()
	w.site.Stop()
}

type daemon struct {
	*session.Client
	stop  func()
	lines *lineCounter
}

type lineCounter struct{ atomic.Int32 }

func (c *lineCounter) Write(p []byte) (int, error) {
	c.Add(1)
	return len(p), nil
}

func (w *world) daemon(config qt.DialerConfig, prepare ...func(*session.Client)) daemon {
	dialer, err := qt.NewDialer(config)
	if err != nil {
		w.Fatal(err)
	}
	d := daemon{lines: new(lineCounter)}
	d.Client = session.NewClient(session.ClientConfig{
		Dialer: dialer, Key: "key", Version: "1.2.3", Protocols: w.daemonSpeaks, Executor: remote.NewExecutor(remote.ExecutorConfig{}),
		Logger: slog.New(slog.NewTextHandler(d.lines, nil)),
	})
	for _, p := range prepare {
		p(d.Client)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { d.Run(ctx) })
	d.stop = func() {
		cancel()
		running.Wait()
	}
	w.Cleanup(d.stop)
	return d
}

func (w *world) connect(carrier qt.Carrier, prepare ...func(*session.Client)) (daemon, *session.Link) {
	d := w.daemon(w.site.DialerConfig(carrier), prepare...)
	if err := d.Await(w.Context()); err != nil {
		w.Fatal(err)
	}
	return d, w.server.Link("m")
}

// inUse makes the daemon beat as it does while a request link is open.
func (w *world) inUse(d daemon) { d.Watch(openLink{ctx: w.Context()}) }

type openLink struct {
	qt.Conn
	ctx context.Context
}

func (l openLink) Context() context.Context { return l.ctx }
func (l openLink) Stats() qt.Stats          { return qt.Stats{} }

// next waits for a link other than old, and fails if that takes longer than limit.
func (w *world) next(old *session.Link, limit time.Duration) *session.Link {
	w.Helper()
	for began := time.Now(); time.Since(began) <= limit; time.Sleep(10 * time.Millisecond) {
		if link := w.server.Link("m"); link != nil && link != old {
			return link
		}
	}
	w.Fatalf("no new link within %v", limit)
	return nil
}
