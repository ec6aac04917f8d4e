package main

import (
	"context"

	"github.com/ballast/ballast/audit"
)

type memorizationCommand struct {
	Models int     `group:"Audit" default:"100" help:"Models to train, each on its own random subset."`
	Subset float64 `group:"Audit" default:"0.7" help:"Share of the training rows that each sees."`
	jobFlags
}

func (c *memorizationCommand) Run(ctx context.Context, screen *console) error {
	plan := audit.MemorizationPlan{Models: c.Models, Subset: c.Subset}
	if err := plan.Check(); err != nil {
		return err
	}
	return task[*audit.MemorizationResult]{"memorization", plan.Models, planned(plan, audit.Memorization)}.perform(ctx, screen, &c.jobFlags)
}
