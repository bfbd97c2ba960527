package quictransport

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"
)

const (
	// headStart is how long one carrier has to itself before the next joins in.
	headStart     = 250 * time.Millisecond
	busyHeadStart = 4 * time.Second
	// narrowDelay holds back small segments, which cost throughput, until the
	// ordinary ways have had a fair chance.
	narrowDelay    = 600 * time.Millisecond
	attemptTimeout = 10 * time.Second
	// detourLifetime is how long a way that failed is skipped: a carrier by request
	// links, and full-sized segments by all.
	detourLifetime = 30 * time.Second

	// A request link has no heartbeat of ours. The carrier's own pings hold its
	// place in NATs and proxies, and find out when it has died.
	requestLinkKeepAlive = 2 * time.Second
	requestLinkSilence   = 15 * time.Second
)

// way is a carrier, and for TCP whether to use small segments. Those get through
// a path that drops large packets without a word.
type way struct {
	carrier Carrier
	narrow  bool
}

type detour struct {
	way   way
	until time.Time
}

// handshake is a connection to the server on which nothing has been said yet.
// Closing it interrupts greet, and ends the link that greet made.
type handshake struct {
	io.Closer
	greet func(context.Context, Hello) (ClientConn, []byte, error)
}

// Link is a connection that the server accepted.
type Link struct {
	ClientConn
	Answer []byte
	// Why says, for a person, why the link is on its carrier.
	Why string
	// Fallback is set if QUIC is allowed and the link is on something else.
	Fallback bool
}

// ways lists what may be tried, best first.
func (d *Dialer) ways() []way {
	switch forced := d.config.Carrier; {
	case forced == QUIC:
		return []way{{QUIC, false}}
	case forced != Auto:
		return []way{{forced, false}, {forced, true}}
	}
	all := []way{{QUIC, false}, {WebSocket, false}, {HTTP2, false}, {WebSocket, true}}
	if d.proxy != nil || d.url.Scheme == "http" {
		return all[1:] // UDP would go around a proxy that the person chose
	}
	return all
}

func (d *Dialer) remembered() way {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.session
}

func preferring(first way, ways []way) []way {
	if i := slices.Index(ways, first); i > 0 {
		return slices.Insert(slices.Delete(ways, i, i+1), 0, first)
	}
	return ways
}

func entrants(ways []way, apart time.Duration, run func(context.Context, way) (*Link, error)) []entrant[*Link] {
	list := make([]entrant[*Link], len(ways))
	for i, w := range ways {
		list[i] = entrant[*Link]{apart, func(ctx context.Context) (*Link, error) { return run(ctx, w) }}
		if w.narrow {
			list[i].after += narrowDelay
		}
	}
	return list
}

func (d *Dialer) connect(ctx context.Context, w way, path string) (*handshake, error) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	switch {
	case w.carrier != QUIC:
		return d.connectTCP(ctx, w, path)
	case path == sessionPath:
		return d.connectWebTransport(ctx)
	}
	return d.connectRawQUIC(ctx)
}

// complete greets, and closes the connection unless that makes a link.
func (h *handshake) complete(ctx context.Context, hello Hello, timeout time.Duration) (*Link, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	keep := context.AfterFunc(ctx, func() { _ = h.Close() })
	conn, answer, err := h.greet(ctx, hello)
	if !keep() {
		if err == nil {
			_ = conn.Close()
		}
		err = ctx.Err()
	}
	if err != nil {
		_ = h.Close()
		return nil, err
	}
	return &Link{ClientConn: conn, Answer: answer}, nil
}

func isRefusal(err error) bool {
	_, ok := errors.AsType[*Refusal](err)
	return ok
}

func mostTelling(ways []way, errs []error) error {
	best := &DialError{Carrier: ways[0].carrier, Cause: CauseTimeout, Err: context.DeadlineExceeded}
	for i, err := range errs {
		if isRefusal(err) {
			return err
		}
		if err == nil || errors.Is(err, context.Canceled) {
			continue
		}
		// Among equals the later wins: TCP says more about a certificate than QUIC.
		e := Explain(err)
		e.Carrier = ways[i].carrier
		if rank, lead := slices.Index(telling, e.Cause), slices.Index(telling, best.Cause); rank > lead || rank == lead && best.Carrier == QUIC {
			best = e
		}
	}
	return best
}
