package elastic

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/agentteam/agentteam/elastic/grant"
	"github.com/agentteam/agentteam/session/remote"
)

// Recorder is the only way to a metric.
//
// Each distinct label value is a time series that lives as long as the process, and
// is read by people who have no right to anyone's files. So every value is checked
// against a fixed list and is "unknown" otherwise. No ID, path, token or error text
// can become a label, even from a daemon that sends one as a reason.
type Recorder struct {
	meter      metric.Meter
	allowed    map[attribute.Key][]string
	requests   metric.Int64Counter
	durations  metric.Float64Histogram
	assigns    metric.Float64Histogram
	routes     metric.Int64Counter
	fallbacks  metric.Int64Counter
	warmEvents metric.Int64Counter
	cleanups   metric.Int64Counter
	refusals   metric.Int64Counter

	mu sync.RWMutex
	// sets spares each request the sorting of its attributes.
	sets map[labels]*options
}

type options struct {
	add    []metric.AddOption
	record []metric.RecordOption
}

func newRecorder(provider metric.MeterProvider, descriptors []remote.Descriptor) (*Recorder, error) {
	r := &Recorder{meter: provider.Meter("agentteam/elastic"), allowed: allowlists(descriptors), sets: map[labels]*options{}}
	var errs []error
	counter := func(name, description string) metric.Int64Counter {
		c, err := r.meter.Int64Counter(name, metric.WithDescription(description))
		errs = append(errs, err)
		return c
	}
	seconds := func(name, description string) metric.Float64Histogram {
		h, err := r.meter.Float64Histogram(name, metric.WithDescription(description), metric.WithUnit("s"),
			metric.WithExplicitBucketBoundaries(.001, .0025, .005, .01, .025, .05, .075, .1, .15, .25, .5, 1, 2.5, 10, 60))
		errs = append(errs, err)
		return h
	}
	r.requests = counter("agentteam.requests", "Remote Requests, by how they ended.")
	r.durations = seconds("agentteam.request.duration", "From a request's arrival to the end of its body.")
	r.assigns = seconds("agentteam.assign.duration", "From a request's arrival until the daemon accepted it.")
	r.routes = counter("agentteam.routes", "Assignments, by the link chosen.")
	r.fallbacks = counter("agentteam.fallbacks", "Requests that went on by another link than the first.")
	r.warmEvents = counter("agentteam.warm.events", "Decisions of the warm pool.")
	r.cleanups = counter("agentteam.link.cleanups", "Grants and request links that were closed.")
	r.refusals = counter("agentteam.grant.refusals", "Request links that were refused.")
	return r, errors.Join(errs...)
}

// observe reads the gauges from the pool itself, so they cannot drift from it.
func (r *Recorder) observe(pool *Pool, warm *WarmController) (metric.Registration, error) {
	links, err1 := r.meter.Int64ObservableGauge("agentteam.links", metric.WithDescription("Grants and request links in the pool."))
	leases, err2 := r.meter.Int64ObservableGauge("agentteam.warm.leases", metric.WithDescription("Machines on which a person is active."))
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	return r.meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		counts := map[labels]int64{}
		pool.each(func(l *link) {
			of := labels{purpose: string(l.spec.Purpose), phase: string(l.phase), carrier: none}
			if l.conn != nil {
				of.carrier = string(l.conn.Carrier())
			}
			counts[of]++
		})
		for of, n := range counts {
			o.ObserveInt64(links, n, metric.WithAttributeSet(of.attributes(r.allowed)))
		}
		o.ObserveInt64(leases, int64(warm.activeLeases()))
		return nil
	}, links, leases)
}

func (r *Recorder) options(of labels) *options {
	r.mu.RLock()
	o := r.sets[of]
	r.mu.RUnlock()
	if o != nil {
		return o
	}
	set := metric.WithAttributeSet(of.attributes(r.allowed))
	o = &options{[]metric.AddOption{set}, []metric.RecordOption{set}}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.sets) < 4096 {
		r.sets[of] = o
	}
	return o
}

func (r *Recorder) count(counter metric.Int64Counter, of labels) {
	counter.Add(context.Background(), 1, r.options(of).add...)
}

func (r *Recorder) request(endpoint string, origin remote.Origin, route Route, took time.Duration, err error) {
	of := labels{endpoint: endpoint, link: none, carrier: none}
	if route.Link != "" {
		of.link, of.carrier = string(route.Link), string(route.Carrier)
		timed := r.options(of).record
		r.assigns.Record(context.Background(), route.Assign.Seconds(), timed...)
		r.durations.Record(context.Background(), took.Seconds(), timed...)
	}
	of.origin, of.result = string(origin), resultOf(err)
	r.count(r.requests, of)
}

func (r *Recorder) route(endpoint string, via *path, role string) {
	r.count(r.routes, labels{endpoint: endpoint, link: string(via.kind), carrier: string(via.carrier()), role: role})
}

func (r *Recorder) fallback(endpoint, why string) {
	r.count(r.fallbacks, labels{endpoint: endpoint, reason: why})
}

func (r *Recorder) warm(event warmEvent, origin remote.Origin, why string) {
	if why == "" {
		why = none
	}
	r.count(r.warmEvents, labels{event: string(event), origin: string(origin), profile: remote.DefaultProfile, reason: why})
}

func (r *Recorder) cleanup(purpose grant.Purpose, why string) {
	r.count(r.cleanups, labels{purpose: string(purpose), reason: why})
}

func (r *Recorder) refusal(why grant.Reason) { r.count(r.refusals, labels{reason: string(why)}) }
