package audit

import (
	"context"

	"github.com/ballast/ballast/train"
)

// ObjectiveNoise is Noise for a plain objective. It writes no folder.
func ObjectiveNoise(ctx context.Context, objective train.Objective, recipe train.Recipe, plan NoisePlan, options train.Options) (*NoiseResult, error) {
	return auditNoise(ctx, solverOf(ctx, objective, options), recipe, plan)
}

// ObjectiveConvergence is Convergence for a plain objective. Every seed has the same start. It writes no folder.
func ObjectiveConvergence(ctx context.Context, objective train.Objective, recipe train.Recipe, plan ConvergencePlan, options train.Options,
) (*ConvergenceResult, error) {
	return auditConvergence(ctx, solverOf(ctx, objective, options), recipe, plan)
}

func solverOf(ctx context.Context, objective train.Objective, options train.Options) problem {
	return func(recipe train.Recipe, job train.Job) (runner, error) {
		solver, err := train.NewSolver(ctx, objective, recipe, job, options)
		return solverRunner{solver}, err
	}
}

type solverRunner struct{ *train.Solver }

func (s solverRunner) Execute(ctx context.Context, runs []train.Run) (records []train.Record, err error) {
	trials := make([]train.Trial, len(runs))
	for i, run := range runs {
		trials[i].Seed = run.Seed
	}
	outcomes, err := s.Solve(ctx, trials)
	for i, outcome := range outcomes {
		records = append(records, train.Record{Run: runs[i], Diverged: outcome.Diverged, Observed: outcome.Observed})
	}
	return records, err
}

func (solverRunner) CheckBatchSize(int) error { return nil }

func (solverRunner) Warnings([]train.Record) []string { return []string{} }

func (solverRunner) Save(train.Report, ...train.File) error { return nil }
