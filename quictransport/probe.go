package quictransport

import (
	"context"
	"errors"
	"time"
)

// ProbeResult describes a carrier that reaches the server.
type ProbeResult struct {
	// RoundTrip is the time from the hello to its answer.
	RoundTrip time.Duration
	// Narrow is set if only small TCP segments got through.
	Narrow bool
}

// Probe finds out whether a link could be opened on one carrier. It presents no
// key, so it disturbs no running daemon. The error is a [*DialError].
func (d *Dialer) Probe(ctx context.Context, carrier Carrier) (ProbeResult, error) {
	ways := []way{{carrier, false}, {carrier, true}}
	if carrier == QUIC {
		ways = ways[:1]
	}
	type probed struct {
		*handshake
		roundTrip time.Duration
	}
	list := make([]entrant[probed], len(ways))
	for i, w := range ways {
		list[i] = entrant[probed]{3 * narrowDelay, func(ctx context.Context) (probed, error) {
			began := time.Now()
			h, err := d.connect(ctx, w, sessionPath)
			if err != nil {
				return probed{}, err
			}
			connected := time.Now()
			_, err = h.complete(ctx, Hello{}, greetingTimeout(connected.Sub(began)))
			if err == nil || isRefusal(err) {
				return probed{h, time.Since(connected)}, nil
			}
			return probed{}, err
		}}
	}
	// Small segments can only mend a silence.
	result, winner, errs := race(ctx, list, func(err error) bool { return !errors.Is(err, context.DeadlineExceeded) })
	if winner < 0 {
		return ProbeResult{}, mostTelling(ways, errs)
	}
	_ = result.Close()
	if ways[winner].narrow { // API calls would otherwise hang on this path.
		d.mu.Lock()
		d.session.narrow = true
		d.mu.Unlock()
	}
	return ProbeResult{result.roundTrip, ways[winner].narrow}, nil
}
