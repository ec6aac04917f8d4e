package report

import (
	"fmt"
	"strings"

	"github.com/ballast/ballast/audit"
)

var growthInWords = map[audit.Growth]string{
	audit.Logarithmic:   "They grow about like log(1/δ) or more slowly, and not like 1/δ",
	audit.Intermediate:  "They grow faster than log(1/δ), and more slowly than 1/δ",
	audit.Inverse:       "They grow like 1/δ or faster, and not like log(1/δ)",
	audit.UnknownGrowth: "It is inconclusive whether they grow like log(1/δ) or like 1/δ",
}

func convergenceSummary(r *audit.ConvergenceResult) *page {
	p := newPage(r.Header)
	p.line("Seeds: %d. Each quantile is exceeded with probability δ, and has a 95%% interval.", r.Plan.Seeds)
	quantileSummary(p, fmt.Sprintf("Smallest ‖∇f‖² at %d checkpoints", len(r.Checkpoints)), r.Gradient)
	quantileSummary(p, "Final training loss", r.Loss)
	if t := r.Theorem; t != nil {
		text := fmt.Sprintf("The theorem is Madden et al.'s, for SGD with steps %.3g/√t. It is given measured constants "+
			"(L = %.3g, θ = %.2g, K = %.3g), so it is no guarantee.", t.Rate, t.Smoothness, t.Theta, t.NoiseSize)
		if len(t.Unmet) > 0 {
			text += " It does not cover this recipe: it needs " + strings.Join(t.Unmet, "; ") + "."
		}
		p.paragraph(text)
	}
	return p.finish(r.Header, r.Warnings)
}

func quantileSummary(p *page, title string, t audit.Tail) {
	p.line("\n%s: mean %s", title, plain(t.Mean))
	for i, q := range t.Quantiles {
		heading, row := "  δ\tQuantile\tMarkov\tTheorem", fmt.Sprintf("  %v\t%s\t%s\t%s", q.Delta, quantileOf(q.Value), meanOf(q.Markov), figureOf(q.Theorem))
		for _, best := range q.BestOf {
			heading, row = heading+fmt.Sprintf("\tBest of %d × %d steps", best.Runs, best.Steps), row+"\t"+quantileOf(best.Value)
		}
		if i == 0 {
			p.line("%s", heading)
		}
		p.line("%s", row)
	}
	if t.Exponent == nil {
		p.line("  Their growth needs at least 20 runs that differ, and none that diverges.")
	} else {
		p.line("  %s: the exponent of 1/δ is %s.", growthInWords[t.Growth], t.Exponent.Text(1, "%.2f", ""))
	}
}

func quantileOf(e *audit.Estimate) string {
	if e == nil {
		return "infinite"
	}
	return plain(e)
}

func meanOf(e *audit.Estimate) string {
	if e == nil {
		return "-"
	}
	return figureOf(&e.Mean)
}
