package main

import (
	"context"

	"github.com/ballast/ballast/train"
)

type trainCommand struct{ jobFlags }

func (c *trainCommand) Run(ctx context.Context, screen *console) error {
	return task[*train.Result]{"train", 1, train.Train, trainSummary}.perform(ctx, screen, &c.jobFlags)
}

func trainSummary(r *train.Result) string {
	p := newPage(r.Header)
	p.line("")
	metrics := func(name string, m *train.Metrics) {
		if m != nil {
			p.line("%s\t%s", name, formatMetrics(*m, "\t"))
		}
	}
	metrics("Train", r.Train)
	metrics("Validation", r.Validation)
	metrics("Test", &r.Test)
	metrics("Test, noisy labels", r.NoisyTest)
	if s := r.LineSearch; s != nil {
		p.line("\nLine search: %.2f trials a step, %d failures, last step %.3g", float64(s.Trials)/float64(r.Steps), s.Failures, s.StepSize)
	}
	if r.Jumps != nil {
		p.line("\nRandom jumps: %d", *r.Jumps)
	}
	if choice := r.Choice; choice != nil {
		p.line("\nCandidate\t‖∇f‖² on %d rows", r.Recipe.ChooseSample)
		for _, c := range choice.Candidates {
			p.line("  step %d\t%s", c.Step, figureOf(c.GradientNormSquared))
		}
		p.line("The model, and the figures above, are those after step %d.", choice.Step)
	}
	p.line("\nWeights' SHA-256: %s", r.WeightsSHA256)
	return p.finish(r.Header, r.Warnings)
}
