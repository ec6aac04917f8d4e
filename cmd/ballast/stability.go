package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/ballast/ballast/audit"
)

type stabilityCommand struct {
	Neighbors int `group:"Audit" default:"${neighbors}" help:"Datasets that differ in one example."`
	Seeds     int `group:"Audit" default:"${seeds}" help:"Seeds that each is trained under."`
	Controls  int `group:"Audit" default:"${controls}" help:"Nudges for each seed; 0 leaves all the controls out."`
	recipeFlags
}

func (c *stabilityCommand) Run(ctx context.Context, screen *console) error {
	plan := audit.StabilityPlan{Neighbors: c.Neighbors, Seeds: c.Seeds, Controls: c.Controls}
	if err := plan.Check(); err != nil {
		return err
	}
	j, err := c.prepare(ctx, screen)
	if err != nil {
		return err
	}
	result, err := audit.Stability(ctx, j.set, j.recipe, plan, j.options)
	if err != nil {
		return err
	}
	if c.JSON {
		return screen.printJSON(result, result.Warnings)
	}
	return screen.print(stabilitySummary(result))
}

func stabilitySummary(r *audit.StabilityResult) string {
	p := newPage(r.Header)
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
	compared("one example", s.Comparison)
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
	if s.OnAverage.Low == nil || r.Gap.Loss.Low == nil {
		agreement = "has too few runs to be compared with"
	} else if !s.OnAverage.Overlaps(r.Gap.Loss) {
		agreement = "should equal, but misses,"
	}
	p.line("\nOn-average stability\t%s\t%s the gap, %s", plain(s.OnAverage), agreement, plain(r.Gap.Loss))
	if at := s.UniformAt; at != nil {
		p.line("Uniform, lower estimate\t%s\ton %s row %d, as row %d gives way to %d (n = %d)",
			plain(s.Uniform), at.Point, at.Row, at.Removed, at.Added, s.Uniform.N)
	}
	p.paragraph(r.Verdict.Text)
	return p.finish(r.Header, r.Warnings)
}
