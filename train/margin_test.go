package train

import (
	"maps"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/random"
	"github.com/ballast/ballast/internal/testkit"
	"github.com/ballast/ballast/models"
)

func marginRecipe() Recipe {
	r := quickRecipe()
	r.Model, r.TrainSize, r.TestSize, r.BatchSize, r.Steps = models.MLP(96, 7), 600, 10, 128, 12
	return r
}

// tightened leaves the margin so few rows that some of the base run's batches fit and some do not.
func tightened(t *testing.T, e *Executor) *Executor {
	t.Helper()
	tr := e.trainer
	if tr.stepper.margin == nil {
		t.Fatal("the digits have no margin")
	}
	tr.stepper.margin.rows = 8
	var fits []int
	for step := range tr.recipe.Steps {
		_, fitting := tr.stepper.margin.inputsFor(tr.draw(tr.chanceOf(Run{Change: Base}), step, 1, 1)[drawnRows], 1)
		fits = append(fits, fitting)
	}
	if slices.Min(fits) == slices.Max(fits) {
		t.Fatalf("the batches that fit: %v", fits)
	}
	return e
}

func TestAMarginChangesOnlyTheRounding(t *testing.T) {
	set := smallMNIST(t)
	for i, optimizer := range slices.Sorted(maps.Keys(optimizers)) {
		recipe := marginRecipe()
		recipe.Optimizer, recipe.DType = optimizer, Float64
		if i%2 == 1 {
			recipe.WeightDecay, recipe.AverageFrom = 0.01, new(3)
		}
		if i%3 != 0 { // Its hidden layer is in columns.
			recipe.Model = models.MLP(96)
		}
		start := func() *Executor { return newTestExecutor(t, set, recipe, Job{}, Options{Backend: "go"}) }
		plain := newStepwise(t, start(), Run{Change: Base})
		plain.stepper.margin = nil
		got := newStepwise(t, tightened(t, start()), Run{Change: Base}).to(recipe.Steps)
		want := flatten(plain.to(recipe.Steps).model(plain.state))
		testkit.Near(t, string(optimizer)+": the distance", floats.Distance(flatten(got.model(got.state)), want, 2), 0, 1e-9)
		if search := plain.lineSearch(); search != nil && got.lineSearch().Trials != search.Trials {
			t.Errorf("%s: %d trials, and %d without the margin", optimizer, got.lineSearch().Trials, search.Trials)
		}
	}
}

func TestForksWithAMarginEqualRunsTrainedFromScratch(t *testing.T) {
	recipe := marginRecipe()
	recipe.Optimizer = Momentum
	e := tightened(t, newTestExecutor(t, smallMNIST(t), recipe, Job{Coupled: true, Neighbors: 4}, Options{Backend: "go"}))
	records, err := e.Execute(t.Context(), withNeighbors(0, 4))
	testkit.Check(t, err)
	for _, record := range records {
		if whole := newStepwise(t, e, record.Run).to(recipe.Steps); hashWeights(whole.variables) != record.WeightsSHA256 {
			t.Errorf("%s has other bits from scratch", record.Run)
		}
	}
}

// Of 256 pixels, the odd ones of the second half have ink in one image of a hundred, and the others in every image.
func TestTheMarginIsWhatSavesMost(t *testing.T) {
	var images [][]uint8
	want := &margin{rows: 8} // 1 + 1.28 + 2.8·1.13, rounded up.
	isRare := func(pixel int) bool { return pixel >= 128 && pixel%2 == 1 }
	for row := range 200 {
		images = append(images, make([]uint8, 256))
		for pixel := range 256 {
			if !isRare(pixel) || row%100 == 0 {
				images[row][pixel] = uint8(1 + pixel%255)
			}
		}
	}
	for pixel := range int32(256) {
		if isRare(int(pixel)) {
			want.outer = append(want.outer, pixel)
		} else {
			want.inner = append(want.inner, pixel)
		}
	}
	if got := bestMargin(images, 128); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := bestMargin(images[:1], 128); got != nil {
		t.Errorf("an image that is all ink has the margin %v", got)
	}
}

func TestTheMarginReadsNoHeldOutRow(t *testing.T) {
	digits, recipe := smallMNIST(t), marginRecipe()
	recipe.TestSize, recipe.ValidationSize = 500, 500
	set := &data.Set{Schema: digits.Schema, Train: &data.Examples{Shape: digits.Shape, Pixels: slices.Clone(digits.Train.Pixels), Labels: digits.Train.Labels}}
	tr, err := newTrainer(set, recipe, Job{})
	testkit.Check(t, err)
	before := tr.findMargin(set)
	for _, row := range slices.Concat(tr.split.Test, tr.split.Validation) {
		for _, pixel := range random.Sequence(784) {
			set.Train.Pixels[row*784+pixel] = 255
		}
	}
	if after := tr.findMargin(set); before == nil || !reflect.DeepEqual(after, before) {
		t.Errorf("the margin was %v, and is %v", before, after)
	}
}
