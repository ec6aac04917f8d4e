package audit

import (
	"context"
	"fmt"
	"strings"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/train"
)

// DatasetFigures are those of one draw of the training set.
type DatasetFigures struct {
	DataSeed uint64 `json:"data_seed"`
	Headline
}

// Each draw has seeds of its own, so that the draws share nothing but the pool of rows.
const seedsPerDataset = maxRuns

func overDatasets(ctx context.Context, set *data.Set, recipe train.Recipe, plan StabilityPlan, options train.Options) (*StabilityResult, error) {
	repetitions := make([]repetition, plan.Datasets)
	for i := range repetitions {
		r := recipe
		r.DataSeed, r.Seed = r.DataSeed+uint64(i), r.Seed+uint64(i)*seedsPerDataset
		repetitions[i] = repetition{fmt.Sprint("data-seed-", r.DataSeed), r}
	}
	each := plan
	each.Datasets = 0
	subject := train.Subject{Kind: stabilityKind, Set: set, Recipe: &recipe, Variant: "over --datasets"}
	if plan.Sizes != nil {
		subject.Variant += " and --sizes"
	}
	return repeat(ctx, subject, each, repetitions, options, func(results []*StabilityResult) *StabilityResult {
		result := pool(results)
		result.Plan = plan
		warnings := notes{}
		warnings.addIf(5*result.Recipe.TrainSize > set.Train.Len(), "each draw takes %d of the %d rows, so the draws overlap and the intervals over them "+
			"are too narrow for fresh data; a smaller --train-size cures that", result.Recipe.TrainSize, set.Train.Len())
		result.Warnings = warnings
		return result
	})
}

// pool turns the first result into one over all of them.
func pool(results []*StabilityResult) *StabilityResult {
	result := results[0]
	var datasets []DatasetFigures
	var bases []BaseRun
	var neighbors []NeighborRun
	var slots [][]slot
	diverged := []DivergedRun{}
	for i, r := range results {
		datasets, diverged = append(datasets, DatasetFigures{r.Recipe.DataSeed, r.headline()}), append(diverged, r.Diverged...)
		for _, base := range r.Bases {
			base.Dataset = i
			bases = append(bases, base)
		}
		for _, neighbor := range r.Neighbors {
			neighbor.Dataset = i
			neighbors = append(neighbors, neighbor)
		}
		slots = append(slots, r.slots())
	}
	for at, first := range slots[0] {
		var means []float64
		var runs int
		for _, ofDraw := range slots {
			if e := *ofDraw[at].estimate; e != nil {
				means, runs = append(means, e.Mean), runs+e.N
			}
		}
		pooled := stats.Over("datasets", means, first.limits)
		if own := *first.estimate; own != nil && strings.Contains(own.Over, testExamples) { // The draws may share those.
			pooled = pooled.Widened(own, first.limits)
			pooled.Over = "datasets and " + testExamples
		}
		if *first.estimate = pooled; pooled != nil {
			pooled.N = runs
		}
	}
	pooled := *result
	pooled.Datasets, pooled.Bases, pooled.Neighbors, pooled.Diverged = datasets, bases, neighbors, diverged
	pooled.Stability.UniformAt, pooled.Verdict = nil, judge(pooled.Stability.Distance, pooled.Controls)
	return &pooled
}

// slot is where a result keeps an estimate.
type slot struct {
	estimate **Estimate
	limits   stats.Range
}

// slots lists them all, in an order that depends only on the recipe and the plan.
func (r *StabilityResult) slots() (slots []slot) {
	add := func(limits stats.Range, estimates ...**Estimate) {
		for _, e := range estimates {
			slots = append(slots, slot{e, limits})
		}
	}
	figures := func(gap *Gap, sets ...*Performance) {
		add(stats.Real, &gap.Loss)
		add(signedRate, &gap.Error)
		for _, p := range sets {
			if p != nil {
				add(stats.NonNegative, &p.Loss)
				add(stats.Rate, &p.Accuracy)
			}
		}
	}
	distances := func(end *Distances, path []StepDistances) {
		add(stats.NonNegative, &end.Distance, &end.NormalizedDistance)
		for i := range path {
			add(stats.NonNegative, &path[i].Distance, &path[i].NormalizedDistance)
		}
	}
	figures(&r.Gap, &r.Train, &r.Test, r.Validation, r.NoisyTest)
	add(stats.Real, &r.Stability.OnAverage, &r.Stability.Uniform)
	for _, c := range r.comparisons() {
		add(stats.Rate, &c.Disagreement)
		add(stats.NonNegative, &c.LossChange)
		distances(&c.Distances, c.OverTime)
		for i := range c.Layers {
			distances(&c.Layers[i].Distances, c.Layers[i].OverTime)
		}
	}
	for i := range r.AlongTraining {
		at := &r.AlongTraining[i]
		figures(&at.Gap, &at.Train, &at.Test)
		add(stats.NonNegative, &at.Distance)
		add(stats.Real, &at.OnAverage)
	}
	if r.Scaling != nil {
		add(stats.Real, &r.Scaling.Slope)
		for i := range r.Scaling.Sizes {
			at := &r.Scaling.Sizes[i]
			figures(&at.Gap, &at.Test)
			add(stats.NonNegative, &at.Distance, &at.LossChange)
			add(stats.Rate, &at.Disagreement)
			add(stats.Real, &at.OnAverage)
		}
	}
	return slots
}

// comparisons returns the neighbours' and then any controls', in the order of changes.
func (r *StabilityResult) comparisons() []*Comparison {
	if c := r.Controls; c != nil {
		return []*Comparison{&r.Stability.Comparison, &c.Identical, &c.Nudge, &c.Reorder, &c.Reseed}
	}
	return []*Comparison{&r.Stability.Comparison}
}
