package audit

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/train"
)

// Scaling is how stability changes with the training set's size n.
type Scaling struct {
	// Slope is the least-squares slope of log mean distance on log n: −1 if it falls like 1/n.
	// It is nil if a distance is 0.
	Slope *Estimate     `json:"slope"`
	Sizes []SizeFigures `json:"sizes"`
}

// Headline holds the main figures of one audit among several.
type Headline struct {
	Distance     *Estimate   `json:"distance"`
	Disagreement *Estimate   `json:"disagreement"`
	LossChange   *Estimate   `json:"loss_change"`
	OnAverage    *Estimate   `json:"on_average"`
	Gap          Gap         `json:"gap"`
	Test         Performance `json:"test"`
}

// SizeFigures are those of one training set's size.
type SizeFigures struct {
	Size int `json:"size"`
	Headline
}

func (r *StabilityResult) headline() Headline {
	s := r.Stability
	return Headline{s.Distance, s.Disagreement, s.LossChange, s.OnAverage, r.Gap, r.Test}
}

// repetition is one of several stability audits that share a folder.
type repetition struct {
	name   string
	recipe train.Recipe
}

// repeat runs a plan under each recipe, and saves what combine makes of the results.
func repeat(ctx context.Context, subject train.Subject, plan StabilityPlan, repetitions []repetition, options train.Options,
	combine func([]*StabilityResult) *StabilityResult,
) (_ *StabilityResult, err error) {
	if plan.Kind != "" || plan.At != "" || plan.Rows != nil {
		subject.Variant += fmt.Sprint(" with the swaps ", plan.Swapping)
	}
	study, err := train.NewStudy(subject, options)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, study.Close()) }()
	results, parts := make([]*StabilityResult, len(repetitions)), make([]train.Part, len(repetitions))
	for i, r := range repetitions {
		parts[i] = partFor(r.name, plan.Runs(), float64(r.recipe.TrainSize), Stability, subject.Set, r.recipe, plan, &results[i])
	}
	if err := study.Do(ctx, parts); err != nil {
		return nil, err
	}
	result := combine(results)
	result.Header = study.HeaderLike(result.Header)
	for _, other := range results {
		result.Warnings = appendNew(result.Warnings, other.Warnings...)
	}
	return result, study.Save(result, result.files()...)
}

func overSizes(ctx context.Context, set *data.Set, recipe train.Recipe, plan StabilityPlan, options train.Options) (*StabilityResult, error) {
	if recipe.TrainSize != 0 {
		return nil, fault.Input("--sizes takes the place of --train-size: give one of them")
	}
	smallest, largest := plan.Sizes[0], plan.Sizes[len(plan.Sizes)-1]
	split, err := set.Split(data.Sizes{Train: largest, Test: recipe.TestSize, Validation: recipe.ValidationSize, Spare: true})
	if err != nil {
		return nil, fault.Input("with --sizes up to %d: %w", largest, err)
	}
	if most := min(smallest, len(split.Spare)); plan.Neighbors > most {
		return nil, fault.Input("--neighbors is %d, and the same swaps at every size need at most %d: the smallest size, or the rows that the largest leaves spare",
			plan.Neighbors, most)
	}
	var repetitions []repetition
	for _, size := range slices.Backward(plan.Sizes) {
		r := repetition{fmt.Sprint("size-", size), recipe}
		r.recipe.TrainSize = size
		repetitions = append(repetitions, r)
	}
	each := plan
	each.Sizes = nil
	subject := train.Subject{Kind: stabilityKind, Set: set, Recipe: &recipe, Variant: "over --sizes"}
	return repeat(ctx, subject, each, repetitions, options, func(results []*StabilityResult) *StabilityResult {
		result := *results[0]
		result.Plan, result.Scaling = plan, &Scaling{Slope: slope(plan, results)}
		for _, r := range slices.Backward(results) {
			result.Scaling.Sizes = append(result.Scaling.Sizes, SizeFigures{r.Recipe.TrainSize, r.headline()})
		}
		return &result
	})
}

// slope gets its interval by the delta method: each pair of a seed and a neighbour contributes
// Σ cₙ(dₙ/d̄ₙ − 1), where the slope is Σ cₙ log d̄ₙ. A pair that diverged at any size is left out at all.
func slope(plan StabilityPlan, results []*StabilityResult) *Estimate {
	tables, logSizes := make([]stats.Table, len(results)), make([]float64, len(results))
	whole := stats.Filled(plan.Seeds, plan.Neighbors, 0)
	for i, r := range results {
		tables[i], logSizes[i] = r.neighborTable(func(n NeighborRun) float64 { return n.Distance }), math.Log(float64(r.Recipe.TrainSize))
		whole = whole.Plus(0, tables[i])
	}
	var squares float64
	centre := stats.Mean(logSizes)
	for _, logSize := range logSizes {
		squares += (logSize - centre) * (logSize - centre)
	}
	contributions := whole
	for i, table := range tables {
		weight, mean := (logSizes[i]-centre)/squares, whole.Plus(1, table).Mean()
		if !(mean > 0) {
			return nil
		}
		contributions = contributions.Plus(weight/mean, table).Plus(weight*(math.Log(mean)-1), stats.Filled(plan.Seeds, plan.Neighbors, 1))
	}
	return plan.overNeighbors(stats.Usual, contributions, stats.Real)
}

// neighborTable has a value for each seed and neighbour of one dataset, or NaN where that run is missing.
func (r *StabilityResult) neighborTable(of func(NeighborRun) float64) stats.Table {
	table := stats.Filled(r.Plan.Seeds, r.Plan.Neighbors, math.NaN())
	for _, n := range r.Neighbors {
		table[n.Seed-r.Recipe.Seed][n.Neighbor] = of(n)
	}
	return table
}
