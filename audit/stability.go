// Package audit measures how far a recipe's results can be trusted, by training it many times.
// docs/method.md defines every figure.
package audit

import (
	"context"
	"errors"
	"slices"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/train"
)

// StabilityPlan says how many runs a stability audit makes.
type StabilityPlan struct {
	// Neighbors is the number of datasets that differ from the training set in one example.
	Neighbors int `json:"neighbors"`
	// Seeds is how often each is trained. The seeds count up from the recipe's.
	Seeds int `json:"seeds"`
	// Controls is the number of nudges for each seed, and the least number of reorderings and of
	// other seeds in all. Each seed is also retrained once. 0 leaves all four controls out.
	Controls int `json:"controls"`
	// Swapping says how the neighbours differ. Its Rows, if given, take the place of Neighbors.
	train.Swapping
	// Sizes repeats the audit on nested training sets, with the same swaps.
	Sizes []int `json:"sizes,omitzero"`
	// Datasets, if above 1, repeats it on that many draws of the training set. The data seeds count up from the recipe's.
	Datasets int `json:"datasets,omitzero"`
}

// DefaultStabilityPlan returns the plan that the command uses when given no flags.
func DefaultStabilityPlan() StabilityPlan { return StabilityPlan{Neighbors: 32, Seeds: 4, Controls: 4} }

const maxRuns = 1_000_000

// Check reports a plan that cannot be right, whatever the data.
func (p StabilityPlan) Check() error {
	switch runs := float64(p.Seeds) * (float64(p.Neighbors) + float64(p.Controls)) * float64(max(len(p.Sizes), 1)) * float64(max(p.Datasets, 1)); {
	case p.Neighbors < 1:
		return fault.Input("--neighbors is %d, and must be at least 1", p.Neighbors)
	case p.Seeds < 1:
		return fault.Input("--seeds is %d, and must be at least 1", p.Seeds)
	case p.Controls < 0:
		return fault.Input("--controls is %d, and must be at least 0", p.Controls)
	case p.Datasets < 0:
		return fault.Input("--datasets is %d, and must be at least 1", p.Datasets)
	case p.Sizes != nil && (len(p.normalized().Sizes) < 2 || slices.Min(p.Sizes) < 2):
		return fault.Input("--sizes needs two or more different sizes, each at least 2")
	case p.Sizes != nil && p.Kind == train.Worst:
		return fault.Input("--sizes needs the same swaps at every size, and --swap worst would find others")
	case runs > maxRuns:
		return fault.Input("--seeds × (--neighbors + --controls), over all sizes and datasets, is %.0f, and may be at most %d", runs, maxRuns)
	}
	return p.Swapping.Check()
}

func (p StabilityPlan) normalized() StabilityPlan {
	if p.Sizes = slices.Compact(slices.Sorted(slices.Values(p.Sizes))); len(p.Rows) > 0 {
		p.Neighbors = len(p.Rows)
	} else {
		p.Rows = nil
	}
	return p
}

// Runs returns how many trainings the plan makes.
func (p StabilityPlan) Runs() (runs int) {
	p = p.normalized()
	for _, change := range changes {
		runs += p.Seeds * p.draws(change)
	}
	return runs * max(len(p.Sizes), 1) * max(p.Datasets, 1)
}

// samplesNeighbors is false where the swaps were chosen, so that no interval can be over them.
func (p StabilityPlan) samplesNeighbors() bool { return p.Rows == nil && p.Kind != train.Worst }

// MatchesGap reports whether on-average stability has the gap's expectation: it needs random swaps at random times.
func (p StabilityPlan) MatchesGap() bool {
	return p.samplesNeighbors() && p.Kind != train.WrongLabel && p.At == ""
}

// overNeighbors estimates the mean of a table of seeds by neighbours.
func (p StabilityPlan) overNeighbors(level stats.Level, table stats.Table, limits stats.Range) *Estimate {
	if p.samplesNeighbors() {
		return level.Crossed(table, limits, "neighbors")
	}
	return level.OverRows("seeds", table, limits)
}

// draws returns how many runs of a change each seed gets.
func (p StabilityPlan) draws(change train.Change) int {
	switch change {
	case train.Base:
		return 1
	case train.Neighbor:
		return p.Neighbors
	case train.Nudge:
		return p.Controls
	case train.Identical:
		return min(p.Controls, 1)
	default:
		return (p.Controls + p.Seeds - 1) / p.Seeds
	}
}

var changes = []train.Change{train.Base, train.Neighbor, train.Identical, train.Nudge, train.Reorder, train.Reseed}

func (p StabilityPlan) runs(firstSeed uint64) (runs []train.Run, err error) {
	bases, err := seedRuns(firstSeed, p.Seeds)
	for _, change := range changes {
		for _, base := range bases {
			for draw := range p.draws(change) {
				runs = append(runs, train.Run{Seed: base.Seed, Change: change, Draw: draw})
			}
		}
	}
	return runs, err
}

// Stability measures how much the trained model depends on any one training example.
//
// Runs that diverge are listed in the result and left out of its figures. It fails if no neighbour
// is left, or if a retraining does not repeat its base run bit for bit.
func Stability(ctx context.Context, set *data.Set, recipe train.Recipe, plan StabilityPlan, options train.Options) (*StabilityResult, error) {
	if err := plan.Check(); err != nil {
		return nil, err
	}
	switch plan = plan.normalized(); {
	case plan.Datasets > 1:
		return overDatasets(ctx, set, recipe, plan, options)
	case plan.Sizes != nil:
		return overSizes(ctx, set, recipe, plan, options)
	}
	plan.Datasets = 0
	return onOneSet(ctx, set, recipe, plan, options)
}

const stabilityKind = "stability"

func onOneSet(ctx context.Context, set *data.Set, recipe train.Recipe, plan StabilityPlan, options train.Options) (_ *StabilityResult, err error) {
	runList, err := plan.runs(recipe.Seed)
	if err != nil {
		return nil, err
	}
	outputs := set.Outputs() // The set itself can be freed once its rows are on the device.
	job := train.Job{Kind: stabilityKind, Coupled: true, Neighbors: plan.Neighbors, Swapping: plan.Swapping, Observer: pathObserver(recipe)}
	executor, err := train.NewExecutor(ctx, set, recipe, job, options)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, executor.Close()) }()
	records, err := executor.Execute(ctx, runList)
	if err != nil {
		return nil, err
	}
	runs := &stabilityRuns{
		plan: plan, records: records, split: executor.Split(), swaps: executor.Swaps(),
		snapshots: executor.Snapshots(), layers: executor.Layers(),
	}
	result, err := runs.summarize(executor.Header(), executor.Warnings(records))
	if err != nil {
		return nil, err
	}
	theory, err := newTheory(ctx, executor, runs, outputs)
	if err != nil {
		return nil, err
	}
	result.Bounds = theory.bounds(result)
	return result, executor.Save(result, append(result.files(), runs.distanceTable())...)
}
