package report

import (
	"fmt"
	"slices"

	"github.com/ballast/ballast/audit"
)

func memorizationSummary(r *audit.MemorizationResult) *page {
	const shown = 10
	p := newPage(r.Header)
	p.line("Models: %d, each on %.0f%% of the training rows. Figures are means with 95%% intervals.", len(r.Models), 100*r.Plan.Subset)
	p.line("\nAccuracy on rows seen\t%s\nOn rows held out\t%s\nMean memorization\t%s", percent(r.Seen), percent(r.HeldOut), percent(r.Memorization))

	p.line("\nMost memorized\tLabel\tMemorization\tHeld-out loss")
	for _, e := range r.MostMemorized[:min(shown, len(r.MostMemorized))] {
		p.line("  row %d\t%q\t%s\t%s", e.Row, e.Label, percent(e.Memorization), plain(e.HeldOutLoss))
	}
	p.line("\nLikely label errors\tLabel\tHeld-out loss\tModels that never saw it say")
	for _, e := range r.LikelyLabelErrors[:min(shown, len(r.LikelyLabelErrors))] {
		p.line("  row %d\t%q\t%s\t%q (%.0f%% of %d)", e.Row, e.Label, plain(e.HeldOutLoss), e.Predicted, 100*e.PredictedShare, e.HeldOutLoss.N)
	}
	detected := slices.DeleteFunc(slices.Clone(r.Influences), func(i audit.Influence) bool { return !i.Detected })
	if len(detected) == 0 {
		p.paragraph(fmt.Sprintf("No training row's influence on a test row stands out of the %d pairs searched; more --models would show weaker ones.", r.PairsSearched))
	} else {
		p.line("\nStrongest influence\tOn\tAccuracy gained, allowing for %d pairs", r.PairsSearched)
	}
	for _, i := range detected[:min(shown, len(detected))] {
		p.line("  row %d, %q\ttest row %d, %q\t%s", i.Row, i.Label, i.TestRow, i.TestLabel, percent(i.Influence))
	}
	p.line("\nEvery row's figures are in examples.csv.")
	return p.finish(r.Header, r.Warnings)
}
