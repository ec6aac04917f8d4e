package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const leastGarbage, mostGarbage = 16 << 20, 48 << 20

// paceCollector sets how much garbage may gather before the next collection, and again after each, so that
// there are about eight a second. The heap is mostly a few large arrays, so one costs little however large they are;
// the usual share of the heap would be too often for small jobs, and too much memory for large ones.
func paceCollector(garbage float64) {
	const interval, leastPercent = 125 * time.Millisecond, 8
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	heap := max(float64(live[0].Value.Uint64()), mostGarbage)
	debug.SetGCPercent(max(leastPercent, int(100*garbage/heap)))
	runtime.AddCleanup(new(*int), func(since time.Time) {
		paceCollector(min(max(garbage*float64(interval)/float64(time.Since(since)+1), leastGarbage), mostGarbage))
	}, time.Now())
}
