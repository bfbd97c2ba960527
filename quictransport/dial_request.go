package quictransport

import (
	"cmp"
	"context"
	"slices"
	"time"
)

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
