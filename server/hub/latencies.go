package hub

import (
	"slices"
	"sync"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/elastic"
)

const (
	ringSize = 256
	// ringLife is how long a request is shown, and so how long an idle machine's ring is kept.
	ringLife = 15 * time.Minute
)

// Latencies remembers each machine's latest requests. The zero value is ready, and
// it is safe for concurrent use.
type Latencies struct {
	mu    sync.Mutex
	rings map[string]*ring // by machine ID
}

type ring struct {
	timings [ringSize]api.RequestTiming
	count   int
}

// Record notes that the answer to a request began just now.
func (l *Latencies) Record(machineID, endpoint string, route elastic.Route, arrived time.Time) {
	now := time.Now()
	l.mu.Lock()
	defer l.mu.Unlock()
	r := l.rings[machineID]
	if r == nil {
		if l.rings == nil {
			l.rings = map[string]*ring{}
		}
		r = new(ring)
		l.rings[machineID] = r
		time.AfterFunc(ringLife, func() { l.expire(machineID) })
	}
	r.timings[r.count%ringSize] = api.RequestTiming{
		Time: now, Endpoint: endpoint, Link: string(route.Link), Carrier: string(route.Carrier),
		Assign: milliseconds(route.Assign), Latency: milliseconds(now.Sub(arrived)),
	}
	r.count++
}

func (l *Latencies) expire(machineID string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	r := l.rings[machineID]
	if left := ringLife - time.Since(r.timings[(r.count-1)%ringSize].Time); left > 0 {
		time.AfterFunc(left, func() { l.expire(machineID) })
	} else {
		delete(l.rings, machineID)
	}
}

// Recent lists a machine's requests, oldest first.
func (l *Latencies) Recent(machineID string) []api.RequestTiming {
	l.mu.Lock()
	defer l.mu.Unlock()
	r := l.rings[machineID]
	if r == nil {
		return []api.RequestTiming{}
	}
	oldest := r.count % ringSize
	// A slot that was never used has the zero time, and goes with the old ones.
	return slices.DeleteFunc(slices.Concat(r.timings[oldest:], r.timings[:oldest]), func(t api.RequestTiming) bool { return time.Since(t.Time) >= ringLife })
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
