package train

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers"
	"github.com/gomlx/gomlx/ml/layers/norm"
	"github.com/gomlx/gomlx/ml/layers/regularizer"
	"github.com/gomlx/gomlx/ml/model"
	"gonum.org/v1/gonum/floats"

	"github.com/ballast/ballast/internal/testkit"
	"github.com/ballast/ballast/models"
)

// withHidden is a small convolutional model of GoMLX's layers around one other.
func withHidden(hidden func(scope *model.Scope, x *graph.Node) *graph.Node) Recipe {
	r := quickRecipe()
	r.Crop, r.Model = 8, models.Custom("test", func(scope *model.Scope, x *graph.Node) *graph.Node {
		x = layers.Convolution(scope.In("conv"), graph.TransposeAllAxes(x, 0, 2, 3, 1)).Channels(8).KernelSize(3).Done()
		x = graph.Tanh(hidden(scope.In("hidden"), x))
		return layers.NewDense(scope.In("dense"), graph.Reshape(x, x.Shape().Dim(0), -1), 10).WithBias(true).Done()
	})
	return r
}

func TestFaultyCustomModelsAreRefusedWithTheCure(t *testing.T) {
	set := smallMNIST(t)
	testkit.OnEachBackend(t, func(t *testing.T, backend string) {
		for _, c := range []struct {
			want   string
			hidden func(*model.Scope, *graph.Node) *graph.Node
		}{
			{"models.BatchNorm", func(s *model.Scope, x *graph.Node) *graph.Node { return norm.BatchNorm(s, x, -1).Done() }},
			{"models.BatchNorm", func(s *model.Scope, x *graph.Node) *graph.Node {
				return norm.BatchNorm(s, x, -1).UseBackendInference(false).Done()
			}},
			{"models.Conv", func(s *model.Scope, x *graph.Node) *graph.Node {
				return layers.Convolution(s, x).Channels(8).KernelSize(2).PadSame().Done()
			}},
			{"does not repeat", func(_ *model.Scope, x *graph.Node) *graph.Node { return graph.AddScalar(x, rand.Float64()) }},
			{"WeightDecay", func(s *model.Scope, x *graph.Node) *graph.Node {
				return layers.Convolution(s, x).Channels(8).KernelSize(3).Regularizer(regularizer.L2(0.1)).Done()
			}},
			{"cannot be used", func(_ *model.Scope, x *graph.Node) *graph.Node { return graph.Reshape(x, 7) }},
		} {
			if _, err := Train(t.Context(), set, withHidden(c.hidden), Options{Backend: backend}); !errors.Is(err, ErrInput) || !strings.Contains(err.Error(), c.want) {
				t.Errorf("want %s, got %v", c.want, err)
			}
		}
	})
}

func TestACustomModelWithDropoutAndBatchNormForksAndRepeats(t *testing.T) {
	recipe := withHidden(func(s *model.Scope, x *graph.Node) *graph.Node {
		return layers.DropoutStatic(s, models.BatchNorm(s.In("norm"), models.Conv(s.In("even"), x, 8, 2, 1, 1)), 0.3)
	})
	recipe.Optimizer = Armijo
	testkit.OnEachBackend(t, func(t *testing.T, backend string) {
		e := newTestExecutor(t, smallMNIST(t), recipe, Job{Coupled: true, Neighbors: 1}, Options{Backend: backend})
		runs := []Run{{Change: Base}, {Change: Identical}, {Change: Neighbor}}
		records, err := e.Execute(t.Context(), runs)
		testkit.Check(t, err)
		fromScratch := hashWeights(newStepwise(t, e, runs[2]).to(19).variables)
		if records[1].WeightsSHA256 != records[0].WeightsSHA256 || records[2].WeightsSHA256 != fromScratch || *records[0].Train.Accuracy < 0.3 {
			t.Errorf("the runs do not repeat, or learn only %v", *records[0].Train.Accuracy)
		}
	})
}

func TestACustomModelsMasksChangeFromStepToStep(t *testing.T) {
	recipe := withHidden(func(s *model.Scope, x *graph.Node) *graph.Node { return layers.DropoutStatic(s, x, 0.5) })
	recipe.Optimizer, recipe.LearningRate, recipe.BatchSize = SGD, 1e-30, fullBatch
	run := baseStepwise(t, smallMNIST(t), recipe, "")
	if first := run.to(1).watch.value(watchLast); first == run.to(2).watch.value(watchLast) {
		t.Error("two steps had the same masks")
	}
}

func TestACustomLossAndOptimizerMatchTheBuiltInOnes(t *testing.T) {
	set, builtIn := testkit.Regression(t, 60), exactRecipe(Momentum)
	builtIn.Loss, builtIn.WeightDecay, builtIn.Steps = MSE, 0.1, 7
	own := builtIn
	own.UseLoss("squares", func(outputs, targets *graph.Node) *graph.Node {
		return graph.ReduceSum(graph.Square(graph.Sub(targets, outputs)), 1)
	})
	own.UseOptimizer("heavy-ball", 1, func(u *Update) []*graph.Node {
		for i, g := range u.Gradient {
			u.Memory[0][i] = graph.Add(graph.MulScalar(u.Memory[0][i], 0.9), g)
		}
		return u.Memory[0]
	})
	want, err := Train(t.Context(), set, builtIn, Options{})
	testkit.Check(t, err)
	got, err := Train(t.Context(), set, own, Options{})
	testkit.Check(t, err)
	testkit.Near(t, "distance", floats.Distance(got.Weights[0].Values, want.Weights[0].Values, 2), 0, 1e-12)

	own.UseLoss("half-seen", func(outputs, targets *graph.Node) *graph.Node {
		residual := graph.Sub(targets, outputs)
		return graph.ReduceSum(graph.Mul(residual, graph.StopGradient(residual)), 1)
	})
	if _, err := Train(t.Context(), set, own, Options{}); !errors.Is(err, ErrInput) || !strings.Contains(err.Error(), "is wrong") {
		t.Errorf("a wrong gradient gave %v", err)
	}
}
