package audit

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ballast/ballast/internal/testkit"
	"github.com/ballast/ballast/train"
)

// noisyBias minimises b² at rate 1/2. Each step then forgets the last: b = −noise/2.
func noisyBias(t *testing.T, noise train.Noise, scale float64, plan ConvergencePlan) *ConvergenceResult {
	recipe := linearRecipe(train.MSE)
	recipe.LearningRate, recipe.Steps, recipe.Noise, recipe.NoiseScale = 0.5, 8, noise, scale
	objective := train.Objective{Start: []float64{0}, Examples: [][]float64{{0}}, Loss: func(b, _ *graph.Node) *graph.Node { return graph.Square(b) }}
	result, err := ObjectiveConvergence(t.Context(), objective, recipe, plan, train.Options{Backend: "go"})
	testkit.Check(t, err)
	_, err = json.Marshal(result)
	testkit.Check(t, err)
	return result
}

func TestQuantilesOfTheLossMatchTheirClosedForm(t *testing.T) {
	result := noisyBias(t, train.Noise{Kind: train.Gaussian}, 2, ConvergencePlan{Seeds: 1000})
	law := distuv.ChiSquared{K: 1} // Of b².
	covers := func(what string, e *Estimate, want float64) {
		if *e.Low > want || *e.High < want {
			t.Errorf("%s is in [%g, %g], want %g", what, *e.Low, *e.High, want)
		}
	}
	q := result.Loss.Quantiles[2]
	covers("the quantile", q.Value, law.Quantile(0.9))
	covers("Markov's bound", q.Markov, 10)
	covers("the best of 4", q.BestOf[1].Value, law.Quantile(1-math.Pow(0.1, 0.25)))
	if last := result.Loss.Quantiles[len(result.Loss.Quantiles)-1]; last.Delta != 0.005 || q.BestOf[1].Steps != 2 || result.Loss.Growth != Logarithmic {
		t.Errorf("got %+v", result.Loss)
	}
	testkit.Near(t, "L", result.Theorem.Smoothness, 2, 1e-4)
}

func TestStableNoiseGivesQuantilesLikeOneOverDelta(t *testing.T) {
	result := noisyBias(t, train.Noise{Kind: train.Stable, Tail: 1.2}, 0.1, ConvergencePlan{Seeds: 200, Deltas: []float64{0.001, 0.1}})
	if result.Loss.Growth != Inverse || len(result.Loss.Quantiles) != 1 || !strings.Contains(strings.Join(result.Theorem.Unmet, ""), "stable noise") {
		t.Errorf("got %+v and %+v", result.Loss, result.Theorem)
	}
	testkit.Near(t, "the exponent", result.Loss.Exponent.Mean, 2/1.2, 0.5)
}

func TestDivergedRunsCountAsTheWorst(t *testing.T) {
	recipe := linearRecipe(train.MSE)
	recipe.LearningRate, recipe.Steps, recipe.Noise, recipe.NoiseScale = 0.5, 8, train.Noise{Kind: train.Stable, Tail: 0.5}, 5
	result, err := Convergence(t.Context(), regressionOn(t, 4, 1, 1, func(_, _ []float64) {}), recipe, ConvergencePlan{Seeds: 40}, train.Options{Backend: "go"})
	testkit.Check(t, err)
	_, err = json.Marshal(result)
	testkit.Check(t, err)
	quantiles := result.Loss.Quantiles
	if len(result.Diverged) < 5 || result.Loss.Mean != nil || quantiles[0].Value == nil || quantiles[len(quantiles)-1].Value != nil {
		t.Errorf("%d diverged, and the loss is %+v", len(result.Diverged), result.Loss)
	}
}

func TestTheoremMatchesAnIndependentEvaluation(t *testing.T) {
	for theta, want := range map[float64]float64{0.5: 16.2771099001, 0.6: 269.613469382, 1: 1092.14478561, 1.1: 1543.56811558, 2: 25735656.024} {
		theorem := Theorem{Rate: 0.1, Smoothness: 3, Theta: theta, NoiseSize: 0.7, Lipschitz: 40, InitialGap: 2}
		testkit.Near(t, "the bound", theorem.bound(100, 0.03), want, 1e-9*want)
	}
}
