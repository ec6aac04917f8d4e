package report

import (
	"cmp"
	"fmt"

	"github.com/ballast/ballast/audit"
)

func noiseSummary(r *audit.NoiseResult) *page {
	p, first := newPage(r.Header), r.Checkpoints[0]
	p.line("\nStep\tLoss\t‖∇f‖²\ttr Σ, one example\tNoise scale\tCurvature\tSteepest batch")
	for _, c := range r.Checkpoints {
		trace := cmp.Or(c.TraceEstimate, &audit.Estimate{Mean: c.TraceCovariance})
		p.line("%d\t%.3g\t%.3g\t%s\t%s\t%.3g\t%.3g",
			c.Step, c.Loss, c.GradientNormSquared, plain(trace), figureOf(c.NoiseScale), c.Smoothness.Objective, c.Smoothness.LargestBatch)
	}

	if first.InTraining != nil {
		p.line("\nStep\tLoss\t‖∇f‖², both with batch norm in training mode, as the curvatures are")
		for _, c := range r.Checkpoints {
			p.line("%d\t%.3g\t%.3g", c.Step, c.InTraining.Loss, c.InTraining.GradientNormSquared)
		}
	}

	p.line("\nMinibatch noise, from %d batches each, with 95%% intervals. Gaussian noise has θ = 0.5 and α = 2;", first.Batches[0].Draws)
	p.line("in brackets is the share of Gaussian directions for a Gaussian of the same covariance.")
	p.line("\nStep\tBatch\tVariance\tGaussian\tSub-Weibull θ\tStable α\tTails")
	for _, c := range r.Checkpoints {
		for _, b := range c.Batches {
			shape := "-\t-\t-\tno noise"
			if b.NoiseShape != nil {
				shape = fmt.Sprintf("%.0f%% (%.0f%%)\t%s\t%s\t%s", 100*b.GaussianShare, 100*b.Gaussian.GaussianShare,
					b.WeibullTheta.Text(1, "%.2f", ""), b.StableAlpha.Text(1, "%.2f", ""),
					map[bool]string{true: "heavy", false: "-"}[b.HeavyTailed])
			}
			p.line("%d\t%d\t%s\t%s", c.Step, b.Size, plain(b.Variance), shape)
		}
	}

	p.line("\nPatel's models, with M₂ = E‖g‖²\tFirst needs\tLast needs\tSmallest for all\tGrowth in the second half")
	for _, m := range r.NoiseModels {
		p.line("  %s  %s\t%.3g\t%.3g\t%.3g\t×%s", m.Name, m.Bound, m.Needs[0], m.Needs[len(m.Needs)-1], m.Smallest, figureOf(m.Growth))
	}
	p.line("These checkpoints can neither prove nor refute a model; steady growth is evidence against it.")

	k := r.Constants
	p.line("\nInterpolation\t%s: %s of the loss and %s of the noise are left", r.Advice.Interpolates, shareOf(k.ObjectiveLeft), shareOf(k.NoiseLeft))
	p.line("Strong growth ρ\tat least %s for one example, and %s for a batch", figureOf(k.StrongGrowth), figureOf(k.BatchGrowth))
	p.line("Weak growth ρ\tat least %s", figureOf(k.WeakGrowth))
	p.line("Smoothness L\tat least %.3g on %d rows, and %.3g for a batch", k.Smoothness, first.Smoothness.Rows, k.BatchSmoothness)
	p.line("PL constant μ\tat most %s, if the least loss is 0", figureOf(k.PL))
	p.paragraph(r.Advice.Text)
	return p.finish(r.Header, r.Warnings)
}

func figureOf(value *float64) string {
	if value == nil {
		return "-"
	}
	return fmt.Sprintf("%.3g", *value)
}

func shareOf(value *float64) string {
	if value == nil {
		return "none"
	}
	return fmt.Sprintf("%.3g%%", 100**value)
}
