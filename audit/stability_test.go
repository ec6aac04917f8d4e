package audit

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/testkit"
	"github.com/ballast/ballast/models"
	"github.com/ballast/ballast/train"
)

func ridgeRecipe(optimizer train.Optimizer) train.Recipe {
	r := train.DefaultRecipe()
	r.Model, r.Loss, r.DType, r.Normalize = models.Linear(), train.MSE, train.Float64, train.NormalizeNone
	r.Optimizer, r.LearningRate, r.WeightDecay = optimizer, 0.1, 0.3
	r.TrainSize, r.BatchSize, r.Steps = 30, 30, 500
	return r
}

func TestRidgeRegressionMatchesItsClosedForm(t *testing.T) {
	set, plan := testkit.Regression(t, 60), StabilityPlan{Neighbors: 6, Seeds: 2, Controls: 2}
	split, err := set.Split(data.Sizes{Train: 30, Spare: true})
	testkit.Check(t, err)
	rows := set.Train
	base := testkit.SolveRidge(t, rows, split.Train, 0.3)
	meanOver := func(list []int32, value func(int32) float64) (mean float64) {
		for _, row := range list {
			mean += value(row) / float64(len(list))
		}
		return mean
	}
	baseLoss := func(row int32) float64 { return base.Loss(rows, row) }

	testkit.OnEachBackend(t, func(t *testing.T, backend string) {
		for _, optimizer := range []train.Optimizer{train.SGD, train.Momentum, train.Armijo} {
			result, err := Stability(t.Context(), set, ridgeRecipe(optimizer), plan, train.Options{Backend: backend})
			testkit.Check(t, err)
			near := func(what string, got, want float64) {
				testkit.Near(t, fmt.Sprint(optimizer, ": ", what), got, want, 1e-6)
			}

			var uniform, onAverage, distance float64
			for _, n := range result.Neighbors {
				swapped := slices.Clone(split.Train)
				swapped[slices.Index(swapped, n.Removed)] = n.Added
				neighbor := testkit.SolveRidge(t, rows, swapped, 0.3)
				change := func(row int32) float64 { return neighbor.Loss(rows, row) - baseLoss(row) }
				near("distance", n.Distance, floats.Distance(base, neighbor, 2))
				near("normalized", n.NormalizedDistance, n.Distance/math.Hypot(floats.Norm(base, 2), floats.Norm(neighbor, 2)))
				near("loss change", n.LossChange, meanOver(split.Test, func(row int32) float64 { return math.Abs(change(row)) }))
				for _, row := range append(slices.Clone(split.Test), n.Removed, n.Added) {
					uniform = max(uniform, math.Abs(change(row)))
				}
				onAverage += (change(n.Removed) - change(n.Added)) / 2 / 12
				distance += floats.Distance(base, neighbor, 2) / 12
			}
			near("uniform", result.Stability.Uniform.Mean, uniform)
			near("on average", result.Stability.OnAverage.Mean, onAverage)
			near("mean distance", result.Stability.Distance.Mean, distance)
			near("gap", result.Gap.Loss.Mean, meanOver(split.Test, baseLoss)-meanOver(split.Train, baseLoss))
			near("nudge, which a convex problem forgets", result.Controls.Nudge.Distance.Mean, 0)
			if result.Test.Accuracy != nil || result.Gap.Error != nil || result.Stability.Disagreement != nil {
				t.Error("a regression has figures for classes")
			}
		}
	})
}

func TestResultsDoNotDependOnWorkers(t *testing.T) {
	set := testkit.Load(t, data.Source{Data: "mnist-small"})
	testkit.OnEachBackend(t, func(t *testing.T, backend string) {
		for _, batchSize := range []int{128, 512} {
			recipe := train.DefaultRecipe()
			recipe.Optimizer, recipe.TrainSize, recipe.TestSize, recipe.BatchSize, recipe.Epochs = train.Armijo, 1100, 600, batchSize, 2
			var first []byte
			for _, workers := range []int{1, 2, 5} {
				result, err := Stability(t.Context(), set, recipe, StabilityPlan{Neighbors: 3, Seeds: 2, Controls: 1}, train.Options{Backend: backend, Workers: workers})
				testkit.Check(t, err)
				text, err := json.Marshal(result)
				testkit.Check(t, err)
				if first == nil {
					first = text
				}
				if string(text) != string(first) {
					t.Errorf("batch %d: %d workers give another result than one", batchSize, workers)
				}
				testkit.Near(t, "identical control", result.Controls.Identical.Distance.Mean, 0, 0)
				testkit.Near(t, "error gap", result.Gap.Error.Mean, result.Train.Accuracy.Mean-result.Test.Accuracy.Mean, 1e-12)
			}
		}
	})
}

func TestDivergedNeighborsAreListedAndLeftOut(t *testing.T) {
	set := testkit.Regression(t, 60)
	split, err := set.Split(data.Sizes{Train: 30, Spare: true})
	testkit.Check(t, err)
	set.Train.Values[3*split.Swap(2).Added] = 50 // Too much curvature for the step.

	result, err := Stability(t.Context(), set, ridgeRecipe(train.SGD), StabilityPlan{Neighbors: 5, Seeds: 2, Controls: 0}, train.Options{})
	testkit.Check(t, err)
	if len(result.Diverged) != 2 || result.Diverged[0].Draw != 2 || result.Diverged[0].Step == 0 {
		t.Fatalf("diverged: %+v", result.Diverged)
	}
	if d := result.Stability.Distance; d.N != 8 || len(result.Neighbors) != 8 || !(d.Mean < 1) || result.Stability.Uniform == nil {
		t.Errorf("distance %+v from %d neighbours", d, len(result.Neighbors))
	}
	if !strings.Contains(strings.Join(result.Warnings, "\n"), "2 of 12 runs diverged") {
		t.Errorf("warnings: %q", result.Warnings)
	}
}

func TestAnAuditWhoseBasesAllDivergeFails(t *testing.T) {
	recipe := ridgeRecipe(train.SGD)
	recipe.LearningRate = 5
	options := train.Options{Folder: t.TempDir(), Workers: 3}
	for range 2 { // The second time, from the folder.
		_, err := Stability(t.Context(), testkit.Regression(t, 60), recipe, StabilityPlan{Neighbors: 4, Seeds: 2, Controls: 1}, options)
		if _, ok := errors.AsType[*train.Divergence](err); !ok {
			t.Errorf("got %v", err)
		}
	}
}

func TestAResNetRepeatsUnderAugmentationAndDropout(t *testing.T) {
	set, recipe := testkit.Load(t, data.Source{Data: "mnist-small"}), train.DefaultRecipe()
	recipe.Model, recipe.Crop, recipe.Augment, recipe.Dropout = models.ResNet(20), 12, train.Augment{Crop: true, Flip: true}, 0.2
	recipe.Optimizer, recipe.LabelNoise, recipe.TrainSize, recipe.TestSize, recipe.BatchSize, recipe.Epochs = train.Armijo, 0.5, 32, 40, 16, 2
	testkit.OnEachBackend(t, func(t *testing.T, backend string) {
		result, err := Stability(t.Context(), set, recipe, StabilityPlan{Neighbors: 2, Seeds: 1, Controls: 1}, train.Options{Backend: backend})
		testkit.Check(t, err)
		if identical := result.Controls.Identical; identical.Distance.Mean != 0 || identical.LossChange.Mean != 0 || result.Stability.Distance.Mean == 0 {
			t.Errorf("identical %+v, neighbours %+v", identical.Distance, result.Stability.Distance)
		}
		testkit.Near(t, "the gap, under label noise", result.Gap.Loss.Mean, result.NoisyTest.Loss.Mean-result.Train.Loss.Mean, 1e-9)
	})
}
