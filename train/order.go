package train

import (
	"slices"

	"github.com/ballast/ballast/internal/random"
)

// Sampling is how the examples of a batch are drawn.
type Sampling string

// The samplings.
const (
	Shuffle     Sampling = "shuffle"     // Each epoch is a permutation of the training set.
	Replacement Sampling = "replacement" // Each example is drawn independently.
)

// batchOrder cuts full batches from a stream of epochs.
type batchOrder struct {
	rows      []int32
	batchSize int
	sampling  Sampling
	seed      uint64
	// The first epoch visits the forced positions first or, if forcedLate, last.
	forced     map[int32]bool
	forcedLate bool
}

// epoch returns the positions in rows that an epoch visits. The full batch is never shuffled.
func (o batchOrder) epoch(number int) []int32 {
	positions := random.Sequence(len(o.rows))
	if o.batchSize == len(o.rows) {
		return positions
	}
	stream := random.Stream(o.seed, random.Order, number)
	if o.sampling != Replacement {
		positions = random.Permutation(stream, len(o.rows))
		if number == 0 && o.forced != nil {
			turn := func(position int32) int { return map[bool]int{true: 1}[o.forced[position] == o.forcedLate] }
			slices.SortStableFunc(positions, func(a, b int32) int { return turn(a) - turn(b) })
		}
		return positions
	}
	for i := range positions {
		positions[i] = stream.Int32N(int32(len(o.rows)))
	}
	return positions
}

// fill writes the rows of count batches, from the given step on.
func (o batchOrder) fill(batches []int32, step, count int) {
	batches = batches[:count*o.batchSize]
	for at := step * o.batchSize; len(batches) > 0; {
		positions := o.epoch(at / len(o.rows))[at%len(o.rows):]
		filled := min(len(positions), len(batches))
		for i, position := range positions[:filled] {
			batches[i] = o.rows[position]
		}
		batches, at = batches[filled:], at+filled
	}
}

// firstDraws returns, for each training row, how many steps come before the first batch that holds it.
func (o batchOrder) firstDraws() map[int32]int {
	steps := make(map[int32]int, len(o.rows))
	for epoch := 0; len(steps) < len(o.rows); epoch++ {
		for at, position := range o.epoch(epoch) {
			if _, seen := steps[o.rows[position]]; !seen {
				steps[o.rows[position]] = (epoch*len(o.rows) + at) / o.batchSize
			}
		}
	}
	return steps
}

// swapped returns the same order with the added row in the removed row's place.
func (o batchOrder) swapped(swap Swap) batchOrder {
	o.rows = slices.Clone(o.rows)
	o.rows[slices.Index(o.rows, swap.Removed)] = swap.row
	return o
}
