package train

import (
	"reflect"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/random"
	"github.com/ballast/ballast/internal/testkit"
	"github.com/ballast/ballast/models"
)

func TestARunsBitsDoNotDependOnItsThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	set := smallMNIST(t)
	for name, optimizer := range map[string]Optimizer{"mlp:512": Momentum, "mlp:333,77": Armijo, "mlp:701": SGD, "resnet8": Nesterov, "lenet": Adam} {
		recipe := quickRecipe()
		recipe.Model, _ = models.Parse(name)
		recipe.Optimizer, recipe.BatchSize, recipe.Steps = optimizer, 49, 17
		var hashes []string
		for _, workers := range []int{1, 2, 4} {
			e := newTestExecutor(t, set, recipe, Job{}, Options{Backend: "go", Workers: workers})
			records, err := e.Execute(t.Context(), []Run{{Change: Base}})
			testkit.Check(t, err)
			hashes = append(hashes, records[0].WeightsSHA256)
			if usedTwo := e.trainer.stepper.widths[0].isSame; name == "mlp:512" && workers < 4 && usedTwo != (workers == 2) {
				t.Errorf("on %d workers, two threads were used: %t", workers, usedTwo)
			}
		}
		if len(slices.Compact(hashes)) > 1 {
			t.Errorf("%s: the weights differ", name)
		}
	}
}

// The Go backend splits two kinds of sum by the thread count: 65,536 values or more to one number, and a kernel's gradient over 4,096 pixels or more.
func TestSumsThatThreadsWouldSplitStayOnOne(t *testing.T) {
	long, wide := exactRecipe(SGD), quickRecipe()
	long.Loss, long.DType, long.Steps = MSE, Float32, 30
	wide.Model, wide.TrainSize, wide.TestSize, wide.Steps = models.ResNet(8), 4, 1, 17
	pixels, stream := make([]uint8, 6*96*96), random.Stream(0, "test", 0)
	for i := range pixels {
		pixels[i] = uint8(stream.Uint32())
	}
	images, err := data.FromExamples("large", data.Schema{}, &data.Examples{Shape: []int{1, 96, 96}, Pixels: pixels, Labels: []int32{0, 1, 0, 1, 0, 1}}, nil)
	testkit.Check(t, err)
	for set, recipe := range map[*data.Set]Recipe{testkit.Regression(t, 100_000): long, images: wide} {
		one, err := Train(t.Context(), set, recipe, Options{Backend: "go", Workers: 1})
		testkit.Check(t, err)
		two, err := Train(t.Context(), set, recipe, Options{Backend: "go", Workers: 2})
		testkit.Check(t, err)
		if one.WeightsSHA256 != two.WeightsSHA256 || !reflect.DeepEqual(one.Epochs, two.Epochs) {
			t.Errorf("%s differs on two workers", recipe.Model)
		}
	}
}

// Injected noise of size 0 changes no value, but makes the optimizer use the plain gradient.
func TestFactoredGradientsMatchPlainOnes(t *testing.T) {
	set := smallMNIST(t)
	rapid.Check(t, func(rt *rapid.T) {
		recipe := quickRecipe()
		recipe.Model, recipe.DType = models.MLP(rapid.SliceOfN(rapid.IntRange(1, 40), 1, 2).Draw(rt, "widths")...), Float64
		recipe.Optimizer = rapid.SampledFrom([]Optimizer{Armijo, Goldstein, ArmijoPolyak}).Draw(rt, "optimizer")
		recipe.BatchSize, recipe.Dropout = rapid.IntRange(1, 24).Draw(rt, "batch"), rapid.SampledFrom([]float64{0, 0.3}).Draw(rt, "dropout")
		recipe.TrainSize, recipe.TestSize, recipe.Crop, recipe.LearningRate = 50, 1, 12, 0.1
		factored := baseStepwise(t, set, recipe, "go").to(3)
		recipe.Noise, recipe.NoiseScale = Noise{Kind: Gaussian}, 0
		plain := baseStepwise(t, set, recipe, "go").to(3)
		if distance := floats.Distance(factored.weights(), plain.weights(), 2); distance > 1e-10 || !reflect.DeepEqual(factored.lineSearch(), plain.lineSearch()) {
			rt.Fatalf("the weights are %g apart, after %+v and %+v", distance, factored.lineSearch(), plain.lineSearch())
		}
	})
}
