package train

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/internal/factored"
	"github.com/ballast/ballast/internal/tensor"
)

// Optimizer names a way to update the weights.
type Optimizer string

// The optimizers. The first four follow a schedule; the others search for their step.
const (
	SGD            Optimizer = "sgd"
	Momentum       Optimizer = "momentum"
	Nesterov       Optimizer = "nesterov"
	Adam           Optimizer = "adam"
	Armijo         Optimizer = "armijo"
	Goldstein      Optimizer = "goldstein"
	ArmijoPolyak   Optimizer = "armijo-polyak"
	ArmijoNesterov Optimizer = "armijo-nesterov"
	Extragradient  Optimizer = "extragradient"
)

// Tuning holds the settings whose defaults depend on the optimizer. A zero takes the default.
type Tuning struct {
	LearningRate float64  `json:"lr,omitzero"`
	Momentum     *float64 `json:"momentum,omitzero"`
	// For line searches: the cap on the step, the step before the first search, the constant c of
	// the test, and what is done to the step before each search.
	MaxStep   float64 `json:"max_step,omitzero"`
	FirstStep float64 `json:"first_step,omitzero"`
	SearchC   float64 `json:"search_c,omitzero"`
	Reset     Reset   `json:"reset,omitzero"`
}

// An optimizer is a direction, a step rule and perhaps an extrapolation, each a stage.
// It reads only the settings that it has a default for.
type optimizerSpec struct {
	defaults Tuning
	stages   func(Recipe) []stage
}

func searching(c float64, reset Reset, momentum *float64) Tuning {
	return Tuning{MaxStep: 10, FirstStep: 1, SearchC: c, Reset: reset, Momentum: momentum}
}

var optimizers = map[Optimizer]optimizerSpec{
	SGD: {Tuning{LearningRate: 0.01}, func(Recipe) []stage { return []stage{scheduledStep{}} }},
	Momentum: {Tuning{LearningRate: 0.01, Momentum: new(0.9)}, func(r Recipe) []stage {
		return []stage{heavyBall{momentum: *r.Momentum}, scheduledStep{}}
	}},
	Nesterov: {Tuning{LearningRate: 0.01, Momentum: new(0.9)}, func(r Recipe) []stage {
		return []stage{heavyBall{momentum: *r.Momentum, lookAhead: true}, scheduledStep{}}
	}},
	Adam:      {Tuning{LearningRate: 0.001}, func(Recipe) []stage { return []stage{adam{}, scheduledStep{}} }},
	Armijo:    {searching(0.1, ResetGrow, nil), func(r Recipe) []stage { return []stage{newSearch(r, armijo)} }},
	Goldstein: {searching(0.1, ResetKeep, nil), func(r Recipe) []stage { return []stage{newSearch(r, goldstein)} }},
	ArmijoPolyak: {searching(0.1, ResetKeep, new(0.6)), func(r Recipe) []stage {
		return []stage{newSearch(r, armijo), polyak{*r.Momentum}}
	}},
	// With the usual c of 0.1 the step reaches 1.8/L, and acceleration diverges even on a quadratic.
	ArmijoNesterov: {searching(0.5, ResetKeep, nil), func(r Recipe) []stage { return []stage{newSearch(r, armijo), fista{}} }},
	Extragradient:  {searching(0.9, ResetGrow, nil), func(r Recipe) []stage { return []stage{newSearch(r, lipschitz)} }},
}

// Optimizers lists those that ballast has.
func Optimizers() []Optimizer { return slices.Sorted(maps.Keys(optimizers)) }

// withDefaults takes the default for each zero, and zeroes what has no default.
func (t Tuning) withDefaults(defaults Tuning) Tuning {
	t = Tuning{
		ifRead(t.LearningRate, defaults.LearningRate), ifRead(t.Momentum, defaults.Momentum), ifRead(t.MaxStep, defaults.MaxStep),
		ifRead(t.FirstStep, defaults.FirstStep), ifRead(t.SearchC, defaults.SearchC), ifRead(t.Reset, defaults.Reset),
	}
	if t.Momentum != nil {
		t.Momentum = new(*t.Momentum) // Results must not share the table's.
	}
	return t
}

func ifRead[T comparable](given, byDefault T) (value T) {
	if byDefault == value {
		return value
	}
	return cmp.Or(given, byDefault)
}

// Ignored names the settings that are given but that the optimizer does not read.
func (r Recipe) Ignored() string {
	switch defaults := r.optimizerSpec().defaults; {
	case defaults.LearningRate == 0 && r.LearningRate != 0:
		return "--lr"
	case defaults.MaxStep == 0 && (r.MaxStep != 0 || r.FirstStep != 0 || r.SearchC != 0 || r.Reset != ""):
		return "--max-step, --first-step, --search-c or --reset"
	}
	return ""
}

// update is one step as it is being built. Each stage reads it and adds to it.
type update struct {
	f     objective
	here  point
	draws stepDraws
	idle  *graph.Node // True for the runs of a stack whose step will be discarded.

	direction nodes       // The weights move against it. It starts as the gradient.
	next      nodes       // The new weights, once the step rule has set them.
	stepSize  *graph.Node // The step rule's; 0 if it took no step.
}

// A stage is one part of an optimizer. All that it carries from step to step is its memory.
type stage interface {
	start(weights, statistics []tensor.Tensor) (memory []tensor.Tensor)
	apply(u *update, memory nodes) (newMemory nodes)
}

// A reporter is a stage that has something to tell of a run.
type reporter interface {
	report(memory []tensor.Tensor, into *OptimizerReport)
}

// OptimizerReport is what the optimizer did. A field is nil unless the recipe uses that feature.
type OptimizerReport struct {
	LineSearch *LineSearch `json:"line_search,omitempty"`
	Jumps      *int64      `json:"jumps,omitempty"` // Those of perturbed descent.
	Choice     *Choice     `json:"choice,omitempty"`
}

// gradientUse says what the recipe does with a batch's gradient.
func (r Recipe) gradientUse() factored.Use {
	switch {
	case r.WeightDecay != 0 || r.Noise != (Noise{}) || r.Perturb != 0:
		return factored.Anything
	case r.Optimizer == SGD:
		return factored.OneStep
	case r.Optimizer == Armijo || r.Optimizer == Goldstein || r.Optimizer == ArmijoPolyak:
		return factored.Search
	}
	return factored.Anything
}

// stagesOf lists a resolved recipe's stages in the order that they act.
func stagesOf(r Recipe) []stage {
	stages := r.optimizerSpec().stages(r)
	if r.Noise != (Noise{}) {
		if r.LearningRate > 0 {
			stages = append([]stage{r.Noise}, stages...)
		} else {
			stages = append(stages, r.Noise)
		}
	}
	if r.Perturb > 0 {
		stages = append(stages, perturbation{r.Perturb, r.PerturbBelow, r.PerturbAfter})
	}
	if r.AverageFrom != nil {
		stages = append(stages, averaging{*r.AverageFrom})
	}
	return stages
}

// scheduledStep is w ← w − ηd, with η from the schedule.
type scheduledStep struct{}

func (scheduledStep) start(_, _ []tensor.Tensor) []tensor.Tensor { return nil }

func (scheduledStep) apply(u *update, _ nodes) nodes {
	u.stepSize = like(u.here.loss, u.draws.number(drawnRate))
	u.next = u.here.weights.plus(graph.Neg(u.stepSize), u.direction)
	return nil
}
