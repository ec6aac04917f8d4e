package audit

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/testkit"
	"github.com/ballast/ballast/models"
	"github.com/ballast/ballast/train"
)

func linearRecipe(loss train.Loss) train.Recipe {
	r := train.DefaultRecipe()
	r.Model, r.Loss, r.Normalize, r.Optimizer = models.Linear(), loss, train.NormalizeNone, train.SGD
	return r
}

// regressionOn has the same rows for training and for testing.
func regressionOn(t *testing.T, rows, features, targets int, fill func(x, y []float64)) *data.Set {
	e := &data.Examples{Shape: []int{features}, Values: make([]float64, rows*features), Targets: make([]float64, rows*targets)}
	for row := range rows {
		fill(e.Values[row*features:][:features], e.Targets[row*targets:][:targets])
	}
	set, err := data.FromExamples("made", data.Schema{}, e, e)
	testkit.Check(t, err)
	return set
}

// At zero weights, an example's gradient is (1/K − one-hot)·(x, 1)ᵀ.
func TestNoiseOfSoftmaxRegressionMatchesItsClosedForm(t *testing.T) {
	const path = "../testdata/blobs.csv"
	set := testkit.Load(t, data.Source{Data: path, TestData: path, Target: "label"})
	n, classes, width := float64(set.Train.Len()), set.Outputs(), set.Train.Width()
	mean := make([]float64, classes*(width+1))
	var second, squaredNorm float64
	for row, label := range set.Train.Labels {
		for i := range mean {
			g := 1/float64(classes) - oneIf(i/(width+1) == int(label))
			if column := i % (width + 1); column < width {
				g *= set.Train.Values[row*width+column]
			}
			mean[i], second = mean[i]+g/n, second+g*g/n
		}
	}
	for _, value := range mean {
		squaredNorm += value * value
	}
	testkit.OnEachBackend(t, func(t *testing.T, backend string) {
		plan := NoisePlan{BatchSizes: []int{4, 1000}, Untrained: true}
		result, err := Noise(t.Context(), set, linearRecipe(train.CrossEntropy), plan, train.Options{Backend: backend})
		testkit.Check(t, err)
		c := result.Checkpoints[0]
		testkit.Near(t, "‖∇f‖²", c.GradientNormSquared, squaredNorm, 1e-6*squaredNorm)
		testkit.Near(t, "tr Σ", c.TraceCovariance, second-squaredNorm, 1e-6*second)
		testkit.Near(t, "strong growth", *result.Constants.StrongGrowth, second/squaredNorm, 1e-4)
		testkit.Near(t, "the PL constant", *result.Constants.PL, squaredNorm/2/math.Log(float64(classes)), 1e-6)
		if full := c.Batches[1]; len(result.Checkpoints) != 1 || result.Steps != 0 || full.Size != int(n) || full.NoiseShape != nil {
			t.Errorf("got %+v", result)
		}
	})
}

// With no features and zero weights, an example's gradient is a multiple of its targets.
func TestNoiseRecoversTheLawOfTheTargets(t *testing.T) {
	stream := rand.New(rand.NewPCG(3, 4))
	shapeOf := func(targets int, draw func(target int) float64) *NoiseShape {
		set := regressionOn(t, 4000, 1, targets, func(_, y []float64) {
			for i := range y {
				y[i] = draw(i)
			}
		})
		result, err := Noise(t.Context(), set, linearRecipe(train.MSE), NoisePlan{BatchSizes: []int{1}, Untrained: true}, train.Options{Backend: "go"})
		testkit.Check(t, err)
		return result.Checkpoints[0].Batches[0].NoiseShape
	}
	stable := distuv.AlphaStable{Alpha: 1.5, C: 1, Src: stream}
	testkit.Near(t, "α", shapeOf(1, func(int) float64 { return stable.Rand() }).StableAlpha.Mean, 1.5, 0.1)
	testkit.Near(t, "θ", shapeOf(1, func(int) float64 { return distuv.Laplace{Scale: 1, Src: stream}.Rand() }).WeibullTheta.Mean, 1, 0.2)
	unequal := shapeOf(20, func(i int) float64 { return math.Exp2(float64(-i)) * stream.NormFloat64() })
	if unequal.HeavyTailed || unequal.GaussianShare < 0.7 {
		t.Errorf("Gaussian noise of unequal scales gives %+v", unequal)
	}
}

func TestAdviceFollowsInterpolation(t *testing.T) {
	for residual, want := range map[float64]Answer{0: Yes, 1: No} {
		stream := rand.New(rand.NewPCG(5, 6))
		set := regressionOn(t, 400, 2, 1, func(x, y []float64) {
			x[0], x[1] = stream.NormFloat64(), stream.NormFloat64()
			y[0] = 2*x[0] - x[1] + residual*stream.NormFloat64()
		})
		recipe := linearRecipe(train.MSE)
		recipe.BatchSize, recipe.Steps, recipe.DType = 16, 400, train.Float64
		result, err := Noise(t.Context(), set, recipe, NoisePlan{BatchSizes: []int{1}, Checkpoints: 5, Draws: 64}, train.Options{Backend: "go"})
		testkit.Check(t, err)
		if a := result.Advice; a.Interpolates != want || a.LineSearchSafe != want {
			t.Errorf("residuals of %g: got %+v", residual, a)
		}
		testkit.Near(t, "L", result.Constants.Smoothness, 2, 0.4) // Twice the features' covariance.
		recipe.LearningRate = *result.Advice.Step
		if _, err := train.Train(t.Context(), set, recipe, train.Options{Backend: "go"}); err != nil {
			t.Errorf("the suggested step: %v", err)
		}
	}
}

func TestNoiseKeepsTheCheckpointsBeforeADivergence(t *testing.T) {
	recipe := linearRecipe(train.MSE)
	recipe.LearningRate, recipe.Steps = 100, 40
	result, err := Noise(t.Context(), testkit.Regression(t, 200), recipe, DefaultNoisePlan(), train.Options{Backend: "go"})
	testkit.Check(t, err)
	_, err = json.Marshal(result)
	testkit.Check(t, err)
	if result.Diverged == nil || len(result.Checkpoints) != 1 || *result.Advice.Step > 1 || !strings.Contains(fmt.Sprint(result.Warnings), "diverged") {
		t.Errorf("got %+v", result)
	}
}

// An example's gradient of ‖w − x‖² is 2(w − x).
func TestNoiseOfAPlainObjectiveMatchesItsClosedForm(t *testing.T) {
	objective := train.Objective{Start: []float64{0, 0}, Examples: [][]float64{{0, 3}, {3, 0}, {3, 6}}, Loss: func(w, x *graph.Node) *graph.Node {
		return graph.ReduceSum(graph.Square(graph.Sub(x, graph.InsertAxes(w, 0))), 1)
	}}
	recipe := linearRecipe(train.MSE)
	recipe.LearningRate, recipe.Steps = 0.25, 1
	result, err := ObjectiveNoise(t.Context(), objective, recipe, DefaultNoisePlan(), train.Options{Backend: "go"})
	testkit.Check(t, err)
	first, last := result.Checkpoints[0], result.Checkpoints[1]
	testkit.Near(t, "the first ‖∇f‖²", first.GradientNormSquared, 52, 1e-4)
	testkit.Near(t, "the last ‖∇f‖²", last.GradientNormSquared, 13, 1e-4)
	testkit.Near(t, "tr Σ", last.TraceCovariance, 32, 1e-4)
	testkit.Near(t, "the distance", first.Distance, math.Sqrt(13)/2, 1e-6)
	testkit.Near(t, "L", result.Constants.Smoothness, 2, 1e-4)
}
