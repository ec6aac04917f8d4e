package main

import (
	"context"
	"fmt"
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
	return task[*audit.LabelsResult]{"labels", plan.Runs(), planned(plan, audit.Labels), labelsSummary}.perform(ctx, screen, &c.jobFlags)
}

func labelsSummary(r *audit.LabelsResult) string {
	p := newPage(r.Header)
	p.line("Seeds: %d. Figures are means with 95%% intervals.", r.Plan.Seeds)
	p.line("\nCondition\tTrain accuracy\tTest accuracy\tError gap\tSteps to fit\tSlowdown")
	for _, c := range r.Conditions {
		steps := formatEstimate(c.StepsToFit, 1, "%.0f", "")
		if c.StepsToFit == nil {
			steps = fmt.Sprintf("%d of %d fit", c.Fitted, r.Plan.Seeds)
		}
		p.line("  %s\t%s\t%s\t%s\t%s\t%s", c.Name, percent(c.TrainAccuracy), percent(c.TestAccuracy), percent(c.Gap.Error), steps, plain(c.Slowdown))
	}
	heading := "\nAccuracy\tOn wrong labels\tOn untouched rows\tOn corrupted test labels\tMemorizing from"
	for _, c := range r.Conditions {
		if c.Corruption == 0 {
			continue
		}
		from := "never"
		if c.MemorizingFrom != nil {
			from = fmt.Sprint("epoch ", *c.MemorizingFrom)
		}
		if heading != "" {
			p.line("%s", heading)
		}
		heading = ""
		p.line("  %s\t%s\t%s\t%s\t%s", c.Name, percent(c.CorruptedAccuracy), percent(c.UntouchedAccuracy), percent(c.NoisyTestAccuracy), from)
	}
	for _, finding := range r.Findings {
		p.paragraph(finding)
	}
	return p.finish(r.Header, r.Warnings)
}
