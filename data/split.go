package data

import (
	"cmp"
	"slices"

	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/internal/random"
)

// Sizes say how to split a set.
type Sizes struct {
	Train int // 0 takes every row that is left.
	Test  int // 0 takes the whole test set or, if there is none, a fifth of the rows.
	// Validation rows come out of the training file.
	Validation int
	// Spare keeps rows to swap in: all that Train leaves or, if Train is 0, a tenth, at most 1,000.
	Spare bool
	Seed  uint64
}

// Split gives rows their roles. Rows count from 0 in the user's data.
type Split struct {
	// Train and Spare are rows of Set.Train in random order. Under one seed, a smaller split's
	// lists start the same way as a larger one's.
	Train, Spare []int32
	// Validation holds rows of Set.Train.
	Validation []int32
	// Test holds rows of Set.Test or, if that is nil, of Set.Train, in ascending order.
	Test []int32
}

const maxSetAside = 1000

// Split draws the rows at random.
func (s *Set) Split(sizes Sizes) (*Split, error) {
	if sizes.Train < 0 || sizes.Test < 0 || sizes.Validation < 0 {
		return nil, fault.Input("--train-size, --test-size and --validation-size cannot be negative")
	}
	split := &Split{}
	pool := random.Permutation(random.Stream(sizes.Seed, random.Split, 0), s.Train.Len())
	available := "the data has"
	if s.Test == nil {
		count := cmp.Or(sizes.Test, max(len(pool)/5, 1))
		if count >= len(pool) {
			return nil, fault.Input("holding out %d test rows leaves none of the %d for training", count, len(pool))
		}
		split.Test, pool = pool[:count], pool[count:]
		available = "holding out the test rows leaves"
	} else {
		if sizes.Test > s.Test.Len() {
			return nil, fault.Input("--test-size %d is more than the test set's %d rows", sizes.Test, s.Test.Len())
		}
		split.Test = random.Permutation(random.Stream(sizes.Seed, random.TestSubset, 0), s.Test.Len())
		split.Test = split.Test[:cmp.Or(sizes.Test, s.Test.Len())]
	}
	slices.Sort(split.Test)
	if sizes.Validation >= len(pool) {
		return nil, fault.Input("--validation-size %d is too large: %s %d training rows", sizes.Validation, available, len(pool))
	} else if sizes.Validation > 0 {
		split.Validation, pool = pool[:sizes.Validation], pool[sizes.Validation:]
		available = "holding out the other rows leaves"
	}

	count := cmp.Or(sizes.Train, len(pool))
	if sizes.Spare && sizes.Train == 0 {
		count -= min(max(len(pool)/10, 1), maxSetAside)
	}
	switch {
	case count > len(pool):
		return nil, fault.Input("--train-size %d is too large: %s %d training rows", count, available, len(pool))
	case count == 0:
		return nil, fault.Input("%s 1 training row, and an audit needs another to swap in", available)
	case sizes.Spare && count == len(pool):
		return nil, fault.Input("--train-size %d leaves no spare rows to swap in: lower it, or leave it out", count)
	}
	split.Train = pool[:count]
	if sizes.Spare {
		split.Spare = pool[count:]
		slices.Reverse(split.Spare)
	}
	return split, nil
}

// TestExamples returns the examples that a split's Test rows index.
func (s *Set) TestExamples() *Examples { return cmp.Or(s.Test, s.Train) }

// Swap replaces one training row by a spare one. The added row takes the removed row's place in every batch.
type Swap struct {
	Removed int32 `json:"removed"`
	Added   int32 `json:"added"`
}

// Swaps returns how many different swaps there are.
func (s *Split) Swaps() int { return len(s.Train) * len(s.Spare) }

// Swap returns neighbour k's swap, for k below Swaps. No row is used twice until all of its role have been.
func (s *Split) Swap(k int) Swap {
	n, m := len(s.Train), len(s.Spare)
	period := n / gcd(n, m) * m // After this many, the pairs would repeat without the shift.
	return Swap{s.Train[k%n], s.Spare[(k+k/period)%m]}
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// MakeRoomFor exchanges rows between roles, so that each swap's Removed row is trained on and its
// Added row, unless negative, is spare. They come first in their lists, so smaller splits still nest.
func (s *Set) MakeRoomFor(split *Split, swaps []Swap) error {
	roles := [][]int32{split.Train, split.Spare, split.Validation}
	if s.Test == nil {
		roles = append(roles, split.Test)
	}
	const train, spare = 0, 1
	placed := [2]int{}
	for _, swap := range swaps {
		for role, row := range []int32{swap.Removed, swap.Added} {
			switch other := train + spare - role; {
			case role == spare && row < 0 || slices.Contains(roles[role][:placed[role]], row):
				continue
			case row < 0 || int(row) >= s.Train.Len():
				return fault.Input("--swap-rows has row %d, and the data's rows are 0 to %d", row, s.Train.Len()-1)
			case slices.Contains(roles[other][:placed[other]], row):
				return fault.Input("--swap-rows both removes and adds row %d", row)
			case placed[role] == len(roles[role]):
				return fault.Input("--swap-rows names more rows than the split's %d for training and %d spare", len(split.Train), len(split.Spare))
			}
			for _, rows := range roles {
				if at := slices.Index(rows, row); at >= 0 {
					rows[at], roles[role][placed[role]] = roles[role][placed[role]], row
					break
				}
			}
			placed[role]++
		}
	}
	slices.Sort(split.Test)
	return nil
}
