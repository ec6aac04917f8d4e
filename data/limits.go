package data

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/ballast/ballast/internal/freememory"
)

const (
	maxValues        = 1<<31 - 1 // Features over all the rows of a training or test part.
	maxUnpackedBytes = 4 << 30   // Of a CSV file or a tar archive.
	maxRowBytes      = 4 << 20   // Of a CSV file's row.
	maxColumns       = 1 << 18
	maxCategories    = 10_000 // In one column.
	maxClasses       = 1 << 16
	maxPicturePixels = 1 << 27
)

// withinLimit reports whether sizes, none negative, multiply to at most maxValues.
func withinLimit(sizes []int) bool {
	count := 1.0
	for _, size := range sizes {
		count *= float64(size)
	}
	return count <= maxValues
}

// budget counts large allocations before they are made, as one that fails kills the process.
type budget struct {
	limit func() int64
	taken atomic.Int64
	// Below this many bytes the system is not asked.
	trifle int64
}

func newBudget(limit int64) *budget {
	if limit > 0 {
		return &budget{limit: func() int64 { return limit }}
	}
	// A quarter is left for garbage that has not been collected yet.
	return &budget{limit: sync.OnceValue(func() int64 { return freememory.Bytes() / 4 * 3 }), trifle: 16 << 20}
}

func (b *budget) take(bytes int64) error { return b.allow(b.taken.Add(bytes)) }

// expect refuses now what would be refused later, and takes nothing.
func (b *budget) expect(bytes int64) error { return b.allow(b.taken.Load() + bytes) }

func (b *budget) allow(total int64) error {
	if total < 0 || total > b.trifle && total > b.limit() {
		return fmt.Errorf("reading it needs at least %.3g GB of memory, and %.3g GB is available: use fewer rows or a larger machine",
			float64(uint64(total))/1e9, float64(b.limit())/1e9)
	}
	return nil
}

// takeValues makes room for rows × width values of the given size in bytes.
func (b *budget) takeValues(rows, width, size int) error {
	if err := checkCount(rows, width); err != nil {
		return err
	}
	const perRow = 32 // A label, its place in the split, and the search for duplicates.
	return b.take(int64(rows) * (int64(width)*int64(size) + perRow))
}

func checkCount(rows, width int) error {
	if !withinLimit([]int{rows, width}) {
		return fmt.Errorf("it has at least %d rows of %d values, more than the %d values that a set may have: use fewer rows", rows, width, maxValues)
	}
	return nil
}
