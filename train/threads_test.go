package train

import (
	"cmp"
	"reflect"
	"runtime"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/backend"
	"github.com/ballast/ballast/internal/random"
	"github.com/ballast/ballast/internal/team"
	"github.com/ballast/ballast/internal/tensor"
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

// Cropped images have no margin. A batch of 64 puts a single hidden layer in columns.
func TestBandsTakeTheStepsOfOneThread(t *testing.T) {
	inBands := 0
	for name, change := range map[string]func(*Recipe){
		"mlp:512":         func(r *Recipe) { r.Optimizer, r.BatchSize = Momentum, 64 },
		"mlp:333":         func(r *Recipe) { r.Optimizer, r.BatchSize, r.Crop = SGD, 50, 26 },
		"mlp:400,50":      func(r *Recipe) { r.Optimizer, r.BatchSize, r.WeightDecay, r.AverageFrom = Adam, 100, 0.01, new(3) },
		"mlp:700":         func(r *Recipe) { r.Optimizer, r.BatchSize = Nesterov, 8 },
		"deep-linear:256": func(r *Recipe) { r.Optimizer, r.BatchSize, r.DType, r.Loss = SGD, 32, Float64, MSE },
	} {
		recipe := quickRecipe()
		recipe.Model, recipe.TrainSize, recipe.Steps, recipe.LearningRate = parseModel(t, name), 600, 12, 0.001
		change(&recipe)
		s := baseStepwise(t, smallMNIST(t), recipe, "go")
		latest := spyOnTeams(s)
		end := func(threads int) string {
			state, err := s.state, error(nil)
			for err == nil && state.step < recipe.Steps {
				state, err = s.call(state, s.chanceOf(s.run), recipe.Steps, threads)
			}
			testkit.Check(t, err)
			return hashWeights(state.tensors())
		}
		want := end(1)
		for i, threads := range []int{2, 4} {
			w := &s.stepper.widths[i]
			if s.try(w, threads); !w.isSame || end(threads) != want {
				t.Errorf("%s on %d threads: other bits, or refused (%t)", name, threads, !w.isSame)
			}
			if w.inBands != nil && (*latest).Cuts() {
				inBands++
			}
		}
	}
	if inBands < 5 {
		t.Errorf("only %d of ten cases were in bands", inBands)
	}
}

// A trial step could pass by luck in these.
func TestBandsAreNotTriedWhereTheyMayReorderSumsUnseen(t *testing.T) {
	for _, c := range []struct {
		optimizer Optimizer
		normalize Normalization
		want      bool
	}{{Adam, NormalizeChannel, true}, {Armijo, NormalizeChannel, false}, {Extragradient, NormalizeChannel, false}, {SGD, NormalizeNone, false}} {
		recipe := quickRecipe()
		recipe.Model, recipe.Optimizer, recipe.Normalize, recipe.LearningRate = models.MLP(64), c.optimizer, c.normalize, 0.01
		if got := newTestExecutor(t, smallMNIST(t), recipe, Job{}, Options{Backend: "go"}).trainer.suitsBands(2); got != c.want {
			t.Errorf("%s with normalization %s: %t", c.optimizer, c.normalize, got)
		}
	}
}

func TestAShortCallDoesNotSetThePace(t *testing.T) {
	var p pace
	p.note(2, 128, 64*time.Second)
	p.note(1, 33, 33*time.Second)
	p.note(2, 1, 4*time.Second)
	p.note(1, 0, time.Second)
	if p.helped != 0.5 || p.alone != 1 {
		t.Errorf("a step takes %g s with help and %g alone, want 0.5 and 1", p.helped, p.alone)
	}
}

// teamSpy is a stage that does nothing but note the team of its graph.
type teamSpy struct{ found **team.Team }

func (teamSpy) start(_, _ []tensor.Tensor) []tensor.Tensor { return nil }

func (s teamSpy) apply(u *update, _ nodes) nodes {
	*s.found = cmp.Or(backend.TeamOf(u.here.loss), *s.found)
	return nil
}

func spyOnTeams(s *stepwise) (latest **team.Team) {
	latest, margin := new(*team.Team), s.stepper.margin
	s.stages = append(s.stages, teamSpy{latest})
	s.addStepper(1, 1)
	s.state, s.stepper.margin = s.startAt(s.variables), margin
	return latest
}

// Between them, the recipes have every operation that a built-in convolutional model trains with.
func TestATeamTakesTheStepsOfOneThread(t *testing.T) {
	set := smallMNIST(t)
	for name, change := range map[string]func(*Recipe){
		"resnet8": func(r *Recipe) {
			r.Optimizer, r.Noise, r.NoiseScale, r.Perturb = Adam, Noise{Kind: Gaussian}, 0.01, 0.1
		},
		"resnet14": func(r *Recipe) { r.Optimizer, r.Activation, r.Normalize = Goldstein, models.Softplus, NormalizeImage },
		"wrn10-1":  func(r *Recipe) { r.Optimizer, r.Activation, r.Dropout = ArmijoNesterov, models.GELU, 0.1 },
		"alexnet":  func(r *Recipe) { r.Optimizer, r.Activation, r.Loss = Extragradient, models.Tanh, MSE },
	} {
		recipe := quickRecipe()
		recipe.Model, recipe.BatchSize = parseModel(t, name), 35
		change(&recipe)
		s := baseStepwise(t, set, recipe, "go")
		latest := spyOnTeams(s)
		want := s.to(1).state
		for _, count := range []int{1, 2, 4} {
			got, err := s.call(s.state, s.chanceOf(s.run), 2, count)
			if testkit.Check(t, err); count == 1 {
				want = got
			} else if !(*latest).Cuts() || hashWeights(got.tensors()) != hashWeights(want.tensors()) {
				t.Errorf("%s on %d threads: other bits, or not cut up (%t)", name, count, (*latest).Cuts())
			}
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
		recipe.Model, recipe.DType = models.MLP(rapid.SliceOfN(rapid.IntRange(1, 80), 1, 2).Draw(rt, "widths")...), Float64
		recipe.Optimizer = rapid.SampledFrom([]Optimizer{Armijo, Goldstein, ArmijoPolyak}).Draw(rt, "optimizer")
		recipe.BatchSize, recipe.Dropout = rapid.OneOf(rapid.IntRange(1, 24), rapid.Just(32)).Draw(rt, "batch"), rapid.SampledFrom([]float64{0, 0.3}).Draw(rt, "dropout")
		recipe.TrainSize, recipe.TestSize, recipe.Crop, recipe.LearningRate = 50, 1, 12, 0.1
		factored := baseStepwise(t, set, recipe, "go").to(3)
		recipe.Noise, recipe.NoiseScale = Noise{Kind: Gaussian}, 0
		plain := baseStepwise(t, set, recipe, "go").to(3)
		if distance := floats.Distance(factored.weights(), plain.weights(), 2); distance > 1e-10 || !reflect.DeepEqual(factored.lineSearch(), plain.lineSearch()) {
			rt.Fatalf("the weights are %g apart, after %+v and %+v", distance, factored.lineSearch(), plain.lineSearch())
		}
	})
}
