package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ballast/ballast/audit"
	"github.com/ballast/ballast/train"
)

func stabilitySummary(r *audit.StabilityResult) *page {
	p := newPage(r.Header)
	if r.Datasets != nil {
		p.line("Draws of the training set: %d. The intervals are over them.", len(r.Datasets))
	}
	p.line("Neighbors: %d. Seeds: %d. Figures are means with 95%% intervals.", r.Plan.Neighbors, r.Plan.Seeds)

	p.line("\nBase runs\tLoss\tAccuracy\tRuns")
	performance := func(name string, on *audit.Performance) {
		if on != nil {
			p.line("  %s\t%s\t%s\t%d", name, plain(on.Loss), percent(on.Accuracy), on.Loss.N)
		}
	}
	performance("train", &r.Train)
	performance("validation", r.Validation)
	performance("test", &r.Test)
	performance("test, noisy labels", r.NoisyTest)
	p.line("  gap\t%s\t%s\t%d", plain(r.Gap.Loss), percent(r.Gap.Error), r.Gap.Loss.N)

	s := r.Stability
	p.line("\nChange\tDistance\tTest disagreement\tTest loss change\tRuns")
	compared := func(name string, c audit.Comparison) {
		if c.Distance != nil {
			p.line("  %s\t%s\t%s\t%s\t%d", name, plain(c.Distance), percent(c.Disagreement), plain(c.LossChange), c.Distance.N)
		}
	}
	compared(map[train.SwapKind]string{"": "one example", train.WrongLabel: "one wrong label", train.Remove: "one example less", train.Worst: "a worst example"}[r.Plan.Kind], s.Comparison)
	if c := r.Controls; c != nil {
		compared("nothing", c.Identical)
		compared("a tiny nudge", c.Nudge)
		compared("batch order", c.Reorder)
		compared("seed", c.Reseed)
	}

	heading, layers := "Layer", slices.Clone(s.Layers)
	if shown := 6; len(layers) > shown {
		slices.SortStableFunc(layers, func(a, b audit.LayerDistances) int { return cmp.Compare(b.Distance.Mean, a.Distance.Mean) })
		heading, layers = fmt.Sprintf("Farthest %d of %d layers", shown, len(layers)), layers[:shown]
	}
	p.line("\n%s\tDistance\tNormalized", heading)
	for _, layer := range append(layers, audit.LayerDistances{Layer: "all", Distances: s.Distances}) {
		p.line("  %s\t%s\t%s", layer.Layer, plain(layer.Distance), plain(layer.NormalizedDistance))
	}

	agreement := "agrees with"
	switch {
	case !r.Plan.MatchesGap():
		agreement = "is of chosen swaps, and need not equal"
	case s.OnAverage.Low == nil || r.Gap.Loss.Low == nil:
		agreement = "has too few runs to be compared with"
	case !s.OnAverage.Overlaps(r.Gap.Loss):
		agreement = "should equal, but misses,"
	}
	p.line("\nOn-average stability\t%s\t%s the gap, %s", plain(s.OnAverage), agreement, plain(r.Gap.Loss))
	if at := s.UniformAt; at != nil {
		p.line("Uniform, lower estimate\t%s\ton %s row %d, as row %d gives way to %d (n = %d)",
			plain(s.Uniform), at.Point, at.Row, at.Removed, at.Added, s.Uniform.N)
	} else if s.Uniform != nil {
		p.line("Uniform, lower estimate\t%s", plain(s.Uniform))
	}
	alongSummary(p, r.AlongTraining)
	scalingSummary(p, r.Scaling)
	boundsSummary(p, r.Bounds)
	p.paragraph(r.Verdict.Text)
	return p.finish(r.Header, r.Warnings)
}

func alongSummary(p *page, path []audit.StepFigures) {
	p.line("\nStopping at step\tTest loss\tGap in loss\tOn-average\tDistance")
	for i, at := range path {
		if i == 1 || i == len(path)/2 || i == len(path)-1 {
			p.line("  %d\t%s\t%s\t%s\t%s", at.Step, plain(at.Test.Loss), plain(at.Gap.Loss), plain(at.OnAverage), plain(at.Distance))
		}
	}
}

func scalingSummary(p *page, scaling *audit.Scaling) {
	if scaling == nil {
		return
	}
	p.line("\nTraining set\tDistance\tTest disagreement\tOn-average\tGap in loss")
	for _, at := range scaling.Sizes {
		p.line("  %d\t%s\t%s\t%s\t%s", at.Size, plain(at.Distance), percent(at.Disagreement), plain(at.OnAverage), plain(at.Gap.Loss))
	}
	words := map[int]string{-1: "faster than 1/n", 0: "as 1/n might", 1: "more slowly than 1/n"}[scaling.Slope.Mapped(func(slope float64) float64 { return slope + 1 }).Sign()]
	if words = "it falls " + words; scaling.Slope.Sign() >= 0 {
		words = "it is not seen to fall"
	}
	p.line("Slope of log distance on log n: %s; %s. The other figures are of the largest size.", plain(scaling.Slope), words)
}

func boundsSummary(p *page, bounds []audit.Bound) {
	p.line("\nTheory\tOn\tBound\tMeasured\tStatus")
	var reasons []string
	failing := map[string][]string{}
	for _, b := range bounds {
		if b.Status == audit.NotApplicable {
			if failing[b.Reason] = append(failing[b.Reason], b.Name); len(failing[b.Reason]) == 1 {
				reasons = append(reasons, b.Reason)
			}
			continue
		}
		value, basis := "-", map[bool]string{true: "a guarantee", false: "on estimated constants"}[b.Guarantee]
		if b.Exponent != nil {
			value, basis = fmt.Sprintf("(b/n)^%.2g", *b.Exponent), "a rate only"
		} else if b.Value != nil {
			value = fmt.Sprintf("%.3g", *b.Value)
		}
		p.line("  %s\t%s\t%s\t%s\t%s; %s", b.Name, b.On, value, plain(b.Measured), b.Status, basis)
	}
	for _, reason := range reasons {
		p.line("  Not applicable, as %s: %s", reason, strings.Join(failing[reason], ", "))
	}
}
