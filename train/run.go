package train

import (
	"fmt"
	"math"

	"github.com/ballast/ballast/internal/random"
	"github.com/ballast/ballast/internal/tensor"
)

// Change is the one way in which a run differs from the base run of its seed.
type Change string

// The changes.
const (
	Base      Change = "base"      // None: this is the base run.
	Identical Change = "identical" // None, but it is trained again from scratch.
	Neighbor  Change = "neighbor"  // One training row is swapped for a spare one.
	Nudge     Change = "nudge"     // The initial weights are moved by NudgeSize of their norm.
	Reorder   Change = "reorder"   // The batch order is another.
	Reseed    Change = "reseed"    // Every random choice is another.
)

// NudgeSize is a nudge's length over that of the initial weights; or its length, if they are all zero.
const NudgeSize = 1e-5

// Run identifies one training of a recipe.
type Run struct {
	Seed   uint64 `json:"seed"`
	Change Change `json:"change"`
	// Draw numbers the runs of one seed and change from 0. A Neighbor's is its place in Executor.Swaps.
	Draw int `json:"draw"`
}

// String returns the run's name in a run folder.
func (r Run) String() string {
	if r.Change == Base {
		return fmt.Sprintf("seed-%d", r.Seed)
	}
	return fmt.Sprintf("seed-%d-%s-%d", r.Seed, r.Change, r.Draw)
}

func (t *trainer) swap(r Run) Swap { return t.swaps[r.Draw] }

func (t *trainer) order(seed uint64) batchOrder {
	o := batchOrder{rows: t.split.Train, batchSize: t.recipe.BatchSize, sampling: t.recipe.Sampling, seed: seed, forced: t.forced, forcedLate: t.forcedLate}
	if t.recipe.TrainSize < len(o.rows) {
		o.rows = t.subset(seed)
		for i, position := range o.rows {
			o.rows[i] = t.split.Train[position]
		}
	}
	return o
}

func (t *trainer) subset(seed uint64) []int32 {
	return random.Permutation(random.Stream(seed, random.Subset, 0), len(t.split.Train))[:t.recipe.TrainSize]
}

// chanceOf returns the batches and the other random choices that the run sees.
func (t *trainer) chanceOf(r Run) chance {
	c := chance{t.order(r.ownSeed()), r.ownSeed()}
	switch r.Change {
	case Neighbor:
		c.order = c.order.swapped(t.swap(r))
	case Reorder:
		c.order.seed = r.otherSeed(random.Reorder)
	}
	return c
}

// start returns the run's state before its first step.
func (t *trainer) start(r Run) (_ state, err error) {
	variables := t.given
	if variables == nil {
		if variables, err = t.network.initialVariables(r.ownSeed()); err != nil {
			return state{}, err
		}
	}
	if r.Change == Nudge {
		parts := cut(variables, t.network.trained)
		variables = append(r.nudged(parts[0]), parts[1]...)
	}
	return t.startAt(variables), nil
}

func (r Run) ownSeed() uint64 {
	if r.Change == Reseed {
		return r.otherSeed(random.Reseed)
	}
	return r.Seed
}

func (r Run) otherSeed(purpose random.Purpose) uint64 {
	return random.Stream(r.Seed, purpose, r.Draw).Uint64()
}

// nudged moves the weights in a direction drawn uniformly.
func (r Run) nudged(weights []tensor.Tensor) []tensor.Tensor {
	stream := random.Stream(r.Seed, random.Nudge, r.Draw)
	noise := make([][]float64, len(weights))
	var weightSquares, noiseSquares float64
	for i, w := range weights {
		noise[i] = make([]float64, w.Shape.Size())
		for j := range noise[i] {
			noise[i][j] = stream.NormFloat64()
		}
		weightSquares += w.SquaredNorm()
		noiseSquares += tensor.Of(noise[i]).SquaredNorm()
	}
	if weightSquares == 0 {
		weightSquares = 1
	}
	scale := NudgeSize * math.Sqrt(weightSquares/noiseSquares)
	moved := make([]tensor.Tensor, len(weights))
	for i, w := range weights {
		values := w.Floats()
		for j := range values {
			values[j] += scale * noise[i][j]
		}
		moved[i] = tensor.FromFloats(w.Shape, values...)
	}
	return moved
}
