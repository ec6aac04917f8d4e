package train

import (
	"errors"
	"maps"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/internal/testkit"
)

// leastSquares is the linear model under MSE, for examples (x, 1, y).
func leastSquares(examples [][]float64) Objective {
	size := len(examples[0]) - 1
	return Objective{Start: make([]float64, size), Examples: examples, Loss: func(weights, batch *graph.Node) *graph.Node {
		x, y := graph.SliceAxis(batch, 1, graph.AxisRange(0, size)), graph.SliceAxis(batch, 1, graph.AxisElem(size))
		return graph.Square(graph.Sub(graph.ReduceSum(graph.Mul(x, graph.InsertAxes(weights, 0)), 1), graph.Reshape(y, -1)))
	}}
}

func newTestSolver(t *testing.T, objective Objective, recipe Recipe, options Options) *Solver {
	t.Helper()
	s, err := NewSolver(t.Context(), objective, recipe, Job{}, options)
	testkit.Check(t, err)
	t.Cleanup(func() { testkit.Check(t, s.Close()) })
	return s
}

func TestAnObjectiveTakesTheStepsOfTheSameNetwork(t *testing.T) {
	set := testkit.Regression(t, 40)
	set.Test = set.Train
	var examples [][]float64
	for row, target := range set.Train.Targets {
		examples = append(examples, append(slices.Clone(set.Train.Values[3*row:][:3]), 1, target))
	}
	testkit.OnEachBackend(t, func(t *testing.T, backend string) {
		for i, optimizer := range slices.Sorted(maps.Keys(optimizers)) {
			recipe := exactRecipe(optimizer)
			recipe.Loss, recipe.Steps, recipe.WeightDecay, recipe.BatchSize = MSE, 12, 0.1, []int{8, fullBatch}[i%2]
			outcomes, err := newTestSolver(t, leastSquares(examples), recipe, Options{Backend: backend}).Solve(t.Context(), []Trial{{}})
			testkit.Check(t, err)
			for j, want := range baseStepwise(t, set, recipe, backend).to(recipe.Steps).weights() {
				testkit.Near(t, string(optimizer), outcomes[0].Weights[j], want, 1e-10)
			}
		}
	})
}

// On (w − 1)² at rate 1/4, each step halves the distance to 1.
func TestChainedTrialsContinueEachOther(t *testing.T) {
	recipe := exactRecipe(SGD)
	recipe.LearningRate, recipe.Steps = 0.25, 2
	solver := newTestSolver(t, leastSquares([][]float64{{1, 1}}), recipe, Options{})
	outcomes, err := solver.Chain(t.Context(), make([]Trial, 3))
	testkit.Check(t, err)
	testkit.Near(t, "the end", outcomes[2].Weights[0], 1-1.0/64, 0)
	testkit.Near(t, "the least ‖∇f‖²", outcomes[2].LeastGradient, 1.0/256, 0)
	outcomes, err = solver.Solve(t.Context(), []Trial{{}, {Start: []float64{5}}})
	testkit.Check(t, err)
	if outcomes[0].Weights[0] != 0.75 || outcomes[1].Weights[0] != 2 {
		t.Errorf("got %+v", outcomes)
	}
}

func TestTrialsRepeatOnAnyWorkersAndKeepToTheirRows(t *testing.T) {
	recipe := exactRecipe(SGD)
	recipe.TrainSize, recipe.Steps, recipe.LearningRate, recipe.Noise = 1, 3, 0.5, Noise{SubWeibull, 1}
	objective, trials := leastSquares([][]float64{{1, 10}, {1, 20}, {1, 30}}), make([]Trial, 200)
	for i := range trials {
		trials[i] = Trial{Seed: uint64(i), Rows: []int32{int32(i % 3)}}
	}
	want, err := newTestSolver(t, objective, recipe, Options{Workers: 1}).Solve(t.Context(), trials)
	testkit.Check(t, err)
	got, err := newTestSolver(t, objective, recipe, Options{Workers: 3}).Solve(t.Context(), trials)
	if testkit.Check(t, err); !reflect.DeepEqual(got, want) {
		t.Error("the workers change the outcomes")
	}
	var noise float64
	for i, outcome := range got {
		noise += math.Abs(outcome.Weights[0]-float64(10+10*(i%3))) / 0.5 / 200
	}
	testkit.Near(t, "the noise's mean length", noise, recipe.NoiseScale, 0.2*recipe.NoiseScale)
}

func TestBadObjectivesAreRefusedAndOverflowIsADivergence(t *testing.T) {
	good, recipe := leastSquares([][]float64{{1, 1}, {2, 1}}), exactRecipe(SGD)
	solve := func(o Objective, trial Trial) ([]Outcome, error) {
		solver, err := NewSolver(t.Context(), o, recipe, Job{}, Options{})
		if err != nil {
			return nil, err
		}
		outcomes, err := solver.Solve(t.Context(), []Trial{trial})
		return outcomes, errors.Join(err, solver.Close())
	}
	for name, spoil := range map[string]func(*Objective, *Trial){
		"no loss":     func(o *Objective, _ *Trial) { o.Loss = nil },
		"ragged":      func(o *Objective, _ *Trial) { o.Examples = [][]float64{{1, 1}, {2}} },
		"NaN example": func(o *Objective, _ *Trial) { o.Examples = [][]float64{{1, math.NaN()}} },
		"one loss":    func(o *Objective, _ *Trial) { o.Loss = func(w, _ *graph.Node) *graph.Node { return w } },
		"long start":  func(_ *Objective, trial *Trial) { trial.Start = []float64{1, 2} },
		"no such row": func(_ *Objective, trial *Trial) { trial.Rows = []int32{0, 2} },
	} {
		objective, trial := good, Trial{}
		spoil(&objective, &trial)
		if _, err := solve(objective, trial); !errors.Is(err, ErrInput) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	recipe.LearningRate, recipe.Steps = 1e6, 100
	if outcomes, err := solve(good, Trial{}); err != nil || outcomes[0].Diverged == nil || outcomes[0].Weights != nil {
		t.Errorf("got %+v, %v", outcomes, err)
	}
}
