// Package train trains models, one run or many, with the same bits every time.
//
// A run is a pure function of a Recipe, the data and a Run. Train does one; an Executor does a list
// of them side by side and keeps them in a folder; Open applies a finished one to new data.
package train

import (
	"cmp"

	"github.com/gomlx/compute/dtypes"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/models"
)

// ErrInput matches, under errors.Is, every error caused by a setting or a file rather than by a run.
var ErrInput = fault.ErrInput

// DType is the type of the weights and of the arithmetic.
type DType string

// The types.
const (
	Float32 DType = "float32"
	Float64 DType = "float64"
)

var graphTypes = map[DType]dtypes.DType{Float32: dtypes.Float32, Float64: dtypes.Float64}

// Precision is that of float32 matrix products and convolutions.
type Precision string

// The precisions. The last two trade digits for speed, and need XLA.
const (
	Full     Precision = "full"
	TF32     Precision = "tf32" // CUDA only.
	BFloat16 Precision = "bfloat16"
)

// Recipe says how to train. Start from DefaultRecipe. Conventions are PyTorch's, and
// docs/training.md has the formulas.
type Recipe struct {
	TrainSize      int           `json:"train_size"` // 0 takes all the rows there are.
	TestSize       int           `json:"test_size"`  // Likewise.
	ValidationSize int           `json:"validation_size"`
	DataSeed       uint64        `json:"data_seed"`   // Draws the subsets, the label noise and the swaps.
	LabelNoise     float64       `json:"label_noise"` // The chance that a label is redrawn.
	Normalize      Normalization `json:"normalize"`
	Crop           int           `json:"crop,omitzero"` // The side of a central square; 0 keeps the image whole.
	Augment        Augment       `json:"augment"`

	Model      models.Model      `json:"model"`
	Activation models.Activation `json:"activation"`
	Dropout    float64           `json:"dropout"`
	Init       string            `json:"init,omitzero"` // A safetensors file of initial weights.
	Loss       Loss              `json:"loss"`
	DType      DType             `json:"dtype"`
	Precision  Precision         `json:"precision"`

	Optimizer Optimizer `json:"optimizer"`
	Tuning
	WeightDecay float64  `json:"weight_decay"` // λw is added to every gradient.
	Schedule    Schedule `json:"schedule"`
	Warmup      int      `json:"warmup"` // Steps over which the rate rises from 0.
	Noise       Noise    `json:"noise,omitzero"`
	NoiseScale  float64  `json:"noise_scale,omitzero"`
	// Perturb is the length of a random jump, made once the gradient's norm has stayed under
	// PerturbBelow for PerturbAfter steps. 0 makes none.
	Perturb      float64 `json:"perturb,omitzero"`
	PerturbBelow float64 `json:"perturb_below,omitzero"`
	PerturbAfter int     `json:"perturb_after,omitzero"`
	// AverageFrom, if set, makes the model the mean of the iterates after that many steps.
	AverageFrom *int `json:"average_from,omitzero"`
	// ChooseIterate, if positive, is the δ of Madden's rule: the model is the best of ⌈ln(1/δ)⌉ random
	// iterates, by their gradients on ChooseSample rows.
	ChooseIterate float64 `json:"choose_iterate,omitzero"`
	ChooseSample  int     `json:"choose_sample,omitzero"`
	// ChooseAmong is filled in with the steps. The iterates drawn depend on it, so such a run cannot be lengthened.
	ChooseAmong int `json:"choose_among,omitzero"`

	BatchSize int      `json:"batch_size"` // The training set's size or more means the full batch.
	Epochs    int      `json:"epochs,omitzero"`
	Steps     int      `json:"steps,omitzero"` // If positive, it replaces Epochs.
	Sampling  Sampling `json:"sampling"`
	Seed      uint64   `json:"seed"` // Draws everything in training.

	customLoss *LossFunc
	customRule *customRule
	objective  *Objective // A Solver's, in place of the model and the loss.
}

func (r Recipe) convolves() bool { return r.objective == nil && !r.Model.CanStack() }

// DefaultRecipe returns the recipe that the command uses when given no flags.
func DefaultRecipe() Recipe {
	return Recipe{
		Normalize: NormalizeChannel,
		Model:     models.MLP(128), Activation: models.ReLU, Loss: CrossEntropy, DType: Float32, Precision: Full,
		Optimizer: Momentum, Schedule: Schedule{Kind: Constant},
		NoiseScale: 0.01, PerturbBelow: 1e-4, PerturbAfter: 10,
		BatchSize: 128, Epochs: 5, Sampling: Shuffle,
	}
}

func (r Recipe) sizes(spareRows bool) data.Sizes {
	return data.Sizes{Train: r.TrainSize, Test: r.TestSize, Validation: r.ValidationSize, Spare: spareRows, Seed: r.DataSeed}
}

// resolve fills in the sizes, the steps and the optimizer's defaults, and zeroes what is not used,
// so that recipes which give the same runs are equal.
func (r Recipe) resolve(trainSize, testSize int) (Recipe, error) {
	r.TrainSize, r.TestSize, r.BatchSize = trainSize, testSize, min(r.BatchSize, trainSize)
	if r.Steps > 0 {
		r.Epochs = 0
	} else if r.Steps = r.stepsIn(r.Epochs); r.Steps > maxSteps {
		return r, fault.Input("--epochs %d is %d steps, and a run may have %d", r.Epochs, r.Steps, maxSteps)
	}
	if r.AverageFrom != nil && *r.AverageFrom >= r.Steps {
		return r, fault.Input("--average-from %d leaves none of the %d steps to average", *r.AverageFrom, r.Steps)
	}
	r.Tuning = r.withDefaults(r.optimizerSpec().defaults)
	if r.Noise == (Noise{}) {
		r.NoiseScale = 0
	}
	if r.Perturb == 0 {
		r.PerturbBelow, r.PerturbAfter = 0, 0
	}
	r.ChooseSample, r.ChooseAmong = min(cmp.Or(r.ChooseSample, defaultChooseSample), r.TrainSize), r.Steps
	if r.ChooseIterate == 0 {
		r.ChooseSample, r.ChooseAmong = 0, 0
	}
	return r, nil
}

// stepsIn returns the steps after which a resolved recipe has finished so many epochs.
func (r Recipe) stepsIn(epochs int) int { return (epochs*r.TrainSize + r.BatchSize - 1) / r.BatchSize }
