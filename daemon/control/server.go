package control

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/robustio"

	"github.com/agentteam/agentteam/daemon/channel"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/daemon/uisession"
)

// ToolsPrefix is where runtimes call, with credentials of their own.
const ToolsPrefix = "/api/internal/tools/"

// closeLimit is how long requests under way may still take when the listener closes.
const closeLimit = time.Second

// Daemon is what the listener controls.
type Daemon interface {
	Status() []channel.Status
	// Turns counts the agents' turns that are under way.
	Turns() int
}

// Profile is a running daemon's, as [profile.Manager] keeps it.
type Profile interface {
	Current() *profile.Profile
	Problem() error
	Ready() error
	Apply(profile.Change) (server string, err error)
	Repair(server string) (string, error)
}

// Config is what a listener serves.
type Config struct {
	Daemon   Daemon
	Profile  Profile
	Sessions *uisession.Store
	// Tools gets what is under [ToolsPrefix], and Gateway all that is neither that nor
	// the control plane's, with the path as it came. Each authenticates for itself, and
	// may be nil. Their requests' contexts end when the listener closes.
	Tools, Gateway http.Handler
}

// Listener is the daemon's one port, on loopback.
type Listener struct {
	home, url string
	socket    net.Listener
	http      http.Server
	serving   sync.WaitGroup
	hangUp    context.CancelFunc
	stopping  chan struct{}

	// mu is held for the whole of each operation that depends on the owner.
	mu      sync.Mutex
	receipt receipt
	closed  bool
}

// Listen takes a port, so that [Listener.URL] is known. Nothing is answered before
// [Listener.Serve]. The zero owner is the command line.
func Listen(lock *Lock, version string, owner Caller) (*Listener, error) {
	self, err := processOf(os.Getpid())
	if err != nil {
		return nil, err
	}
	identity := Identity{apiVersion, rand.Text(), version, self, Owner{cmp.Or(owner.Kind, OwnerCLI), self}}
	if owner.Kind == OwnerElectron {
		if identity.Owner.Process, err = processOf(owner.PID); err != nil {
			return nil, err
		}
	}
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("open the control listener on loopback: %w", err)
	}
	l := &Listener{home: lock.home, url: "http://" + socket.Addr().String(), socket: socket, stopping: make(chan struct{})}
	l.receipt = receipt{identity, l.url, rand.Text()}
	var life context.Context
	life, l.hangUp = context.WithCancel(context.Background())
	l.http.BaseContext = func(net.Listener) context.Context { return life }
	l.http.ReadHeaderTimeout, l.http.IdleTimeout = 10*time.Second, 2*time.Minute
	return l, nil
}

// URL is "http://127.0.0.1:PORT".
func (l *Listener) URL() string { return l.url }

// Identity is what the daemon says of itself now.
func (l *Listener) Identity() Identity {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.receipt.Identity
}

// Stopping is closed once the daemon's owner has asked it to stop.
func (l *Listener) Stopping() <-chan struct{} { return l.stopping }

// Serve starts to answer, and then writes the receipt over any that a crash left:
// holding the lock proves that one stale.
func (l *Listener) Serve(config Config) error {
	l.http.Handler = l.route(config)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.serving.Go(func() { _ = l.http.Serve(l.socket) }) // It returns only when closed.
	if err := l.receipt.write(l.home); err != nil {
		return fmt.Errorf("write the daemon's receipt: %w", err)
	}
	return nil
}

// Close stops answering and removes the receipt. Release the lock afterwards.
func (l *Listener) Close() error {
	l.mu.Lock()
	l.closed = true
	l.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), closeLimit)
	defer cancel()
	_ = l.http.Shutdown(ctx) // What outlasts it is cut next.
	l.hangUp()
	err := l.http.Close()
	_ = l.socket.Close() // It is still open if it was never served.
	l.serving.Wait()
	return errors.Join(err, robustio.RemoveAll(receiptPath(l.home))) // On Windows a reader is in the way.
}

// route keeps out web pages, which reach loopback under a host name of their own. It
// is no ServeMux, which would rewrite paths that the gateway has to pass on.
func (l *Listener) route(config Config) http.Handler {
	control := l.operations(config)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next := config.Gateway
		switch path := r.URL.Path; {
		case "http://"+r.Host != l.url:
			refuse(w, problem(http.StatusMisdirectedRequest, codeForeignHost, "this listener answers only at its numeric address"))
			return
		case strings.HasPrefix(path, "/api/internal/control/"), strings.HasPrefix(path, "/api/internal/daemon/"):
			control.ServeHTTP(w, r)
			return
		case strings.HasPrefix(path, ToolsPrefix):
			next = config.Tools
		}
		r.Header.Del(capabilityHeader) // Sent by mistake, it must not travel on.
		cmp.Or(next, http.NotFoundHandler()).ServeHTTP(w, r)
	})
}
