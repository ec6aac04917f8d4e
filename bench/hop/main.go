// Command hop prints the nanoseconds that a cache line takes from one core to another.
// Cores that share a cache take about 50, and cores on different dies about 200.
package main

import (
	"fmt"
	"sync/atomic"
	"time"
)

func main() {
	const hops = 200_000
	var count atomic.Int64
	pass := func(first int64) {
		for turn := first; turn < hops; {
			if count.Load() == turn {
				count.Add(1)
				turn += 2
			}
		}
	}
	started := time.Now()
	go pass(0)
	pass(1)
	fmt.Println((time.Since(started) / hops).Nanoseconds())
}
