package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// paceCollector has garbage collected each time there is a fixed amount of it, now and after every collection.
// The heap is a few large arrays, so a collection costs the same however large they are; a share of the heap
// would be too often for small jobs, and too much memory for large ones.
func paceCollector() {
	const garbageBytes, leastPercent = 56 << 20, 5
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(max(leastPercent, 100*garbageBytes/max(live[0].Value.Uint64(), garbageBytes))))
	runtime.AddCleanup(new(*int), func(struct{}) { paceCollector() }, struct{}{})
}
