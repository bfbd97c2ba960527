package quictransport

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

// DialSession opens a Session Link on the first carrier to get through, starting
// with the one that did last time. The error is a [*Refusal] or a [*DialError].
//
// A server that is down refuses TCP but is silent on UDP. Patience bounds how
// long a dial waits for QUIC once TCP has failed outright.
func (d *Dialer) DialSession(ctx context.Context, hello Hello, patience time.Duration) (*Link, error) {
	return d.dialSession(ctx, hello, preferring(d.remembered(), d.ways()), headStart, patience)
}

// DialBusy is [Dialer.DialSession] for a server that many dial at once. It is slow because of
// them, so each carrier gets much longer before the next adds to the load.
func (d *Dialer) DialBusy(ctx context.Context, hello Hello, patience time.Duration) (*Link, error) {
	return d.dialSession(ctx, hello, preferring(d.remembered(), d.ways()), busyHeadStart, patience)
}

// ReturnToQUIC opens a Session Link on QUIC or not at all. It leaves the server
// undisturbed unless a handshake succeeds.
func (d *Dialer) ReturnToQUIC(ctx context.Context, hello Hello) (*Link, error) {
	return d.dialSession(ctx, hello, []way{{QUIC, false}}, headStart, attemptTimeout)
}

func (d *Dialer) dialSession(ctx context.Context, hello Hello, ways []way, apart, patience time.Duration) (*Link, error) {
	ctx, abort := context.WithCancel(ctx)
	defer abort()
	quicCtx, giveUpQUIC := context.WithCancel(ctx)
	defer giveUpQUIC()
	began := time.Now()
	// Each greeting replaces the link before it, so carriers race only to the end
	// of their handshakes, and then greet one at a time.
	turn := make(chan struct{}, 1)
	// HTTP/2 is for networks that refuse a WebSocket, so a quicker handshake alone must not put it first.
	webSocketTried := make(chan struct{})
	var widened bool
	link, winner, errs := race(ctx, entrants(ways, apart, func(raceCtx context.Context, w way) (link *Link, err error) {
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
		tried := func() {}
		if w == (way{WebSocket, false}) {
			tried = sync.OnceFunc(func() { close(webSocketTried) })
			defer tried()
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
		if w.carrier == HTTP2 && slices.Contains(ways[:slices.Index(ways, w)], way{WebSocket, false}) {
			select {
			case <-webSocketTried:
			case <-time.After(greetingTimeout(took)):
			case <-raceCtx.Done():
			}
		}
		select {
		case turn <- struct{}{}:
			tried()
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
