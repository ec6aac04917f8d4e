package main

import (
	"cmp"
	"context"

	"github.com/ballast/ballast/audit"
)

type convergenceCommand struct {
	Seeds       int       `group:"Audit" default:"100" help:"Runs. A δ needs about 3.7/δ of them."`
	Deltas      []float64 `group:"Audit" placeholder:"δ,…" help:"Chances of a worse run (default: 0.5, 0.2, 0.1, … as far as the seeds support)."`
	Checkpoints *int      `group:"Audit" placeholder:"N" help:"Full gradients in each run (default: two an epoch, and at least 8)."`
	jobFlags
}

func (c *convergenceCommand) Run(ctx context.Context, screen *console) error {
	plan := audit.ConvergencePlan{Seeds: c.Seeds, Deltas: c.Deltas}
	if err := cmp.Or(setPositive(&plan.Checkpoints, c.Checkpoints, "checkpoints"), plan.Check()); err != nil {
		return err
	}
	return task[*audit.ConvergenceResult]{"convergence", plan.Seeds, planned(plan, audit.Convergence)}.perform(ctx, screen, &c.jobFlags)
}
