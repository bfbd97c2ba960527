package quictransport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"
)

const (
	// headStart is how long one carrier has to itself before the next joins in.
	headStart = 250 * time.Millisecond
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

// DialSession opens a Session Link on the first carrier to get through, starting
// with the one that did last time. The error is a [*Refusal] or a [*DialError].
//
// A server that is down refuses TCP but is silent on UDP. Patience bounds how
// long a dial waits for QUIC once TCP has failed outright.
func (d *Dialer) DialSession(ctx context.Context, hello Hello, patience time.Duration) (*Link, error) {
	return d.dialSession(ctx, hello, preferring(d.remembered(), d.ways()), patience)
}

// ReturnToQUIC opens a Session Link on QUIC or not at all. It leaves the server
// undisturbed unless a handshake succeeds.
func (d *Dialer) ReturnToQUIC(ctx context.Context, hello Hello) (*Link, error) {
	return d.dialSession(ctx, hello, []way{{QUIC, false}}, attemptTimeout)
}

func (d *Dialer) dialSession(ctx context.Context, hello Hello, ways []way, patience time.Duration) (*Link, error) {
	ctx, abort := context.WithCancel(ctx)
	defer abort()
	quicCtx, giveUpQUIC := context.WithCancel(ctx)
	defer giveUpQUIC()
	began := time.Now()
	// Each greeting replaces the link before it, so carriers race only to the end
	// of their handshakes, and then greet one at a time.
	turn := make(chan struct{}, 1)
	var widened bool
	link, winner, errs := race(ctx, entrants(ways, headStart, func(raceCtx context.Context, w way) (link *Link, err error) {
		defer func() {
			if err != nil && w.carrier != QUIC && causeOf(err) != CauseTimeout {
				time.AfterFunc(patience-time.Since(began), giveUpQUIC)
			}
		}()
		connectCtx, cancel := context.WithCancel(raceCtx)
		defer cancel()
		if w.carrier == QUIC {
			defer context.AfterFunc(quicCtx, cancel)()
		}
		start := time.Now()
		h, err := d.connect(connectCtx, w, sessionPath)
		if err != nil {
			return nil, err
		}
		took := time.Since(start)
		if w.narrow {
			h, widened = d.widen(connectCtx, h, w.carrier, took)
		}
		select {
		case turn <- struct{}{}:
		case <-raceCtx.Done():
			_ = h.Close()
			return nil, raceCtx.Err()
		}
		link, err = h.complete(raceCtx, hello, greetingTimeout(took))
		if isRefusal(err) {
			abort()
		} else if err != nil {
			<-turn
		}
		return link, err
	}), isRefusal)
	if winner < 0 {
		return nil, mostTelling(ways, errs)
	}
	ways[winner].narrow = ways[winner].narrow && !widened
	d.mu.Lock()
	d.session, d.detour = ways[winner], detour{}
	d.mu.Unlock()
	link.Fallback = link.Carrier() != QUIC && d.ways()[0].carrier == QUIC
	link.Why = d.explainChoice(ways, winner, errs)
	return link, nil
}

// widen swaps a connection with small segments for an ordinary one, if that gets
// through too. Small segments also win by chance, when an outage ends just as their
// turn comes, and by habit, on the next network.
func (d *Dialer) widen(ctx context.Context, narrow *handshake, carrier Carrier, took time.Duration) (_ *handshake, widened bool) {
	d.mu.Lock()
	proven := time.Now().Before(d.narrowUntil)
	d.mu.Unlock()
	if proven {
		return narrow, false
	}
	attempt, cancel := context.WithTimeout(ctx, headStart+2*took)
	defer cancel()
	wide, err := d.connect(attempt, way{carrier, false}, sessionPath)
	if err == nil {
		_ = narrow.Close()
		return wide, true
	}
	if ctx.Err() == nil {
		d.mu.Lock()
		d.narrowUntil = time.Now().Add(detourLifetime)
		d.mu.Unlock()
	}
	return narrow, false
}

// greetingTimeout allows for the server's own ping of a rival daemon, and for
// several losses on a line whose handshake took this long.
func greetingTimeout(handshake time.Duration) time.Duration { return 3*time.Second + 4*handshake }

// DialRequest opens a request link. It starts on the Session Link's carrier and
// falls back from there; roundTrip says how long to wait before it does.
func (d *Dialer) DialRequest(ctx context.Context, hello Hello, roundTrip time.Duration) (*Link, error) {
	d.mu.Lock()
	session, first := d.session, d.session
	if time.Now().Before(d.detour.until) {
		first = d.detour.way
	}
	d.mu.Unlock()
	ways := preferring(first, slices.DeleteFunc(d.ways(), func(w way) bool {
		return w.carrier == QUIC && cmp.Or(session.carrier, QUIC) != QUIC
	}))
	// These greet side by side: the bearer works once, so only one can win.
	link, winner, errs := race(ctx, entrants(ways, 2*headStart+4*roundTrip, func(ctx context.Context, w way) (*Link, error) {
		h, err := d.connect(ctx, w, requestPath)
		if err != nil {
			return nil, err
		}
		return h.complete(ctx, hello, attemptTimeout)
	}), isRefusal)
	// A later way that was refused did get through, but too late for the bearer.
	through := winner
	if winner < 0 {
		through = slices.IndexFunc(errs, isRefusal)
	}
	if through > 0 {
		d.mu.Lock()
		d.detour = detour{ways[through], time.Now().Add(detourLifetime)}
		d.mu.Unlock()
	}
	if winner < 0 {
		return nil, mostTelling(ways, errs)
	}
	return link, nil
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

func (d *Dialer) explainChoice(ways []way, winner int, errs []error) string {
	won := ways[winner]
	var why string
	switch {
	case d.config.Carrier != Auto:
		why = "it was asked for"
	case won.carrier == QUIC:
		why = "UDP gets through"
	case d.proxy != nil:
		why = fmt.Sprintf("a proxy is set (%s), and proxies carry no UDP", d.proxy.Host)
	case d.url.Scheme == "http":
		why = "the server's URL is plain http"
	default:
		why = "QUIC got no answer, so UDP seems to be blocked"
		if err := errs[slices.Index(ways, way{QUIC, false})]; err != nil && Explain(err).Cause == CauseUntrusted {
			why = "something other than the server answers on UDP"
		}
	}
	if d.config.Carrier == Auto && won.carrier == HTTP2 {
		why += "; a WebSocket did not get through"
	}
	if won.narrow {
		why += "; large packets vanish on this path"
	}
	return why
}
