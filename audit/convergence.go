package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/train"
)

// ConvergencePlan says how often a recipe is run, and what is asked of the runs.
type ConvergencePlan struct {
	// Seeds count up from the recipe's.
	Seeds int `json:"seeds"`
	// Deltas are the chances δ of a worse run. Nil takes 0.5, 0.2, 0.1, 0.05, … as far as the seeds support.
	Deltas []float64 `json:"deltas,omitzero"`
	// Checkpoints is how often the full gradient is taken after the initial weights, at even steps.
	// 0 takes as many as cost twice the training, and at least 8.
	Checkpoints int `json:"checkpoints,omitzero"`
}

// DefaultConvergencePlan returns the plan that the command uses when given no flags.
func DefaultConvergencePlan() ConvergencePlan { return ConvergencePlan{Seeds: 100} }

// Check reports a plan that cannot be right, whatever the data.
func (p ConvergencePlan) Check() error {
	switch {
	case p.Seeds < 1 || p.Seeds > maxRuns:
		return fault.Input("--seeds is %d, and must be from 1 to %d", p.Seeds, maxRuns)
	case len(p.Deltas) > maxCheckpoints || slices.ContainsFunc(p.Deltas, func(delta float64) bool { return !(delta >= 1e-9 && delta <= 0.5) }):
		return fault.Input("--deltas must list at most %d chances, each from 1e-9 to 0.5", maxCheckpoints)
	case p.Checkpoints < 0 || p.Checkpoints > maxCheckpoints:
		return fault.Input("--checkpoints is %d, and must be from 1 to %d", p.Checkpoints, maxCheckpoints)
	}
	return nil
}

// mostRestarts is the largest K of the best of K runs. The default checkpoints fall on each K-th of a run.
const mostRestarts = 8

func (p ConvergencePlan) steps(recipe train.Recipe) ([]int, error) {
	count := p.Checkpoints
	if count == 0 {
		epochs := float64(recipe.Steps) * float64(recipe.BatchSize) / float64(recipe.TrainSize)
		count = affordable(2*epochs, mostRestarts, 1, maxCheckpoints/mostRestarts) * mostRestarts
	}
	return stats.EvenSteps(recipe.Steps, count), nil
}

// Convergence trains the recipe under many seeds, and asks how bad the unlucky runs are.
// A run that diverges counts as one of infinite loss. It fails if all do.
func Convergence(ctx context.Context, set *data.Set, recipe train.Recipe, plan ConvergencePlan, options train.Options) (*ConvergenceResult, error) {
	return auditConvergence(ctx, networkOn(ctx, set, options), recipe, plan)
}

func auditConvergence(ctx context.Context, on problem, recipe train.Recipe, plan ConvergencePlan) (_ *ConvergenceResult, err error) {
	if err := plan.Check(); err != nil {
		return nil, err
	}
	runs, err := seedRuns(recipe.Seed, plan.Seeds)
	if err != nil {
		return nil, err
	}
	observer := &train.Observer{At: plan.steps, Measure: plan.measure, Settings: fmt.Sprint("--checkpoints ", plan.Checkpoints)}
	r, err := on(recipe, train.Job{Kind: "convergence", Observer: observer})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.Close()) }()
	records, err := r.Execute(ctx, runs)
	if err != nil {
		return nil, err
	}
	result := &ConvergenceResult{Header: r.Header(), Plan: plan, Checkpoints: r.ObservedSteps(), Warnings: r.Warnings(records)}
	if err := result.summarize(records); err != nil {
		return nil, err
	}
	return result, r.Save(result, result.quantileTable(), result.runTable())
}

// descentSample is what is measured at a checkpoint.
type descentSample struct {
	train.Gradient
	trainsAsSeen bool
	// The theorem's constants need these. Only the first seed has them, at its start, its middle and its end.
	smoothness, noiseLengths []float64
}

func (p ConvergencePlan) measure(ctx context.Context, lens *train.Lens) ([]float64, error) {
	full, err := lens.Gradient(ctx, lens.Rows())
	if err != nil {
		return nil, err
	}
	var m measurements
	m.add(full.Loss, full.Value, full.SquaredNorm, oneIf(lens.TrainsAsSeen()))
	recipe := lens.Recipe()
	steps, _ := p.steps(recipe)
	if lens.Run.Seed != recipe.Seed || !slices.Contains([]int{0, steps[len(steps)/2], recipe.Steps}, lens.Step) {
		return m, nil
	}
	smoothness, err := lens.Smoothness(ctx, smoothnessRows(lens))
	if err != nil {
		return nil, err
	}
	const budget, least, most = 0.5, 32, 1000
	batches, err := lens.Batches(ctx, recipe.BatchSize, affordable(budget, 2*lens.Cost(recipe.BatchSize), least, most))
	m.add(smoothness)
	m.add(batches.Lengths...)
	return m, err
}

func decodeDescentSample(m measurements) (s descentSample) {
	v := m.next()
	if s.Loss, s.Value, s.SquaredNorm, s.trainsAsSeen = v[0], v[1], v[2], v[3] == 1; len(m) > 0 && allFinite(m) {
		s.smoothness, s.noiseLengths = m.next(), m.next()
	}
	return s
}
