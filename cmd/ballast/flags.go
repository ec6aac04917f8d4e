package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/ballast/ballast/audit"
	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/models"
	"github.com/ballast/ballast/train"
)

type machineFlags struct {
	Backend string `group:"Running" default:"auto" help:"auto, go, xla:cpu, xla:cuda or xla:PATH."`
	Workers *int   `group:"Running" placeholder:"N" help:"Runs that compute at a time (default: enough to fill the cores or the GPUs)."`
}

func (f machineFlags) options(screen *console) (o train.Options, err error) {
	o = train.Options{Backend: f.Backend, Progress: screen.showTraining, Notify: screen.announce}
	return o, setPositive(&o.Workers, f.Workers, "workers")
}

// recipeFlags are shared by train and every audit. A pointer is nil if its flag was not given.
type recipeFlags struct {
	sourceFlags
	TrainSize      *int                `group:"Data" placeholder:"N" help:"Train on a random subset."`
	TestSize       *int                `group:"Data" placeholder:"N" help:"Test on a random subset."`
	ValidationSize int                 `group:"Data" placeholder:"N" help:"Training rows to hold out for validation."`
	DataSeed       uint64              `group:"Data" default:"0" help:"Draws the subsets, the label noise and the swaps."`
	LabelNoise     float64             `group:"Data" placeholder:"P" help:"Chance that a label is redrawn at random."`
	Normalize      train.Normalization `group:"Data" default:"${normalize}" help:"channel, image, unit or none."`
	Crop           int                 `group:"Data" placeholder:"N" help:"Use each image's central N×N pixels."`
	Augment        train.Augment       `group:"Data" placeholder:"crop,flip" help:"Crop or flip training images at random."`
	downloadFlags

	Model      string            `group:"Model" default:"${model}" predictor:"model" help:"${models}."`
	Activation models.Activation `group:"Model" default:"${activation}" help:"relu, gelu, softplus or tanh."`
	Dropout    float64           `group:"Model" placeholder:"P" help:"Share of units to drop."`
	Init       string            `group:"Model" placeholder:"FILE" help:"Start from the weights in a safetensors file."`
	Loss       train.Loss        `group:"Model" default:"${loss}" help:"cross-entropy or mse."`
	DType      train.DType       `group:"Model" name:"dtype" default:"${dtype}" help:"float32 or float64."`
	Precision  train.Precision   `group:"Model" default:"${precision}" help:"Of float32 products: full, or on XLA bfloat16 or (CUDA) tf32."`

	Optimizer     train.Optimizer `group:"Optimizer" default:"${optimizer}" predictor:"optimizer" help:"sgd, momentum, nesterov or adam; or a line search: armijo, goldstein, armijo-polyak, armijo-nesterov or extragradient."`
	Lr            *float64        `group:"Optimizer" placeholder:"RATE" help:"Learning rate (default: 0.01; adam 0.001)."`
	Momentum      *float64        `group:"Optimizer" placeholder:"MU" help:"Momentum (default: 0.9; armijo-polyak 0.6)."`
	WeightDecay   float64         `group:"Optimizer" default:"0" help:"λ; λw is added to every gradient."`
	Schedule      train.Schedule  `group:"Optimizer" default:"${schedule}" help:"constant, exponential:FACTOR, step:EPOCHS,FACTOR, cosine, inverse (c/t) or inverse-sqrt (c/√t)."`
	Warmup        int             `group:"Optimizer" placeholder:"STEPS" help:"Raise the rate from 0 over these steps."`
	MaxStep       *float64        `group:"Optimizer" placeholder:"10" help:"Largest step that a line search tries."`
	FirstStep     *float64        `group:"Optimizer" placeholder:"1" help:"A line search's step before the first batch."`
	SearchC       *float64        `group:"Optimizer" placeholder:"C" help:"Constant of a line search's test (default: 0.1; armijo-nesterov 0.5, extragradient 0.9)."`
	Reset         train.Reset     `group:"Optimizer" placeholder:"RULE" help:"keep, restart or grow the step before each search (default: grow for armijo and extragradient, otherwise keep)."`
	Noise         train.Noise     `group:"Optimizer" placeholder:"KIND" help:"Add gaussian, sub-weibull:THETA or stable:ALPHA noise to every gradient."`
	NoiseScale    float64         `group:"Optimizer" default:"${noise_scale}" help:"Size of that noise."`
	Perturb       float64         `group:"Optimizer" placeholder:"LENGTH" help:"Jump this far at random when the gradient stays tiny."`
	PerturbBelow  float64         `group:"Optimizer" default:"${perturb_below}" help:"Gradient norm that counts as tiny."`
	PerturbAfter  int             `group:"Optimizer" default:"${perturb_after}" help:"Steps for which it must stay so."`
	AverageFrom   *int            `group:"Optimizer" placeholder:"STEP" help:"Return the mean of the iterates after this step."`
	ChooseIterate *float64        `group:"Optimizer" placeholder:"DELTA" help:"Return the best of ⌈ln(1/DELTA)⌉ random iterates, by their gradients (Madden's rule)."`
	ChooseSample  *int            `group:"Optimizer" placeholder:"4096" help:"Rows that those gradients are taken on."`

	BatchSize int            `group:"Length" default:"${batch_size}" help:"The training set's size or more means the full batch."`
	Epochs    *int           `group:"Length" xor:"length" placeholder:"${epochs}" help:"Passes over the training set."`
	Steps     *int           `group:"Length" xor:"length" placeholder:"N" help:"Steps, instead of epochs."`
	Sampling  train.Sampling `group:"Length" default:"${sampling}" help:"shuffle or replacement."`
	Seed      uint64         `group:"Length" default:"0" help:"Draws everything in training."`

	machineFlags
	Stack  *int      `group:"Running" placeholder:"N" help:"Runs in one graph, on XLA (default: by the model's size on a GPU, otherwise 1)."`
	Shard  shardFlag `group:"Running" placeholder:"I/N" help:"Do one share of the runs. In a Slurm job array: auto, or auto/N."`
	Out    string    `group:"Running" placeholder:"DIR" help:"Run folder (default: one under runs/, named after the recipe)."`
	Config string    `group:"Running" placeholder:"FILE.toml" help:"Read settings from a file; flags override it."`
	JSON   bool      `group:"Running" name:"json" help:"Print result.json instead of the summary."`
}

// flagDefaults gives the flags the library's defaults.
func flagDefaults() kong.Vars {
	r, p := train.DefaultRecipe(), audit.DefaultStabilityPlan()
	return kong.Vars{
		"sets": data.Names, "models": models.Names,
		"normalize": string(r.Normalize), "model": r.Model.String(), "activation": string(r.Activation),
		"loss": string(r.Loss), "dtype": string(r.DType), "precision": string(r.Precision),
		"optimizer": string(r.Optimizer), "schedule": r.Schedule.String(),
		"noise_scale": fmt.Sprint(r.NoiseScale), "perturb_below": fmt.Sprint(r.PerturbBelow), "perturb_after": fmt.Sprint(r.PerturbAfter),
		"batch_size": fmt.Sprint(r.BatchSize), "epochs": fmt.Sprint(r.Epochs), "sampling": string(r.Sampling),
		"neighbors": fmt.Sprint(p.Neighbors), "seeds": fmt.Sprint(p.Seeds), "controls": fmt.Sprint(p.Controls),
	}
}

// job is what the flags ask for.
type job struct {
	set     *data.Set
	recipe  train.Recipe
	options train.Options
}

// prepare checks the flags, and only then reads the data.
func (f *recipeFlags) prepare(ctx context.Context, screen *console) (job, error) {
	return f.prepareWith(ctx, screen, map[string]*data.Set{})
}

// prepareWith reads only data that is not among the sets yet.
func (f *recipeFlags) prepareWith(ctx context.Context, screen *console, sets map[string]*data.Set) (j job, err error) {
	if j.recipe, err = f.recipe(); err != nil {
		return j, err
	}
	if j.options, err = f.options(screen); err != nil {
		return j, err
	}
	j.options.Folder, j.options.Under, j.options.Shard = f.Out, "runs", f.Shard.Shard
	if err := setPositive(&j.options.Stack, f.Stack, "stack"); err != nil {
		return j, err
	}
	source := f.source(j.recipe.Loss == train.MSE)
	key := fmt.Sprintf("%#v", source)
	if j.set = sets[key]; j.set == nil {
		if j.set, err = data.Load(ctx, source, f.dataOptions(screen)); err != nil {
			return j, err
		}
		sets[key] = j.set
		screen.announce(j.set.String())
	}
	if ignored := j.recipe.Ignored(); ignored != "" {
		screen.announce(fmt.Sprintf("%s is ignored by --optimizer %s", ignored, j.recipe.Optimizer))
	}
	return j, nil
}

func (f *recipeFlags) recipe() (r train.Recipe, err error) {
	r = train.Recipe{
		ValidationSize: f.ValidationSize, DataSeed: f.DataSeed, LabelNoise: f.LabelNoise, Normalize: lower(f.Normalize), Crop: f.Crop, Augment: f.Augment,
		Activation: lower(f.Activation), Dropout: f.Dropout, Init: f.Init, Loss: lower(f.Loss), DType: lower(f.DType), Precision: lower(f.Precision),
		Optimizer: lower(f.Optimizer), Tuning: train.Tuning{Momentum: f.Momentum, Reset: lower(f.Reset)}, WeightDecay: f.WeightDecay,
		Schedule: f.Schedule, Warmup: f.Warmup, Noise: f.Noise, NoiseScale: f.NoiseScale,
		Perturb: f.Perturb, PerturbBelow: f.PerturbBelow, PerturbAfter: f.PerturbAfter, AverageFrom: f.AverageFrom,
		BatchSize: f.BatchSize, Epochs: train.DefaultRecipe().Epochs, Sampling: lower(f.Sampling), Seed: f.Seed,
	}
	r.Model, err = models.Parse(f.Model)
	err = cmp.Or(err,
		setPositive(&r.TrainSize, f.TrainSize, "train-size"), setPositive(&r.TestSize, f.TestSize, "test-size"),
		setPositive(&r.LearningRate, f.Lr, "lr"), setPositive(&r.MaxStep, f.MaxStep, "max-step"),
		setPositive(&r.FirstStep, f.FirstStep, "first-step"), setPositive(&r.SearchC, f.SearchC, "search-c"),
		setPositive(&r.ChooseIterate, f.ChooseIterate, "choose-iterate"), setPositive(&r.ChooseSample, f.ChooseSample, "choose-sample"),
		setPositive(&r.Epochs, f.Epochs, "epochs"), setPositive(&r.Steps, f.Steps, "steps"))
	return r, cmp.Or(err, r.Check())
}

func lower[T ~string](name T) T { return T(strings.ToLower(string(name))) }

// setPositive copies a flag that was given. It refuses 0, which the library would read as "not given".
func setPositive[T int | float64](setting, flag *T, name string) error {
	if flag == nil {
		return nil
	}
	if *setting = *flag; *flag > 0 {
		return nil
	}
	return fault.Input("--%s is %v, and must be above 0", name, *flag)
}
