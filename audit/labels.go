package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/train"
)

// LabelsPlan says under which conditions a recipe is trained. The true labels are always one of them.
type LabelsPlan struct {
	// Corruption lists the chances that a label is redrawn. 1 is random labels.
	Corruption []float64 `json:"corruption"`
	// Inputs lists ways to replace the inputs, under the true labels.
	Inputs []train.Scramble `json:"inputs"`
	// Seeds is how often each condition is trained. The seeds count up from the recipe's.
	Seeds int `json:"seeds"`
	// FitAt is the training accuracy that counts as a fit.
	FitAt float64 `json:"fit_at"`
	// StopAt, if positive, ends a run at that training accuracy. It is at least FitAt.
	StopAt float64 `json:"stop_at,omitzero"`
}

// DefaultLabelsPlan returns the plan that the command uses when given no flags.
func DefaultLabelsPlan() LabelsPlan {
	return LabelsPlan{
		Corruption: []float64{0, 0.5, 1}, Inputs: []train.Scramble{train.ShuffledPixels, train.RandomPixels, train.GaussianPixels},
		Seeds: 4, FitAt: 0.999,
	}
}

const maxConditions, maxSeeds = 1000, 10_000

// Check reports a plan that cannot be right, whatever the data.
func (p LabelsPlan) Check() error {
	for _, chance := range p.Corruption {
		if !(chance >= 0 && chance <= 1) {
			return fault.Input("--corruption has %v, and each must be from 0 to 1", chance)
		}
	}
	for _, inputs := range p.Inputs {
		if !slices.Contains(DefaultLabelsPlan().Inputs, inputs) {
			return fault.Input("--inputs %q is unknown: use shuffled, random, gaussian or none", inputs)
		}
	}
	switch {
	case len(p.Corruption) > maxConditions:
		return fault.Input("--corruption lists %d rates, and may list %d", len(p.Corruption), maxConditions)
	case p.Seeds < 1 || p.Seeds > maxSeeds:
		return fault.Input("--seeds is %d, and must be from 1 to %d", p.Seeds, maxSeeds)
	case !(p.FitAt > 0 && p.FitAt <= 1):
		return fault.Input("--fit-at is %v, and must be a fraction above 0 and at most 1", p.FitAt)
	case p.StopAt != 0 && !(p.StopAt >= p.FitAt && p.StopAt <= 1):
		return fault.Input("the accuracy to stop at is %v, and must be from that of the fit to 1", p.StopAt)
	}
	return nil
}

// conditions lists each once: the true labels, more and more corruption, and then the inputs.
func (p LabelsPlan) conditions() (conditions []Condition) {
	for _, chance := range slices.Compact(slices.Sorted(slices.Values(append([]float64{0}, p.Corruption...)))) {
		name := cmp.Or(map[float64]string{0: "true-labels", 1: "random-labels"}[chance], fmt.Sprint("corrupted-", chance))
		conditions = append(conditions, Condition{Name: name, Corruption: math.Abs(chance)})
	}
	for _, inputs := range DefaultLabelsPlan().Inputs {
		if slices.Contains(p.Inputs, inputs) {
			conditions = append(conditions, Condition{Name: string(inputs) + "-pixels", Inputs: inputs})
		}
	}
	return conditions
}

// Runs returns how many trainings the plan makes.
func (p LabelsPlan) Runs() int { return len(p.conditions()) * p.Seeds }

// Labels asks whether the recipe would have fitted noise as well as it fits the true labels (Zhang et al. 2017).
// Runs that diverge are listed in the result and left out of its figures. It fails if all do.
func Labels(ctx context.Context, set *data.Set, recipe train.Recipe, plan LabelsPlan, options train.Options) (_ *LabelsResult, err error) {
	if err := plan.Check(); err != nil {
		return nil, err
	}
	if recipe.LabelNoise != 0 {
		return nil, fault.Input("this audit redraws the labels itself: list %v in --corruption instead of --label-noise", recipe.LabelNoise)
	}
	runs, err := seedRuns(recipe.Seed, plan.Seeds)
	if err != nil {
		return nil, err
	}
	rule := train.FitRule{Accuracy: plan.FitAt, StopAt: plan.StopAt}
	study, err := train.NewStudy(train.Subject{Kind: "labels", Set: set, Recipe: &recipe, Variant: plan.variant()}, options)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, study.Close()) }()

	conditions := plan.conditions()
	trained, parts := make([]trainedCondition, len(conditions)), make([]train.Part, len(conditions))
	for i, condition := range conditions {
		parts[i] = train.Part{Name: condition.Name, Runs: plan.Seeds, Do: func(ctx context.Context, options train.Options) (err error) {
			trained[i], err = trainCondition(ctx, set, recipe, condition, rule, runs, options)
			return err
		}}
	}
	if err := study.Do(ctx, parts); err != nil {
		return nil, err
	}
	result, err := summarizeLabels(study.HeaderLike(trained[0].Header), plan, trained, set.Outputs())
	if err != nil {
		return nil, err
	}
	return result, study.Save(result, result.conditionTable(), result.curveTable())
}

func (p LabelsPlan) variant() string {
	if p.StopAt > 0 {
		return fmt.Sprintf("of --fit-at %v --stop-at-fit (at %v)", p.FitAt, p.StopAt)
	}
	return fmt.Sprint("of --fit-at ", p.FitAt)
}

// trainedCondition is also the result in the condition's own folder.
type trainedCondition struct {
	train.Header
	Condition Condition `json:"condition"`
}

func trainCondition(ctx context.Context, set *data.Set, recipe train.Recipe, condition Condition, rule train.FitRule, runs []train.Run,
	options train.Options,
) (_ trainedCondition, err error) {
	recipe.LabelNoise = condition.Corruption
	executor, err := train.NewExecutor(ctx, set, recipe, train.Job{Kind: "condition", Scramble: condition.Inputs, Fit: &rule}, options)
	if err != nil {
		return trainedCondition{}, err
	}
	defer func() { err = errors.Join(err, executor.Close()) }()
	records, err := executor.Execute(ctx, runs)
	if err != nil {
		return trainedCondition{}, err
	}
	trained := trainedCondition{executor.Header(), condition}
	trained.Condition.summarize(records, set.Outputs(), trained.Recipe.TrainSize)
	return trained, executor.Save(trained)
}
