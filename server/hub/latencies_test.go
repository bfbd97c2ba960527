package hub

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentteam/agentteam/elastic"
)

func TestLatenciesAreBoundedAndAnIdleMachineKeepsNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l Latencies
		for i := range 300 {
			l.Record("m", "workspace.read", elastic.Route{Link: elastic.Session}, time.Now().Add(-time.Duration(i)*time.Millisecond))
		}
		if recent := l.Recent("m"); len(recent) != ringSize || recent[0].Latency != 44 || recent[ringSize-1].Latency != 299 || len(l.Recent("other")) != 0 {
			t.Fatalf("%d are kept, from %+v", len(recent), recent[0])
		}
		time.Sleep(ringLife - time.Minute)
		l.Record("m", "workspace.tree", elastic.Route{}, time.Now())
		time.Sleep(2 * time.Minute)
		if recent := l.Recent("m"); len(recent) != 1 {
			t.Errorf("%d are shown, want the new one", len(recent))
		}
		time.Sleep(ringLife)
		synctest.Wait()
		if len(l.rings) != 0 {
			t.Error("an idle machine still has its ring")
		}
	})
}

func BenchmarkRecord(b *testing.B) {
	var l Latencies
	arrived := time.Now()
	b.ReportAllocs()
	for b.Loop() {
		l.Record("m_0123456789abcdefghij", "workspace.read", elastic.Route{Link: elastic.Session}, arrived)
	}
}
