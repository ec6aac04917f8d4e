package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/random"
	"github.com/ballast/ballast/internal/tensor"
)

// worstCandidates is how many training rows, and how many spare ones, the search looks at.
const worstCandidates = 5000

// worstSwaps trains the first seed's base run as a pilot. Neighbour k removes the training row of
// the k-th highest loss, and adds the spare row of the k-th highest loss under its least likely
// class. Uniform stability is a supremum over all swaps, so any choice gives a lower bound.
func worstSwaps(ctx context.Context, set *data.Set, recipe Recipe, count int, options Options) (swaps []Swap, err error) {
	search := &Observer{At: func(r Recipe) ([]int, error) { return []int{r.Steps}, nil }, Measure: func(ctx context.Context, l *Lens) (_ []float64, err error) {
		swaps, err = l.trainer.rankSwaps(ctx, set, l.variables, count)
		return nil, err
	}}
	pilot, err := NewExecutor(ctx, set, recipe, Job{Coupled: true, Observer: search}, Options{Backend: options.Backend, Workers: options.Workers, Stack: options.Stack, in: options.in})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, pilot.Close()) }()
	records, err := pilot.Execute(ctx, []Run{{Seed: recipe.Seed, Change: Base}})
	if err == nil && records[0].Diverged != nil {
		return nil, fmt.Errorf("in the pilot run of --swap worst, %w", records[0].Diverged)
	}
	return swaps, err
}

func (t *trainer) rankSwaps(ctx context.Context, set *data.Set, variables []tensor.Tensor, count int) (swaps []Swap, err error) {
	trainRows, spareRows := firstRows(t.split.Train, worstCandidates), firstRows(t.split.Spare, worstCandidates)
	onTrain, err := t.score(ctx, variables, t.train, trainRows)
	if err != nil {
		return nil, err
	}
	spare, err := t.upload(set.Train, spareRows, "data")
	if err != nil {
		return nil, err
	}
	surprise, labels := make([]float64, len(spareRows)), make([]int32, len(spareRows))
	err = t.forward(ctx, variables, spare, spareRows, func(at int, losses []float64, _ []int32, outputs tensor.Tensor) {
		if copy(surprise[at:], losses); set.IsRegression() {
			return
		}
		for i, logits := range slices.Collect(slices.Chunk(outputs.Floats(), set.Outputs()))[:len(losses)] {
			surprise[at+i], labels[at+i] = floats.Max(logits)-floats.Min(logits), int32(floats.MinIdx(logits))
		}
	})
	removing, adding := highestFirst(onTrain.Losses), highestFirst(surprise)
	for k := range count {
		removed, added := trainRows[removing[k]], spareRows[adding[k]]
		if swaps = append(swaps, Swap{Swap: data.Swap{Removed: removed, Added: added}, row: added}); !set.IsRegression() {
			swaps[k] = t.relabelled(k, removed, added, labels[adding[k]])
		}
	}
	return swaps, err
}

func highestFirst(values []float64) []int32 {
	order := random.Sequence(len(values))
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(values[b], values[a]) })
	return order
}
