package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// ampleRoom is garbage enough between two collections for requests not to notice them.
	ampleRoom = 32 << 20
	// leastGCPercent holds from a heap of 128 MiB.
	leastGCPercent = 25
)

// tuneCollector keeps a large heap from doubling between collections, unless GOGC is set.
// Nearly all of such a heap is idle links, which make little garbage.
func tuneCollector(ctx context.Context) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for percent := 100; os.Getenv("GOGC") == ""; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
		metrics.Read(live)
		if wanted := int(max(leastGCPercent, 100*ampleRoom/max(ampleRoom, live[0].Value.Uint64()))); wanted != percent {
			percent = wanted
			debug.SetGCPercent(percent)
		}
	}
}
