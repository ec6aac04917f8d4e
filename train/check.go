package train

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/models"
)

const maxSteps = math.MaxInt32

// Check reports the first setting that cannot be right, whatever the data.
func (r Recipe) Check() error {
	lengths := fmt.Sprint("from 1 to ", maxSteps)
	return cmp.Or(
		require(r.LabelNoise >= 0 && r.LabelNoise <= 1, "label-noise", r.LabelNoise, "from 0 to 1"),
		oneOf("normalize", r.Normalize, NormalizeChannel, NormalizeImage, NormalizeUnit, NormalizeNone),
		notNegative("crop", r.Crop),
		r.Model.Check(),
		oneOf("activation", r.Activation, models.ReLU, models.GELU, models.Softplus, models.Tanh),
		belowOne("dropout", r.Dropout),
		require(r.Dropout == 0 || !r.Model.IsCustom(), "dropout", r.Dropout, "0 for a custom model, which does its own"),
		r.checkLossAndOptimizer(),
		oneOf("dtype", r.DType, Float32, Float64),
		oneOf("precision", r.Precision, Full, TF32, BFloat16),
		require(r.Precision == Full || r.DType == Float32, "dtype", r.DType, "float32 under --precision "+string(r.Precision)),
		r.checkTuning(),
		notNegative("weight-decay", r.WeightDecay),
		r.Schedule.check(),
		notNegative("warmup", r.Warmup),
		r.Noise.check(),
		notNegative("noise-scale", r.NoiseScale),
		notNegative("perturb", r.Perturb),
		notNegative("perturb-below", r.PerturbBelow),
		require(r.Perturb == 0 || r.PerturbAfter > 0, "perturb-after", r.PerturbAfter, "at least 1"),
		notNegative("average-from", *cmp.Or(r.AverageFrom, new(0))),
		require(r.ChooseIterate == 0 || r.ChooseIterate >= leastChooseDelta && r.ChooseIterate < 1, "choose-iterate", r.ChooseIterate, "at least 1e-9 and below 1"),
		require(r.ChooseIterate == 0 || r.AverageFrom == nil, "choose-iterate", r.ChooseIterate, "left out under --average-from"),
		notNegative("choose-sample", r.ChooseSample),
		require(r.BatchSize > 0, "batch-size", r.BatchSize, "at least 1"),
		require(r.Steps >= 0 && r.Steps <= maxSteps, "steps", r.Steps, lengths),
		require(r.Steps > 0 || r.Epochs > 0 && r.Epochs <= maxSteps, "epochs", r.Epochs, lengths),
		oneOf("sampling", r.Sampling, Shuffle, Replacement),
	)
}

// checkTuning refuses what would change the meaning of a run if it were ignored.
func (r Recipe) checkTuning() error {
	switch defaults := r.optimizerSpec().defaults; {
	case defaults.Momentum == nil && r.Momentum != nil && *r.Momentum != 0:
		return fault.Input("--optimizer %s has no --momentum: use --optimizer momentum, nesterov or armijo-polyak", r.Optimizer)
	case defaults.LearningRate == 0 && (r.Schedule.Kind != Constant || r.Warmup > 0):
		return fault.Input("--optimizer %s finds its own step, and takes no --schedule or --warmup", r.Optimizer)
	case r.Optimizer == Goldstein && r.SearchC >= 0.5:
		return fault.Input("--search-c is %g, and goldstein needs it below 0.5", r.SearchC)
	}
	return cmp.Or(
		notNegative("lr", r.LearningRate),
		belowOne("momentum", *cmp.Or(r.Momentum, new(0.0))),
		notNegative("max-step", r.MaxStep),
		notNegative("first-step", r.FirstStep),
		belowOne("search-c", r.SearchC),
		oneOf("reset", cmp.Or(r.Reset, ResetGrow), ResetKeep, ResetRestart, ResetGrow),
	)
}

// checkAgainst reports a setting that does not suit the data.
func (r Recipe) checkAgainst(schema data.Schema) error {
	switch {
	case schema.IsRegression() && r.Loss == CrossEntropy:
		return fault.Input("column %q holds quantities, not classes: use --loss mse, or another --target", schema.Targets[0])
	case schema.IsRegression() && r.LabelNoise > 0:
		return fault.Input("--label-noise redraws classes, and column %q holds quantities", schema.Targets[0])
	case !schema.IsImages() && (r.Crop > 0 || r.Augment != Augment{}):
		return fault.Input("--crop and --augment need images, and this data is a table")
	case schema.IsImages() && r.Crop > min(schema.Shape[1], schema.Shape[2]):
		return fault.Input("--crop %d is larger than the images, which are %d×%d", r.Crop, schema.Shape[1], schema.Shape[2])
	}
	return nil
}

func require[T int | float64 | DType](holds bool, flag string, value T, wanted string) error {
	if holds {
		return nil
	}
	return fault.Input("--%s is %v, and must be %s", flag, value, wanted)
}

func notNegative[T int | float64](flag string, value T) error {
	return require(value >= 0 && float64(value) <= math.MaxFloat32, flag, value, "finite and not negative")
}

func belowOne(flag string, value float64) error {
	return require(value >= 0 && value < 1, flag, value, "at least 0 and below 1")
}

func oneOf[T ~string](flag string, value T, choices ...T) error {
	if slices.Contains(choices, value) {
		return nil
	}
	return fault.Input("--%s %q is unknown%s: use one of %v", flag, value, fault.Suggest(value, choices...), choices)
}
