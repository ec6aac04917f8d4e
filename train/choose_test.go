package train

import (
	"errors"
	"math"
	"testing"

	"github.com/ballast/ballast/internal/testkit"
)

func TestCandidatesFollowOneOverRootT(t *testing.T) {
	recipe, counts := Recipe{Steps: 4, ChooseIterate: 1e-8}, make([]float64, 4)
	for seed := range uint64(2000) {
		for _, step := range recipe.candidateSteps(seed) {
			counts[step]++
		}
	}
	for step, count := range counts { // ⌈ln 1e8⌉ = 19
		testkit.Near(t, "a step's share", count/19/2000, 1/math.Sqrt(float64(step+1))/(1.5+1/math.Sqrt2+1/math.Sqrt(3)), 0.008)
	}
}

func TestTheChosenIterateIsTheCandidateOfSmallestGradient(t *testing.T) {
	testkit.OnEachBackend(t, func(t *testing.T, backend string) {
		set, recipe := blobs(t), exactRecipe(SGD)
		recipe.BatchSize, recipe.Steps, recipe.LearningRate = 2, 40, 0.5
		plain := baseStepwise(t, set, recipe, backend)
		recipe.ChooseIterate = 0.01
		options := Options{Backend: backend, Folder: t.TempDir()}
		result, err := Train(t.Context(), set, recipe, options)
		testkit.Check(t, err)
		least, want := math.Inf(1), ""
		for _, candidate := range result.Choice.Candidates {
			lens := &Lens{trainer: plain.trainer, variables: plain.to(candidate.Step).variables}
			g, err := lens.Gradient(t.Context(), lens.Rows())
			testkit.Check(t, err)
			if testkit.Near(t, "a candidate's ‖∇f‖²", *candidate.GradientNormSquared, g.SquaredNorm, 1e-12); g.SquaredNorm < least {
				least, want = g.SquaredNorm, hashWeights(lens.variables)
			}
		}
		if len(result.Choice.Candidates) != 5 || result.WeightsSHA256 != want {
			t.Errorf("got %+v", result.Choice)
		}
		recipe.Steps++
		if _, err := Train(t.Context(), set, recipe, options); !errors.Is(err, ErrInput) {
			t.Errorf("a longer run in the same folder: got %v", err)
		}
	})
}

func TestTheChoiceSurvivesForksAndCheckpoints(t *testing.T) {
	recipe := quickRecipe()
	recipe.ChooseIterate, recipe.ChooseSample = 0.05, 100
	e := newTestExecutor(t, smallMNIST(t), recipe, Job{Coupled: true, Neighbors: 3}, Options{Backend: "go"})
	records, err := e.Execute(t.Context(), []Run{{Change: Base}, {Change: Neighbor}, {Change: Neighbor, Draw: 1}, {Change: Neighbor, Draw: 2}})
	testkit.Check(t, err)
	for _, record := range records {
		alone := newStepwise(t, e, record.Run).to(e.trainer.recipe.Steps - 1)
		alone.state = e.trainer.stepper.layout.like(alone.step, alone.tensors())
		if alone.to(e.trainer.recipe.Steps); hashWeights(alone.variables) != record.WeightsSHA256 || alone.choice().Step != record.Choice.Step {
			t.Errorf("run %s differs from one trained alone", record.Run)
		}
	}
}
