package elastic

import (
	"context"
	"io"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	qt "github.com/agentteam/agentteam/quictransport"
)

// These tests run in simulated time, so their figures do not depend on the machine.

// clicks times small reads, and returns the median and the slowest but one in 100.
func (w *world) clicks(n int) (p50, p99 time.Duration) {
	times := make([]time.Duration, n)
	for i := range times {
		began := time.Now()
		w.fetch(w.person(), read, job{Size: 4096, Text: true})
		times[i] = time.Since(began)
		time.Sleep(time.Duration(i%7) * time.Millisecond)
	}
	slices.Sort(times)
	return times[n/2], times[n-1-n/100]
}

type downloads struct {
	bytes atomic.Int64
	stop  func()
}

func (d *downloads) Write(p []byte) (int, error) {
	d.bytes.Add(int64(len(p)))
	return len(p), nil
}

func (w *world) download(n int) *downloads {
	ctx, cancel := context.WithCancel(w.person())
	d := &downloads{stop: cancel}
	for range n {
		w.Cleanup(background(func() {
			for ctx.Err() == nil {
				if reply, err := w.call(ctx, read, job{Size: len(noise)}, Options{Bulk: true}); err == nil {
					_, _ = io.Copy(d, reply.Body)
					_ = reply.Body.Close()
				}
			}
		}))
	}
	return d
}

// share returns a function that gives the downloads' part of a rate since now.
func (d *downloads) share(rate float64) func() float64 {
	began, before := time.Now(), d.bytes.Load()
	return func() float64 { return float64(d.bytes.Load()-before) / time.Since(began).Seconds() / rate }
}

func TestPacer_KeepsClicksQuickBesideDownloads(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		line     conditions
		change   func(*conditions)
		p50, p99 time.Duration
	}{
		"home":            {home.conditions, nil, 46 * ms, 50 * ms},
		"home on TCP":     {conditions{RoundTrip: rtt, Uplink: 2.5e6, BlockUDP: true}, nil, 46 * ms, 50 * ms},
		"fast":            {conditions{RoundTrip: 10 * ms, Uplink: 12e6, Queue: 100 * ms}, nil, 14 * ms, 17 * ms},
		"slow":            {conditions{RoundTrip: 150 * ms, Uplink: 625e3, Queue: time.Second}, nil, 162 * ms, 175 * ms},
		"jittery":         {conditions{RoundTrip: rtt, Jitter: 10 * ms, Uplink: 2.5e6, Queue: 100 * ms}, nil, 72 * ms, 100 * ms},
		"the rate halves": {home.conditions, func(c *conditions) { c.Uplink /= 2 }, 48 * ms, 54 * ms},
		"the rate grows":  {home.conditions, func(c *conditions) { c.Uplink *= 2 }, 46 * ms, 50 * ms},
		"the path grows":  {home.conditions, func(c *conditions) { c.RoundTrip += 20 * ms }, 68 * ms, 74 * ms},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, setup{conditions: c.line}, func(w *world) {
				d := w.download(2)
				defer d.stop()
				time.Sleep(max(time.Second, 20*c.line.RoundTrip))
				if c.change != nil {
					w.line.Change(c.change)
					c.change(&c.line)
					time.Sleep(2 * time.Second)
				}
				share := d.share(c.line.Uplink)
				p50, p99 := w.clicks(100)
				w.Logf("clicks take %v and %v, and downloads get %.2f of the line", p50, p99, share())
				if p50 > c.p50 || p99 > c.p99 || share() < 0.85 || c.line.Jitter == 0 && w.metric("routes", "role=main") != w.metric("routes") {
					w.Errorf("want at most %v and %v, at least 0.85, and nothing sent twice", c.p50, c.p99)
				}
			})
		})
	}
}

// rival fills the uplink from a connection that the pacer knows nothing of.
func (w *world) rival() (stop func()) {
	link := must(w.site.Dialer(qt.QUIC).DialRequest(w.Context(), qt.Hello{Bearer: "rival"}, rtt))
	served := background(func() {
		link.Serve(func(s qt.Stream) {
			for err := error(nil); err == nil; {
				_, err = s.Write(noise)
			}
		})
	})
	stream := must((<-w.rivals).OpenStream(w.Context()))
	must(stream.Write([]byte("go")))
	drained := background(func() { _, _ = io.Copy(io.Discard, stream) })
	return func() {
		_ = link.Close()
		_ = stream.Close()
		served()
		drained()
	}
}

func TestPacer_DoesNotStarveBesideAnotherSender(t *testing.T) {
	for name, length := range map[string]time.Duration{"briefly": 6 * time.Second, "for long": 25 * time.Second} {
		t.Run(name, func(t *testing.T) {
			simulate(t, home, func(w *world) {
				stop := w.rival()
				d := w.download(1)
				defer d.stop()
				time.Sleep(2 * time.Second)
				share := d.share(home.conditions.Uplink)
				time.Sleep(length)
				beside := share()
				stop()
				time.Sleep(4 * time.Second)
				share = d.share(home.conditions.Uplink)
				p50, p99 := w.clicks(50)
				w.Logf("%.2f of the line beside it; then %.2f, and clicks take %v and %v", beside, share(), p50, p99)
				if beside < 0.2 || share() < 0.85 || p99 > rtt*13/10 {
					w.Error("want at least 0.2 and 0.85, and at most 1.3 round trips")
				}
			})
		})
	}
}

func (w *world) timeRead(size int) time.Duration {
	began := time.Now()
	w.fetch(w.person(), read, job{Size: size})
	return time.Since(began)
}

func TestPacer_CostsALoneDownloadLittle(t *testing.T) {
	const size = 2 << 20
	for name, line := range map[string]conditions{
		"home":    home.conditions,
		"jittery": {RoundTrip: rtt, Jitter: 10 * time.Millisecond, Uplink: 2.5e6, Queue: 100 * time.Millisecond},
		"slow":    {RoundTrip: 150 * time.Millisecond, Uplink: 625e3, Queue: time.Second},
		"fast":    {RoundTrip: 10 * time.Millisecond, Uplink: 25e6, Queue: 100 * time.Millisecond},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, setup{conditions: line}, func(w *world) {
				w.warmUp()
				ideal := line.RoundTrip + line.Jitter + time.Duration(size/line.Uplink*float64(time.Second))
				for i, limit := range []float64{1.1 + 4*line.RoundTrip.Seconds()/ideal.Seconds(), 1.1, 1.1} {
					ratio := w.timeRead(size).Seconds() / ideal.Seconds()
					if w.Logf("read %d takes %.3f times the line's limit", i, ratio); ratio > limit {
						w.Errorf("want at most %.2f", limit)
					}
				}
			})
		})
	}
}

var lossyHome = setup{conditions: conditions{RoundTrip: rtt, Uplink: 2.5e6, Queue: 100 * time.Millisecond, Loss: 0.01}}

func TestLoss_SmallReadsAreAskedTwice(t *testing.T) {
	simulate(t, lossyHome, func(w *world) {
		w.clicks(200)
		p50, p99 := w.clicks(500)
		w.Logf("clicks take %v and %v", p50, p99)
		if p99 > rtt*12/10 || w.metric("routes", "role=hedge") < 450 {
			w.Errorf("with %d hedges", w.metric("routes", "role=hedge"))
		}
		w.runs.Store(0)
		for range 20 {
			w.fetch(w.person(), mutate, job{})
		}
		if time.Sleep(time.Second); w.runs.Load() > 21 { // the last hedge may still run
			w.Errorf("20 mutations made %d runs", w.runs.Load())
		}

		w.line.Change(func(c *conditions) { c.Loss = 0 })
		time.Sleep(4 * time.Minute)
		before := w.metric("routes", "role=hedge")
		w.clicks(20)
		w.wantMetric(before, "routes", "role=hedge")
	})
}

func TestLoss_LargeReadsAreStripedWithinTheCap(t *testing.T) {
	const size = 2 << 20
	simulate(t, lossyHome, func(w *world) {
		w.warmUp()
		ideal := rtt + time.Duration(size/lossyHome.conditions.Uplink*float64(time.Second))
		var ratios []float64
		for range 7 {
			ratios = append(ratios, w.timeRead(size).Seconds()/ideal.Seconds())
		}
		w.Logf("reads take %.2f times the line's limit", ratios)
		if slices.Sort(ratios); ratios[3] > 1.25 {
			w.Error("want a median of at most 1.25")
		}
		if links := w.inv.Links(machineID); links.Demand > 5 || links.Warm == 0 {
			w.Errorf("the links are %+v", links)
		}

		// A lane that breaks costs nothing but time.
		time.AfterFunc(400*time.Millisecond, w.breakBusyLinks)
		w.timeRead(size)
		_ = must(w.call(w.person(), read, job{Size: size})).Body.Close()
		time.Sleep(100 * time.Second)
		if w.wantLinks(0, 0); w.openBodies.Load() != 0 {
			w.Errorf("%d bodies are open", w.openBodies.Load())
		}
	})
}
