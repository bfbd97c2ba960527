package session_test

import (
	"slices"
	"testing"
	"time"

	qt "github.com/agentteam/agentteam/quictransport"
)

func TestACrowdReturnsOverTime(t *testing.T) {
	simulate(t, conditions{RoundTrip: rtt}, func(w *world) {
		w.server.AddCrowd(1000)
		_, link := w.connect(qt.QUIC)
		var waits []time.Duration
		for range 16 {
			time.Sleep(100 * time.Millisecond)
			w.stop()
			w.start()
			w.server.AddCrowd(1000)
			began := time.Now()
			link = w.next(link, 4*time.Second)
			waits = append(waits, time.Since(began))
		}
		// They are drawn from 3 s, so this fails by chance less than once in a hundred million runs.
		if slices.Max(waits)-slices.Min(waits) < 700*time.Millisecond {
			t.Errorf("the daemon came back after %v", waits)
		}
	})
}

func TestADaemonInACrowdMendsItsOwnPathAtOnce(t *testing.T) {
	simulate(t, conditions{RoundTrip: rtt}, func(w *world) {
		w.server.AddCrowd(40_000)
		d, link := w.connect(qt.Auto)
		w.inUse(d)
		time.Sleep(time.Second)
		w.line.Change(func(c *conditions) { c.BlockUDP = true })
		w.next(link, 3*time.Second)
	})
}
