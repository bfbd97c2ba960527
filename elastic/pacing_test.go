package elastic

import (
	"context"
	"io"
	"slices"
	"sync/atomic"
	"testing"
	"time"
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

func TestPacer_CoversDownloadsOnEveryLinkAndCarrier(t *testing.T) {
	onEveryCarrier(t, home, func(w *world) {
		w.warmUp()
		d := w.download(2)
		defer d.stop()
		time.Sleep(2 * time.Second)
		share := d.share(home.conditions.Uplink)
		if p50, _ := w.clicks(30); p50 > rtt*12/10 || share() < 0.85 {
			w.Errorf("clicks take %v, and downloads get %.2f of the line", p50, share())
		}
		if w.metric("routes", "role=main") != w.metric("routes") {
			w.Error("something was sent twice or split on a clean line")
		}
	})
}

func (w *world) timeRead(size int) time.Duration {
	began := time.Now()
	w.fetch(w.person(), read, job{Size: size})
	return time.Since(began)
}

func TestLoss_JitterIsAnsweredWithStripesButNoHedges(t *testing.T) {
	jittery := home
	jittery.conditions.Jitter = 10 * time.Millisecond
	simulate(t, jittery, func(w *world) {
		w.warmUp()
		w.clicks(5)
		w.wantMetric(0, "routes", "role=hedge")
		if w.timeRead(2 << 20); w.metric("routes", "role=lane") == 0 {
			w.Error("no lane was used")
		}
	})
}

var lossyHome = setup{conditions: conditions{RoundTrip: rtt, Uplink: 2.5e6, Queue: 100 * time.Millisecond, Loss: 0.01}}

func (w *world) awaitLoss() {
	for !w.machine().session.Line().Lossy {
		w.clicks(1)
	}
}

func TestLoss_SmallReadsAreAskedTwice(t *testing.T) {
	simulate(t, lossyHome, func(w *world) {
		w.awaitLoss()
		// Three in a hundred would otherwise meet a loss.
		if _, p99 := w.clicks(500); p99 > rtt*12/10 {
			w.Errorf("the slowest clicks take %v, with %d hedges", p99, w.metric("routes", "role=hedge"))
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
		w.awaitLoss()
		ideal := rtt + time.Duration(size/lossyHome.conditions.Uplink*float64(time.Second))
		var ratios []float64
		for range 5 {
			ratios = append(ratios, w.timeRead(size).Seconds()/ideal.Seconds())
		}
		// One link alone takes four times as long.
		if slices.Sort(ratios); ratios[2] > 1.5 {
			w.Errorf("reads take %.2f times the line's limit", ratios)
		}
		if links := w.inv.Links(machineID); links.Demand > 5 || links.Warm == 0 {
			w.Errorf("the links are %+v", links)
		}

		// A lane that breaks costs nothing but time.
		time.AfterFunc(400*time.Millisecond, w.breakBusyLinks)
		w.timeRead(size)
		_ = must(w.call(w.person(), read, job{Size: size})).Body.Close()
		time.Sleep(3 * time.Minute) // The line may lose the server's close, and then the daemon's own timer ends a link.
		if w.wantLinks(0, 0); w.openBodies.Load() != 0 {
			w.Errorf("%d bodies are open", w.openBodies.Load())
		}
	})
}
