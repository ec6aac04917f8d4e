package train

import (
	"bytes"
	"math"
	"slices"

	"github.com/ballast/ballast/internal/random"
	"github.com/ballast/ballast/internal/tensor"
)

// trialStep returns the inputs of a step that tests whether another way to compute it changes a bit.
// Its weights are small and never zero, and its rate is so large that the new weights show the gradient's last bits.
func (t *trainer) trialStep(number int) []tensor.Tensor {
	stream := random.Stream(0, random.Nudge, number)
	variables := make([]tensor.Tensor, len(t.network.variables))
	for i, v := range t.network.variables {
		values, width := make([]float64, v.shape.Size()), 1.0
		if v.shape.Rank() > 1 {
			width = 1 / math.Sqrt(float64(v.shape.Size()/v.shape.Dim(0)))
		}
		for j := range values {
			if values[j] = stream.Float64(); i < t.network.trained { // A running variance must be positive.
				values[j] = (2*values[j] - 1) * width
			}
		}
		variables[i] = tensor.FromFloats(v.shape, values...)
	}
	recipe := t.recipe
	recipe.LearningRate, recipe.Schedule, recipe.Warmup, recipe.ChooseIterate = 1<<20, Schedule{Kind: Constant}, 0, 0
	probe := t.withRecipe(recipe)
	return probe.stepInputs(probe.startAt(variables), probe.chanceOf(Run{Seed: uint64(number), Change: Base}), 1)
}

// sameStep reports whether two ways to take a step give the same bits, and a loss that is finite.
func sameStep(one, other func() ([]tensor.Tensor, error)) bool {
	a, errA := one()
	b, errB := other()
	return errA == nil && errB == nil && isFinite(lossWatch(a[len(a)-watchSize:]).value(watchLast)) &&
		slices.EqualFunc(a, b, func(a, b tensor.Tensor) bool { return bytes.Equal(a.Bytes, b.Bytes) })
}
