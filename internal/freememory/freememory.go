// Package freememory tells how much memory this process can still take.
package freememory

import (
	"math"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/pbnjay/memory"
)

// Bytes returns the least of what the machine, the container or job, and the process's limits allow.
func Bytes() int64 {
	container, _ := memlimit.FromCgroup() // 0 where there is none.
	least := uint64(math.MaxInt64)
	for _, limit := range append(systemLimits(), memory.TotalMemory(), container) {
		if limit > 0 {
			least = min(least, limit)
		}
	}
	return int64(least)
}
