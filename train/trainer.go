package train

import (
	"math"
	"slices"
	"sync"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/backend"
	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/internal/tensor"
)

// trainer is all that a recipe's runs share: the data on the device and the compiled graphs.
// It holds no run's state, so any number of goroutines may use it at once.
type trainer struct {
	*scorer
	split  *data.Split
	stages []stage
	// lossScale is the size of an ordinary loss: 1, or a regression's largest squared target.
	lossScale float64
	given     []tensor.Tensor // The variables in the recipe's Init file.

	labels      []int32 // The training file's, as they are trained on.
	swaps       []Swap
	forced      map[int32]bool // See batchOrder.
	forcedLate  bool
	trueLabels  []int32 // The training file's, before any label noise.
	train, test *residentExamples
	noisyTest   *residentExamples // Nil without label noise.
	firstSteps  state             // Where the probe of the numerics left the first seed's base run.
	stepper     *stepper
}

// newTrainer checks the recipe against the data. Unless given weights, it allocates nothing that grows with the model.
func newTrainer(set *data.Set, recipe Recipe, job Job) (t *trainer, err error) {
	if err := recipe.Check(); err != nil {
		return nil, err
	}
	if job.Fit != nil && set.IsRegression() {
		return nil, fault.Input("fitting random labels takes classes, and column %q holds quantities", set.Targets[0])
	}
	if err := recipe.checkAgainst(set.Schema); err != nil {
		return nil, err
	}
	t = &trainer{lossScale: 1, labels: set.Train.Labels, trueLabels: set.Train.Labels}
	if t.split, err = set.Split(recipe.sizes(job.Coupled)); err != nil {
		return nil, err
	}
	if err := set.MakeRoomFor(t.split, job.Swapping.Rows); err != nil {
		return nil, err
	}
	trainSize := len(t.split.Train)
	if job.Subset > 0 {
		if trainSize = int(math.Round(job.Subset * float64(trainSize))); trainSize < 1 || trainSize >= len(t.split.Train) {
			return nil, fault.Input("--subset %g of %d training rows must leave some rows in and some out", job.Subset, len(t.split.Train))
		}
	}
	if recipe, err = recipe.resolve(trainSize, len(t.split.Test)); err != nil {
		return nil, err
	}
	if recipe.LabelNoise > 0 {
		t.labels, _ = set.NoisyLabels(recipe.LabelNoise, recipe.DataSeed)
	}
	for _, target := range set.Train.Targets {
		t.lossScale = max(t.lossScale, target*target)
	}
	t.stages = stagesOf(recipe)
	if t.scorer, err = newScorer(recipe, fitPreprocessing(set, t.split.Train, recipe)); err == nil && recipe.Init != "" {
		t.given, err = t.network.readWeights(recipe.Init)
	}
	if err != nil {
		return nil, err
	}
	return t, t.planSwaps(set, job)
}

// on returns a trainer that has the test rows on a device. Free it when done, even after an error.
func (t *trainer) on(device *backend.Backend, set *data.Set, scramble scrambler) (_ *trainer, err error) {
	t = new(*t)
	t.scorer = &scorer{recipe: t.recipe, inputs: t.inputs, network: t.network, backend: device}
	test := set.TestExamples()
	content := residentContent{rows: t.split.Test, labels: test.Labels, file: "test data", scramble: scramble}
	if content.scramble.part = 1; set.Test == nil {
		content.file = "data"
	}
	if t.test, err = t.uploadContent(test, content); err == nil && t.recipe.LabelNoise > 0 {
		_, labels := set.NoisyLabels(t.recipe.LabelNoise, t.recipe.DataSeed)
		t.noisyTest, err = t.relabel(t.test, labels)
	}
	return t, err
}

// getReady adds the training rows and the stepper.
func (t *trainer) getReady(set *data.Set, job Job, scramble scrambler, stack, company int) error {
	var found *margin
	var searching sync.WaitGroup
	if t.backend.Label == backend.Go && job.Scramble == "" {
		searching.Go(func() { found = t.findMargin(set) })
	}
	err := t.loadTrain(set, job, scramble)
	if searching.Wait(); err == nil {
		t.addStepper(stack, company)
	}
	if err == nil && found != nil {
		t.stepper.margin, err = t.newMarginStepper(found, set.Train, t.train.sources)
	}
	return err
}

func (t *trainer) loadTrain(set *data.Set, job Job, scramble scrambler) (err error) {
	content := residentContent{rows: slices.Concat(t.split.Train, t.split.Validation), labels: slices.Clip(t.labels), file: "data", scramble: scramble}
	for _, swap := range t.swaps {
		if content.rows = append(content.rows, swap.row); swap.row != swap.Added {
			content.copies, content.labels = append(content.copies, swap.Added), append(content.labels, swap.label)
		}
	}
	if t.train, err = t.uploadContent(set.Train, content); err != nil || job.Swapping.Kind != Remove {
		return err
	}
	weights := slices.Repeat([]float64{1}, len(t.train.rows))
	for _, swap := range t.swaps {
		weights[t.train.slots[swap.row]] = 0
	}
	return t.hold(t.train, tensor.Of(weights, len(weights), 1))
}

func (t *trainer) free() {
	t.scorer.free()
	if t.stepper != nil {
		t.stepper.program.Free()
		for i := range t.stepper.widths {
			t.stepper.widths[i].dropBands()
		}
		if t.stepper.margin != nil {
			t.stepper.margin.program.Free()
		}
		if t.stepper.company != nil {
			t.stepper.company.program.Free()
		}
	}
}
