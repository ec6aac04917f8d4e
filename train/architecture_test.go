package train

import (
	"math/rand/v2"
	"testing"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"gonum.org/v1/gonum/floats"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/tensor"
	"github.com/ballast/ballast/internal/testkit"
	"github.com/ballast/ballast/models"
)

func parseModel(t *testing.T, name string) models.Model {
	model, err := models.Parse(name)
	testkit.Check(t, err)
	return model
}

func TestPublishedParameterCounts(t *testing.T) {
	for _, c := range []struct {
		model                string
		channels, side, want int
	}{
		{"inception", 3, 28, 1_649_402}, {"inception-no-bn", 3, 28, 1_649_402}, {"alexnet", 3, 28, 1_387_786},
		{"mlp:512,512,512", 3, 28, 1_735_178}, {"mlp:512", 3, 28, 1_209_866}, {"lenet", 1, 28, 61_706},
		{"resnet20", 3, 32, 272_474}, {"resnet18", 3, 32, 11_173_962}, {"resnet34", 3, 32, 21_282_122}, {"wrn28-10", 3, 32, 36_479_194},
	} {
		n, err := newNetwork(parseModel(t, c.model), models.Config{Outputs: 10}, shapes.Make(dtypes.Float32, 2, c.channels, c.side, c.side))
		testkit.Check(t, err)
		if n.parameterCount() != c.want {
			t.Errorf("%s has %d parameters, want %d", c.model, n.parameterCount(), c.want)
		}
	}
}

func randomImages(rows int, shape ...int) *data.Set {
	stream, examples := rand.New(rand.NewPCG(1, 1)), &data.Examples{Shape: shape}
	for row := range rows {
		examples.Labels = append(examples.Labels, int32(row%3))
		for range examples.Width() {
			examples.Pixels = append(examples.Pixels, uint8(stream.IntN(256)))
		}
	}
	return &data.Set{Schema: data.Schema{Shape: shape, Classes: []string{"a", "b", "c"}}, Train: examples, Test: examples}
}

func TestEveryArchitecturePassesFiniteDifferences(t *testing.T) {
	testkit.OnEachBackend(t, func(t *testing.T, backend string) {
		for _, c := range []struct {
			model      string
			activation models.Activation
			shape      []int
		}{
			{"mlp:6,5", models.Softplus, []int{1, 3, 2}}, {"deep-linear:4", models.ReLU, []int{1, 3, 2}},
			{"lenet", models.Tanh, []int{1, 13, 12}}, {"alexnet", models.ReLU, []int{2, 5, 4}},
			{"inception", models.Tanh, []int{1, 4, 5}}, {"inception-no-bn", models.ReLU, []int{1, 4, 4}},
			{"resnet8", models.ReLU, []int{2, 7, 6}}, {"wrn10-2", models.Softplus, []int{3, 5, 5}}, {"resnet18", models.Tanh, []int{1, 4, 4}},
		} {
			recipe := exactRecipe(SGD)
			recipe.Model, recipe.Activation, recipe.Dropout = parseModel(t, c.model), c.activation, 0.25
			relative, err := GradientError(t.Context(), randomImages(3, c.shape...), recipe, Options{Backend: backend})
			testkit.Check(t, err)
			testkit.Near(t, c.model+": the gradient's error", relative, 0, 1e-5)
		}
	})
}

func TestTrialsLeaveBatchNormAloneAndShareTheDropoutMasks(t *testing.T) {
	testkit.OnEachBackend(t, func(t *testing.T, backend string) {
		set, recipe := randomImages(6, 1, 6, 6), exactRecipe(Armijo)
		recipe.Model, recipe.Dropout, recipe.FirstStep, recipe.SearchC = models.ResNet(8), 0.5, 5, 0.9
		searched := baseStepwise(t, set, recipe, backend)
		start, weights := searched.variables, searched.weights()
		search, loss := searched.to(1).lineSearch(), searched.watch.value(watchLast)

		recipe.Optimizer, recipe.LearningRate = SGD, search.StepSize
		plain := baseStepwise(t, set, recipe, backend).to(1)
		if search.Trials < 3 || floats.Distance(flatten(searched.variables), flatten(plain.variables), 2) > 1e-12 {
			t.Errorf("after %d trials the variables are not those of one plain step", search.Trials)
		}
		// Under the first step's masks, the accepted step passes the test and the one before it does not.
		for size, passes := range map[float64]bool{search.StepSize: true, search.StepSize / 0.9: false} {
			recipe.LearningRate = size
			run := baseStepwise(t, set, recipe, backend)
			run.state = run.startAt(start)
			moved := floats.Distance(run.to(1).weights(), weights, 2)
			run.state = run.startAt(run.variables)
			if after := run.to(1).watch.value(watchLast); (after <= loss-0.9*moved*moved/size) != passes {
				t.Errorf("a step of %g takes the loss from %g to %g", size, loss, after)
			}
		}
	})
}

// Only float32 has the fused ReLU and Winograd's tiles, so its steps are checked against float64's.
func TestFloat32StepsFollowFloat64Ones(t *testing.T) {
	for name, side := range map[string]int{"resnet14": 16, "resnet8": 14, "wrn16-2": 8, "inception": 4} {
		set, recipe := randomImages(8, 1, side, side), exactRecipe(SGD)
		recipe.Model, recipe.LearningRate, recipe.DType = parseModel(t, name), 1, Float32
		single := baseStepwise(t, set, recipe, "go")
		recipe.DType = Float64
		double, start := baseStepwise(t, set, recipe, "go"), single.weights()
		for i, v := range single.variables {
			double.variables[i] = tensor.FromFloats(double.variables[i].Shape, v.Floats()...)
		}
		want := double.to(1).weights()
		testkit.Near(t, name+": the step's error", floats.Distance(single.to(1).weights(), want, 2)/floats.Distance(want, start, 2), 0, 1e-4)
		testkit.Near(t, name+": the loss after it", single.trainMetrics().Loss/double.trainMetrics().Loss, 1, 1e-4)
	}
}

func TestTiledStagesHaveXLAsDropoutMasks(t *testing.T) {
	testkit.OnXLA(t, func(t *testing.T, backend string) {
		set, recipe := randomImages(8, 1, 8, 8), exactRecipe(SGD)
		recipe.Model, recipe.Dropout, recipe.DType = models.WideResNet(10, 2), 0.3, Float32
		firstLoss := func(backend string) float64 {
			return baseStepwise(t, set, recipe, backend).to(1).watch.value(watchLast)
		}
		testkit.Near(t, "the first loss", firstLoss("go"), firstLoss(backend), 1e-5)
	})
}
