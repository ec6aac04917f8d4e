package audit

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/train"
)

// Constant is a number that a bound is made from.
type Constant struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
	// Exact constants hold for all weights, on the rows of the audit. The others were measured, and may be too small.
	Exact bool `json:"exact"`
}

// theory is what the theorems need to know of an audit.
type theory struct {
	runs   *stabilityRuns
	recipe train.Recipe
	n      float64

	// lipschitz bounds the norm of one example's gradient, and smoothness the curvature of its objective.
	// pl is μ in ½‖∇f‖² ≥ μ(f − f*). Each is 0 if it is not known.
	lipschitz, smoothness, pl Constant
	// gradientsDiffer bounds the difference between two examples' gradients at a minimiser.
	gradientsDiffer float64
	finalGradient   float64 // The longest full gradient that a base run ends with.

	rateSum, largestRate, leastRate, largestRateTimesStep float64
	guessingLoss                                          float64
}

// unknownFunction names what keeps an example's loss from being a fixed function that the constants describe, or is "".
func unknownFunction(r train.Recipe) string {
	return cmp.Or(because(r.Dropout > 0 || r.Augment != train.Augment{}, "the constants do not cover dropout or augmentation"),
		because(r.Loss.IsCustom(), "a custom loss is not known to be smooth or convex"))
}

// unlikeSGD names how the recipe departs from plain SGD on smooth losses, or is "".
func unlikeSGD(r train.Recipe) string {
	hasMomentum := (r.Optimizer == train.Momentum || r.Optimizer == train.Nesterov) && (r.Momentum == nil || *r.Momentum > 0)
	return cmp.Or(
		because(hasMomentum, "momentum is not plain SGD"),
		because(r.Optimizer == train.Adam || r.Optimizer.IsCustom(), string(r.Optimizer)+" is not plain SGD"),
		because(!slices.Contains([]train.Optimizer{train.SGD, train.Momentum, train.Nesterov}, r.Optimizer), "a line search's step depends on the data"),
		because(r.Noise != train.Noise{} || r.Perturb > 0 || r.AverageFrom != nil || r.ChooseIterate > 0, "injected noise, jumps, and averaging or choosing iterates are not plain SGD"),
		r.Model.Roughness(r.Activation), because(!r.Model.CanStack(), "batch norm ties the examples together"), unknownFunction(r))
}

func because(applies bool, reason string) string {
	if applies {
		return reason
	}
	return ""
}

// What pathObserver measures.
const (
	observedGradient        = iota // ‖∇f‖²
	observedValue                  // f
	observedExampleGradient        // The largest of one example, squared.
	observedCurvature
)

// pathObserver measures the base runs at their start, middle and end, if a theorem will need that.
func pathObserver(recipe train.Recipe) *train.Observer {
	isExact := recipe.Model.IsLinear() && recipe.Loss == train.CrossEntropy
	needsConstants := unlikeSGD(recipe) == "" && !isExact
	if !needsConstants && (!recipe.Model.IsLinear() || recipe.WeightDecay == 0) {
		return nil
	}
	return &train.Observer{
		At: func(r train.Recipe) ([]int, error) {
			if needsConstants {
				return stats.EvenSteps(r.Steps, 2), nil
			}
			return []int{r.Steps}, nil
		},
		Measure: func(ctx context.Context, lens *train.Lens) ([]float64, error) {
			rows := lens.Rows()
			full, err := lens.Gradient(ctx, rows)
			if err != nil || !needsConstants {
				return []float64{full.SquaredNorm, full.Value, 0, 0}, err
			}
			const sample = 2000
			norms, err := lens.ExampleSquaredNorms(ctx, rows[:min(len(rows), sample)])
			if err != nil || recipe.Model.IsLinear() {
				return []float64{full.SquaredNorm, full.Value, slices.Max(append(norms, 0)), 0}, err
			}
			steepest := floats.MaxIdx(norms)
			curvature, err := lens.Smoothness(ctx, rows[steepest:steepest+1])
			return []float64{full.SquaredNorm, full.Value, norms[steepest], math.Abs(curvature)}, err
		},
	}
}

func newTheory(ctx context.Context, executor *train.Executor, runs *stabilityRuns, outputs int) (*theory, error) {
	recipe := executor.Header().Recipe.Recipe
	t := &theory{
		runs: runs, recipe: recipe, n: float64(recipe.TrainSize), guessingLoss: executor.GuessingLoss(), leastRate: math.Inf(1),
		lipschitz: Constant{Name: "L"}, smoothness: Constant{Name: "β"}, pl: Constant{Name: "μ", Value: math.Inf(1)},
	}
	if unlikeSGD(recipe) == "" {
		for step, rate := range executor.Rates() {
			t.rateSum, t.largestRate, t.leastRate = t.rateSum+rate, max(t.largestRate, rate), min(t.leastRate, rate)
			t.largestRateTimesStep = max(t.largestRateTimesStep, rate*float64(step))
		}
	}
	for _, base := range runs.bases {
		for i, seen := range base.Observed {
			if i == len(base.Observed)-1 {
				t.finalGradient = max(t.finalGradient, math.Sqrt(seen[observedGradient]))
			}
			t.lipschitz.Value = max(t.lipschitz.Value, math.Sqrt(seen[observedExampleGradient]))
			t.smoothness.Value = max(t.smoothness.Value, seen[observedCurvature])
			t.pl.Value = min(t.pl.Value, seen[observedGradient]/(2*seen[observedValue]))
		}
	}
	if !recipe.Model.IsLinear() {
		return t, nil
	}
	reach, err := executor.Reach(ctx)
	t.setLinearConstants(math.Sqrt(reach.Input+1), math.Sqrt(reach.Target), float64(outputs))
	return t, err
}

// setLinearConstants takes the longest input, with the bias's 1, and the longest target.
// The gradient is the outer product of the input with p − y under cross-entropy, where ‖p − y‖ ≤ √2
// and the softmax's Jacobian is at most ½, and with 2(Wx − y)/outputs under squared error.
func (t *theory) setLinearConstants(input, target, outputs float64) {
	decay := t.recipe.WeightDecay
	if t.smoothness.Exact = true; decay > 0 {
		t.pl.Value, t.pl.Exact = decay, true
	}
	if t.recipe.Loss == train.CrossEntropy {
		t.lipschitz.Value, t.lipschitz.Exact, t.smoothness.Value = math.Sqrt2*input, true, input*input/2+decay
		t.gradientsDiffer = 2 * t.lipschitz.Value
		return
	}
	t.smoothness.Value = 2*input*input/outputs + decay
	weights := target * math.Sqrt(2/(outputs*decay)) // At a minimiser, (λ/2)‖w‖² ≤ f(0).
	t.gradientsDiffer = 4 * (weights*input + target) * input / outputs
}
