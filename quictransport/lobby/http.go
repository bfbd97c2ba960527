package lobby

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// Patience is how long a stranger's TCP connection lasts without a new request. It is
// longer than our own clients keep an idle one, so none is closed under them.
const Patience = 45 * time.Second

// Guard makes strangers of the connections that server takes from the listener returned,
// until a handler calls [Admit]. It replaces the server's ConnContext, and wraps its Handler.
func (l *Lobby) Guard(server *http.Server, listener net.Listener) net.Listener {
	server.ConnContext = func(ctx context.Context, accepted net.Conn) context.Context {
		if secure, ok := accepted.(*tls.Conn); ok {
			accepted = secure.NetConn()
		}
		return context.WithValue(ctx, connKey{}, accepted)
	}
	next := server.Handler
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if c := strangerOf(r.Context()); c != nil {
			c.serve(next, w, r)
		} else {
			next.ServeHTTP(w, r)
		}
	})
	return guardedListener{listener, l}
}

// Admit lifts all bounds from the connection of a request that has shown a credential.
func Admit(request context.Context) {
	if c := strangerOf(request); c != nil {
		c.settle((*Seat).Free)
	}
}

type connKey struct{}

func strangerOf(ctx context.Context) *conn {
	if c, ok := ctx.Value(connKey{}).(*conn); ok && !c.settled.Load() {
		return c
	}
	return nil
}

type guardedListener struct {
	net.Listener
	lobby *Lobby
}

func (g guardedListener) Accept() (net.Conn, error) {
	for {
		accepted, err := g.Listener.Accept()
		if err != nil {
			return nil, err
		}
		c := &conn{Conn: accepted, lobby: g.lobby}
		c.resume.L = &c.mu
		c.mu.Lock()
		seated := c.takeSeat()
		if seated {
			c.expiry = time.AfterFunc(Patience, c.hangUp)
		}
		c.mu.Unlock()
		if seated {
			return c, nil
		}
		_ = accepted.Close()
	}
}

// conn lies under TLS.
type conn struct {
	net.Conn
	lobby *Lobby
	// settled is set once it is admitted or closed.
	settled atomic.Bool

	mu     sync.Mutex
	resume sync.Cond
	expiry *time.Timer
	// seats has one for each running request, and never none.
	seats    []*Seat
	requests int
	received int // since there last was no request
}

func (c *conn) takeSeat() bool {
	seat := c.lobby.Enter(c.RemoteAddr())
	if seat != nil {
		seat.OnEviction(c.hangUp)
		c.seats = append(c.seats, seat)
	}
	return seat != nil
}

// Read holds back what HTTP/2 would pile up for handlers that read no body. It waits
// rather than fails, since an upload can outrun the check of its token.
func (c *conn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if !c.settled.Load() {
		c.mu.Lock()
		defer c.mu.Unlock()
		for c.received += n; c.requests > 0 && c.received > MaxBytes && !c.settled.Load(); {
			c.resume.Wait()
		}
	}
	return n, err
}

func (c *conn) serve(next http.Handler, w http.ResponseWriter, r *http.Request) {
	if !c.begin() {
		c.hangUp()
		panic(http.ErrAbortHandler)
	}
	defer c.end()
	next.ServeHTTP(w, r)
	if r.ProtoMajor == 2 && !c.settled.Load() {
		// An answer that nobody takes would otherwise keep its stream without a seat.
		_ = r.Body.Close()
		_ = http.NewResponseController(w).Flush()
	}
}

func (c *conn) begin() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.requests == 0 {
		c.received = 0
	}
	if c.requests++; c.settled.Load() {
		return true
	}
	c.expiry.Reset(Patience)
	return c.requests == 1 || c.takeSeat()
}

func (c *conn) end() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.requests--
	if last := len(c.seats) - 1; last > 0 {
		c.seats[last].Free()
		c.seats = c.seats[:last]
	}
	c.resume.Broadcast()
}

func (c *conn) settle(release func(*Seat)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.settled.Store(true)
	c.expiry.Stop()
	for _, seat := range c.seats {
		release(seat)
	}
	c.seats = nil
	c.resume.Broadcast()
}

func (c *conn) hangUp() { _ = c.Close() }

func (c *conn) Close() error {
	c.settle((*Seat).Leave)
	return c.Conn.Close()
}
