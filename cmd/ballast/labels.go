package main

import (
	"context"
	"strings"

	"github.com/ballast/ballast/audit"
	"github.com/ballast/ballast/train"
)

type labelsCommand struct {
	Corruption []float64 `group:"Audit" default:"0,0.5,1" placeholder:"P,…" help:"Chances that a label is redrawn; 0 is always run."`
	Inputs     []string  `group:"Audit" default:"shuffled,random,gaussian" placeholder:"KIND,…" help:"Ways to replace the inputs, or none."`
	Seeds      int       `group:"Audit" default:"4" help:"Seeds that each condition is trained under."`
	FitAt      float64   `group:"Audit" default:"0.999" help:"Training accuracy that counts as a fit."`
	StopAtFit  bool      `group:"Audit" help:"End each run at the fit, instead of at the recipe's length."`
	jobFlags
}

func (c *labelsCommand) Run(ctx context.Context, screen *console) error {
	plan := audit.LabelsPlan{Corruption: c.Corruption, Inputs: []train.Scramble{}, Seeds: c.Seeds, FitAt: c.FitAt}
	for _, name := range c.Inputs {
		if name = strings.ToLower(strings.TrimSpace(name)); name != "none" {
			plan.Inputs = append(plan.Inputs, train.Scramble(name))
		}
	}
	if c.StopAtFit {
		plan.StopAt = c.FitAt
	}
	if err := plan.Check(); err != nil {
		return err
	}
	return task[*audit.LabelsResult]{"labels", plan.Runs(), planned(plan, audit.Labels)}.perform(ctx, screen, &c.jobFlags)
}
