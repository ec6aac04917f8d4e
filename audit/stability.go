// Package audit measures how far a recipe's results can be trusted, by training it many times.
// docs/method.md defines every figure.
package audit

import (
	"context"
	"errors"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/fault"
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
}

// DefaultStabilityPlan returns the plan that the command uses when given no flags.
func DefaultStabilityPlan() StabilityPlan { return StabilityPlan{Neighbors: 32, Seeds: 4, Controls: 4} }

const maxRuns = 1_000_000

// Check reports a plan that cannot be right, whatever the data.
func (p StabilityPlan) Check() error {
	switch runs := float64(p.Seeds) * (float64(p.Neighbors) + float64(p.Controls)); {
	case p.Neighbors < 1:
		return fault.Input("--neighbors is %d, and must be at least 1", p.Neighbors)
	case p.Seeds < 1:
		return fault.Input("--seeds is %d, and must be at least 1", p.Seeds)
	case p.Controls < 0:
		return fault.Input("--controls is %d, and must be at least 0", p.Controls)
	case runs > maxRuns:
		return fault.Input("--seeds × (--neighbors + --controls) is %.0f, and may be at most %d", runs, maxRuns)
	}
	return nil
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
func Stability(ctx context.Context, set *data.Set, recipe train.Recipe, plan StabilityPlan, options train.Options) (_ *StabilityResult, err error) {
	if err := plan.Check(); err != nil {
		return nil, err
	}
	runList, err := plan.runs(recipe.Seed)
	if err != nil {
		return nil, err
	}
	job := train.Job{Kind: "stability", Coupled: true, Neighbors: plan.Neighbors}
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
		plan: plan, records: records,
		split:     executor.Split(),
		snapshots: executor.Snapshots(), layers: executor.Layers(),
	}
	result, err := runs.summarize(executor.Header(), executor.Warnings(records))
	if err != nil {
		return nil, err
	}
	return result, executor.Save(result, result.neighborTable(), runs.distanceTable())
}
