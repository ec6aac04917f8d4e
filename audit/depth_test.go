package audit

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/testkit"
	"github.com/ballast/ballast/train"
)

func stabilityOf(t *testing.T, set *data.Set, recipe train.Recipe, plan StabilityPlan) *StabilityResult {
	t.Helper()
	result, err := Stability(t.Context(), set, recipe, plan, train.Options{})
	testkit.Check(t, err)
	return result
}

func TestRemovingARowMatchesRidgeWithoutIt(t *testing.T) {
	set, plan := testkit.Regression(t, 60), StabilityPlan{Neighbors: 4, Seeds: 1, Swapping: train.Swapping{Kind: train.Remove}}
	split, err := set.Split(data.Sizes{Train: 30, Spare: true})
	testkit.Check(t, err)
	base := testkit.SolveRidge(t, set.Train, split.Train, 0.3)
	testkit.OnEachBackend(t, func(t *testing.T, backend string) {
		result, err := Stability(t.Context(), set, ridgeRecipe(train.SGD), plan, train.Options{Backend: backend})
		testkit.Check(t, err)
		var onAverage float64
		for _, n := range result.Neighbors {
			// The sum is still divided by 30, which is a stronger penalty on the mean of 29.
			without := testkit.SolveRidge(t, set.Train, slices.DeleteFunc(slices.Clone(split.Train), func(row int32) bool { return row == n.Removed }), 0.3*30/29)
			testkit.Near(t, "distance", n.Distance, floats.Distance(base, without, 2), 1e-9)
			onAverage += (without.Loss(set.Train, n.Removed) - base.Loss(set.Train, n.Removed)) / 4
		}
		testkit.Near(t, "on average", result.Stability.OnAverage.Mean, onAverage, 1e-9)
	})
}

func TestTheSlopeIsThatOfTheClosedForms(t *testing.T) {
	set, recipe, sizes := testkit.Regression(t, 500), ridgeRecipe(train.SGD), []int{160, 40, 320}
	recipe.TrainSize, recipe.BatchSize, recipe.Steps = 0, 1000, 200
	result := stabilityOf(t, set, recipe, StabilityPlan{Neighbors: 12, Seeds: 1, Sizes: sizes})
	var logSizes, logDistances []float64
	for _, size := range sizes {
		split, err := set.Split(data.Sizes{Train: size, Spare: true})
		testkit.Check(t, err)
		var mean float64
		for _, n := range result.Neighbors { // The largest size's swaps.
			swapped := slices.Clone(split.Train)
			swapped[slices.Index(swapped, n.Removed)] = n.Added
			mean += floats.Distance(testkit.SolveRidge(t, set.Train, split.Train, 0.3), testkit.SolveRidge(t, set.Train, swapped, 0.3), 2) / 12
		}
		logSizes, logDistances = append(logSizes, math.Log(float64(size))), append(logDistances, math.Log(mean))
	}
	_, want := stat.LinearRegression(logSizes, logDistances, nil, false)
	testkit.Near(t, "slope", result.Scaling.Slope.Mean, want, 1e-6)
	if result.Recipe.TrainSize != 320 || result.Scaling.Sizes[0].Size != 40 {
		t.Errorf("the result is of size %d, and its sizes start at %d", result.Recipe.TrainSize, result.Scaling.Sizes[0].Size)
	}
}

func TestTheSlopesIntervalCovers(t *testing.T) {
	const trials, truth = 400, -0.7
	stream, plan := rand.New(rand.NewPCG(7, 8)), StabilityPlan{Neighbors: 32, Seeds: 1}
	var covered float64
	for range trials {
		var results []*StabilityResult
		shared := rand.New(rand.NewPCG(stream.Uint64(), 0)).Perm(32) // A neighbour's effect is partly the same at every size.
		for _, size := range []int{100, 200, 800} {
			r := &StabilityResult{Plan: plan}
			r.Recipe.TrainSize = size
			for k := range 32 {
				r.Neighbors = append(r.Neighbors, NeighborRun{Neighbor: k, Distance: math.Pow(float64(size), truth) * float64(1+shared[k]) * math.Exp(0.5*stream.NormFloat64())})
			}
			results = append(results, r)
		}
		if e := slope(plan, results); *e.Low <= truth && truth <= *e.High {
			covered += 1.0 / trials
		}
	}
	testkit.Near(t, "coverage", covered, 0.95, 0.035)
}

func TestFiguresAlongTrainingAreThoseOfAShorterAudit(t *testing.T) {
	set, recipe, plan := twoClouds(t, 100), softmaxRecipe(), StabilityPlan{Neighbors: 6, Seeds: 2}
	recipe.TrainSize, recipe.TestSize, recipe.BatchSize, recipe.Steps, recipe.LabelNoise = 30, 30, 2, 20, 0.3
	at := stabilityOf(t, set, recipe, plan).AlongTraining[4]
	recipe.Steps = 8
	want := stabilityOf(t, set, recipe, plan)
	testkit.Near(t, "step", float64(at.Step), 8, 0)
	testkit.Near(t, "gap", at.Gap.Loss.Mean, want.Gap.Loss.Mean, 1e-12)
	testkit.Near(t, "error gap", at.Gap.Error.Mean, want.Gap.Error.Mean, 1e-12)
	testkit.Near(t, "on average", at.OnAverage.Mean, want.Stability.OnAverage.Mean, 1e-12)
}

func TestDatasetsPoolEveryEstimate(t *testing.T) {
	set, recipe, plan := twoClouds(t, 1000), softmaxRecipe(), StabilityPlan{Neighbors: 3, Seeds: 2, Controls: 1, Sizes: []int{20, 40}}
	recipe.TrainSize, recipe.BatchSize, recipe.Steps = 0, 10, 10
	var distances []float64
	for draw := range uint64(3) {
		r := recipe
		r.DataSeed, r.Seed = draw, draw*seedsPerDataset
		distances = append(distances, stabilityOf(t, set, r, plan).Stability.Distance.Mean)
	}
	plan.Datasets = 3
	result := stabilityOf(t, set, recipe, plan)
	mean, deviation := stat.MeanStdDev(distances, nil)
	testkit.Near(t, "distance", result.Stability.Distance.Mean, mean, 1e-12)
	testkit.Near(t, "its upper limit", *result.Stability.Distance.High, mean+4.302653*deviation/math.Sqrt(3), 1e-6)
	testkit.Near(t, "the first draw's", result.Datasets[0].Distance.Mean, distances[0], 0)
	result.Datasets, result.Bounds = nil, nil
	if text := asJSON(t, result); strings.Count(text, `"over":`) != strings.Count(text, `"over":"datasets`) || len(result.Neighbors) != 18 {
		t.Errorf("some figure is of one draw only: %s", text)
	}
}

func TestTheSearchTightensUniformStability(t *testing.T) {
	set, recipe, plan := smallMNIST(t), memorizingRecipe(), StabilityPlan{Neighbors: 4, Seeds: 4}
	recipe.Epochs = 10
	random := stabilityOf(t, set, recipe, plan).Stability.Uniform
	plan.Kind = train.Worst
	if worst := stabilityOf(t, set, recipe, plan); *worst.Stability.Uniform.Low < *random.High || worst.Stability.Distance.Over != "seeds" {
		t.Errorf("the search found %+v, and random swaps %+v", worst.Stability.Uniform, random)
	}
}
