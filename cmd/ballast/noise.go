package main

import (
	"cmp"
	"context"

	"github.com/ballast/ballast/audit"
)

type noiseCommand struct {
	BatchSizes  []int `group:"Audit" default:"1,32,256" placeholder:"N,…" help:"Batch sizes whose noise is measured (default: 1,32,256)."`
	Checkpoints *int  `group:"Audit" xor:"checkpoints" placeholder:"5" help:"Steps to measure at, evenly from the first to the last. --steps 0 measures the initial weights."`
	At          []int `group:"Audit" xor:"checkpoints" placeholder:"STEP,…" help:"Measure at these steps instead."`
	Draws       *int  `group:"Audit" placeholder:"N" help:"Batches of each size at each checkpoint, 64 to 5000 (default: by the model's cost)."`
	jobFlags
}

func (c *noiseCommand) Run(ctx context.Context, screen *console) error {
	plan := audit.DefaultNoisePlan()
	plan.BatchSizes, plan.At = c.BatchSizes, c.At
	if plan.Untrained = c.Steps != nil && *c.Steps == 0; plan.Untrained {
		c.Steps = nil
	}
	if err := cmp.Or(setPositive(&plan.Checkpoints, c.Checkpoints, "checkpoints"), setPositive(&plan.Draws, c.Draws, "draws")); err != nil {
		return err
	}
	if err := plan.Check(); err != nil {
		return err
	}
	return task[*audit.NoiseResult]{"noise", 1, planned(plan, audit.Noise)}.perform(ctx, screen, &c.jobFlags)
}
