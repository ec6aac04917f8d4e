package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/train"
)

// Preset is one of the battery's fixed sizes.
type Preset string

// The presets. In one folder, each reuses the runs of the smaller ones.
const (
	Quick    Preset = "quick"
	Standard Preset = "standard"
	Thorough Preset = "thorough"
)

type batteryPlan struct {
	stability    StabilityPlan
	labels       LabelsPlan
	memorization MemorizationPlan
	noise        NoisePlan
}

func (p Preset) plan() (batteryPlan, error) {
	b := batteryPlan{DefaultStabilityPlan(), DefaultLabelsPlan(), DefaultMemorizationPlan(), DefaultNoisePlan()}
	switch b.noise.Checkpoints = 3; p {
	case Quick:
		b.stability, b.memorization.Models = StabilityPlan{Neighbors: 16, Seeds: 3, Controls: 2}, 24
		b.labels.Corruption, b.labels.Inputs, b.labels.Seeds, b.noise.Checkpoints = []float64{0, 1}, []train.Scramble{}, 3, 1
	case Standard:
	case Thorough:
		b.stability, b.memorization.Models = StabilityPlan{Neighbors: 128, Seeds: 8, Controls: 8}, 500
		b.labels.Corruption, b.labels.Seeds, b.noise.Checkpoints = []float64{0, 0.25, 0.5, 0.75, 1}, 8, 9
	default:
		return b, fault.Input("the preset %q is unknown: use quick, standard or thorough", p)
	}
	return b, nil
}

// Runs returns how many trainings the preset makes for a classifier.
func (p Preset) Runs() int {
	b, _ := p.plan()
	return b.stability.Runs() + b.labels.Runs() + b.memorization.Models + 1
}

// BatteryResult is what the four audits found, on one training set.
type BatteryResult struct {
	train.Header
	Plan struct {
		Preset Preset `json:"preset"`
	} `json:"plan"`
	Findings []Finding `json:"findings"`

	Stability *StabilityResult `json:"stability"`
	// Labels and Memorization are nil for a regression.
	Labels       *LabelsResult       `json:"labels"`
	Memorization *MemorizationResult `json:"memorization"`
	Noise        *NoiseResult        `json:"noise"`
	Warnings     []string            `json:"warnings"`
}

const batteryKind = "battery"

// Battery runs the audits of stability, random labels, memorization and gradient noise on a recipe.
// Each has a folder under the battery's, in which its own command can extend it.
func Battery(ctx context.Context, set *data.Set, recipe train.Recipe, preset Preset, options train.Options) (_ *BatteryResult, err error) {
	plan, err := preset.plan()
	if err != nil {
		return nil, err
	}
	runCost, trainSize, err := train.Estimate(set, recipe)
	if err != nil {
		return nil, err
	}
	study, err := train.NewStudy(train.Subject{Kind: batteryKind, Set: set, Recipe: &recipe}, options)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, study.Close()) }()

	r := &BatteryResult{Warnings: []string{}}
	r.Plan.Preset, recipe.TrainSize = preset, trainSize // So that the audits which need no spare rows train on the same ones.
	parts := []train.Part{partFor("stability", plan.stability.Runs(), runCost, Stability, set, recipe, plan.stability, &r.Stability)}
	if !set.IsRegression() {
		clean := recipe
		if clean.LabelNoise = 0; recipe.LabelNoise > 0 {
			plan.labels.Corruption = append(plan.labels.Corruption, recipe.LabelNoise)
		}
		parts = append(parts, partFor("labels", plan.labels.Runs(), 1.3*runCost, Labels, set, clean, plan.labels, &r.Labels),
			partFor("memorization", plan.memorization.Models, 0.8*runCost, Memorization, set, recipe, plan.memorization, &r.Memorization))
	}
	noiseCost := runCost + float64(plan.noise.Checkpoints)*(batchesBudget+batchSmoothnessBudget)
	parts = slices.Insert(parts, 1, partFor(fmt.Sprint("noise-", plan.noise.Checkpoints), 1, noiseCost, Noise, set, recipe, plan.noise, &r.Noise))
	if err := study.Do(ctx, parts); err != nil {
		return nil, err
	}
	r.Header, r.Findings = study.HeaderLike(r.Stability.Header), slices.Concat(r.Stability.Digest(), r.Labels.Digest(), r.Memorization.Digest(), r.Noise.Digest())
	warnings := slices.Concat(r.Stability.Warnings, cmp.Or(r.Labels, &LabelsResult{}).Warnings, cmp.Or(r.Memorization, &MemorizationResult{}).Warnings, r.Noise.Warnings)
	if set.IsRegression() {
		warnings = append(warnings, "random labels and memorization take classes, and are left out for a regression")
	}
	r.Warnings = appendNew(r.Warnings, warnings...)
	return r, study.Save(r, cmp.Or(r.Memorization, &MemorizationResult{}).gallery)
}

// partFor runs an audit as a study's part, and leaves its result in a slot.
func partFor[Plan, Result any](name string, runs int, cost float64, audit func(context.Context, *data.Set, train.Recipe, Plan, train.Options) (Result, error),
	set *data.Set, recipe train.Recipe, plan Plan, into *Result,
) train.Part {
	return train.Part{Name: name, Runs: runs, Cost: cost, Do: func(ctx context.Context, options train.Options) (err error) {
		*into, err = audit(ctx, set, recipe, plan, options)
		return err
	}}
}

func appendNew(list []string, texts ...string) []string {
	for _, text := range texts {
		if !slices.Contains(list, text) {
			list = append(list, text)
		}
	}
	return list
}
