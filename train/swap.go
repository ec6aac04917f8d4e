package train

import (
	"cmp"
	"context"
	"slices"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/internal/random"
	"github.com/ballast/ballast/internal/tensor"
)

// SwapKind is what takes a removed row's place.
type SwapKind string

// The kinds. The zero value is a spare row.
const (
	WrongLabel SwapKind = "wrong-label" // The same row, under another class.
	// Remove keeps the row's slot in every batch, with no weight in the loss. A spare row fills it,
	// which only batch norm can tell.
	Remove SwapKind = "remove"
	// Worst swaps the rows that a pilot run fits worst for those that it would find most surprising.
	Worst SwapKind = "worst"
)

// SwapTime forces the removed rows to one end of the first epoch, in every run.
type SwapTime string

// The times.
const (
	Early SwapTime = "early"
	Late  SwapTime = "late"
)

// Swapping says how neighbours differ from the training set. The zero value swaps random rows for spare ones.
type Swapping struct {
	Kind SwapKind `json:"swap,omitzero"`
	// Rows, if given, are the neighbours' swaps. An Added of −1 takes any spare row.
	// The split is changed as little as possible to give them their roles.
	Rows []data.Swap `json:"swap_rows,omitzero"`
	At   SwapTime    `json:"swap_at,omitzero"`
}

// Check reports what cannot be right, whatever the data.
func (s Swapping) Check() error {
	err := cmp.Or(oneOf("swap", cmp.Or(s.Kind, "spare"), "spare", WrongLabel, Remove, Worst), oneOf("swap-at", cmp.Or(s.At, Early), Early, Late))
	switch {
	case s.Kind == "spare":
		return fault.Input("the kind of swap for spare rows is the empty one")
	case s.Kind == Worst && s.Rows != nil:
		return fault.Input("--swap worst finds its own rows, and takes no --swap-rows")
	case s.Kind != "" && slices.ContainsFunc(s.Rows, func(swap data.Swap) bool { return swap.Added >= 0 }):
		return fault.Input("--swap %s adds no other row: list the rows in --swap-rows without a colon", s.Kind)
	}
	if len(s.Rows) > maxGivenSwaps {
		return fault.Input("--swap-rows lists %d swaps, and may list %d", len(s.Rows), maxGivenSwaps)
	}
	return err
}

const maxGivenSwaps = 10_000

// Swap is one neighbour's difference from the training set.
type Swap struct {
	data.Swap
	// AddedLabel is the class given to the added row, if that is not its own.
	AddedLabel string

	label int32
	row   int32 // The added row on the device. A relabelled copy is numbered after the file's rows.
}

// Swaps returns each neighbour's swap.
func (e *Executor) Swaps() []Swap { return slices.Clone(e.trainer.swaps) }

// planSwaps chooses every kind of swap but the worst.
func (t *trainer) planSwaps(set *data.Set, job Job) error {
	s, limit := job.Swapping, t.split.Swaps()
	if s.Kind != "" {
		limit = len(t.split.Train)
	}
	if s.Kind == Worst {
		limit = min(limit, len(t.split.Spare), worstCandidates)
	}
	switch {
	case job.Neighbors < 0 || job.Neighbors > limit && s.Rows == nil:
		return fault.Input("--neighbors is %d, but this data allows only %d different swaps", job.Neighbors, limit)
	case s.Kind == WrongLabel && set.IsRegression():
		return fault.Input("--swap wrong-label takes classes, and column %q holds quantities", set.Targets[0])
	case s.At != "" && (t.recipe.Sampling != Shuffle || t.recipe.BatchSize == len(t.split.Train)):
		return fault.Input("--swap-at needs --sampling shuffle and a --batch-size below the training set's")
	}
	for k := range job.Neighbors {
		swap := Swap{Swap: t.split.Swap(k)}
		if s.Rows != nil {
			if swap.Removed = s.Rows[k].Removed; s.Rows[k].Added >= 0 {
				swap.Added = s.Rows[k].Added
			}
		}
		if swap.row = swap.Added; s.Kind == WrongLabel {
			classes := int32(set.Outputs())
			other := 1 + random.Stream(t.recipe.DataSeed, random.WrongLabel, k).Int32N(classes-1)
			swap = t.relabelled(k, swap.Removed, swap.Removed, (t.labels[swap.Removed]+other)%classes)
		}
		t.swaps = append(t.swaps, swap)
	}
	return nil
}

func (t *trainer) relabelled(k int, removed, added, label int32) Swap {
	return Swap{data.Swap{Removed: removed, Added: added}, t.inputs.Classes[label], label, int32(len(t.labels) + k)}
}

// forcedPositions returns the places in the training set of the rows that the swaps remove.
func (t *trainer) forcedPositions() map[int32]bool {
	removed, positions := map[int32]bool{}, map[int32]bool{}
	for _, swap := range t.swaps {
		removed[swap.Removed] = true
	}
	for position, row := range t.split.Train {
		if removed[row] {
			positions[int32(position)] = true
		}
	}
	return positions
}

// swappedLosses scores a neighbour's two examples under the base run's weights and its own.
func (t *trainer) swappedLosses(ctx context.Context, run Run, base, own []tensor.Tensor) (SwappedLosses, error) {
	rows := []int32{t.swap(run).Removed, t.swap(run).row}
	theirs, err := t.score(ctx, base, t.train, rows)
	ours := theirs
	if err == nil && &base[0] != &own[0] {
		ours, err = t.score(ctx, own, t.train, rows)
	}
	return SwappedLosses{theirs.Losses[0], theirs.Losses[1], ours.Losses[0], ours.Losses[1]}, err
}
