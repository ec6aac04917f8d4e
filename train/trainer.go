package train

import (
	"slices"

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

	trueLabels  []int32 // The training file's, before any label noise.
	train, test *residentExamples
	noisyTest   *residentExamples // Nil without label noise.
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
	t = &trainer{lossScale: 1, trueLabels: set.Train.Labels}
	if t.split, err = set.Split(recipe.sizes(job.Coupled)); err != nil {
		return nil, err
	}
	if recipe, err = recipe.resolve(t.split); err != nil {
		return nil, err
	}
	for _, target := range set.Train.Targets {
		t.lossScale = max(t.lossScale, target*target)
	}
	t.stages = stagesOf(recipe)
	if t.scorer, err = newScorer(recipe, fitPreprocessing(set, t.split.Train, recipe)); err == nil && recipe.Init != "" {
		t.given, err = t.network.readWeights(recipe.Init)
	}
	return t, err
}

// on returns a trainer that has the data on a device. Free it when done, even after an error.
func (t *trainer) on(device *backend.Backend, set *data.Set, job Job, stack int) (*trainer, error) {
	loaded := *t
	loaded.scorer = &scorer{recipe: t.recipe, inputs: t.inputs, network: t.network, backend: device}
	err := loaded.load(set, job)
	if err == nil {
		loaded.stepper = loaded.newStepper(stack)
	}
	return &loaded, err
}

func (t *trainer) load(set *data.Set, job Job) (err error) {
	rows := slices.Concat(t.split.Train, t.split.Validation, t.split.Spare[:min(job.Neighbors, len(t.split.Spare))])
	scramble := newScrambler(job.Scramble, set, t.split.Train, t.recipe)
	if t.train, err = t.uploadScrambled(set.Train, rows, "data", scramble); err != nil {
		return err
	}
	testFile := "test data"
	scramble.part = 1
	if set.Test == nil {
		testFile = "data"
	}
	if t.test, err = t.uploadScrambled(set.TestExamples(), t.split.Test, testFile, scramble); err != nil {
		return err
	}
	if t.recipe.LabelNoise > 0 {
		trainLabels, testLabels := set.NoisyLabels(t.recipe.LabelNoise, t.recipe.DataSeed)
		if t.train, err = t.relabel(t.train, trainLabels); err != nil {
			return err
		}
		if t.noisyTest, err = t.relabel(t.test, testLabels); err != nil {
			return err
		}
	}
	return nil
}

func (t *trainer) free() {
	t.scorer.free()
	if t.stepper != nil {
		t.stepper.program.Free()
	}
}
