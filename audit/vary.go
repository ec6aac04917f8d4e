package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/train"
)

// Grid is the recipes to try. They should share their seeds, so that the differences are paired.
type Grid struct {
	// Kind names what is run, as "stability", and Varied the settings that differ.
	Kind, Varied string
	// Base is what the variants have in common. A folder made with another is refused.
	Base     train.Recipe
	Variants []Variant
	Runs     int // Of each variant, for the progress.
}

// Variant is one point of a grid.
type Variant struct {
	Name   string
	Set    *data.Set
	Recipe train.Recipe
}

// Vary runs an audit, or train.Train, on each variant, and compares the results. Each has a folder
// under the grid's. A variant whose every run diverges is left out, with a warning.
func Vary[Result train.Report](ctx context.Context, grid Grid, options train.Options,
	run func(context.Context, *data.Set, train.Recipe, train.Options) (Result, error),
) (_ *Contrast, err error) {
	if len(grid.Variants) < 2 {
		return nil, fault.Input("--vary needs two values or more")
	}
	study, err := train.NewStudy(train.Subject{Kind: "vary-" + grid.Kind, Set: grid.Variants[0].Set, Recipe: &grid.Base, Variant: "over " + grid.Varied}, options)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, study.Close()) }()
	entries, parts, divergences := make([]Entry, len(grid.Variants)), make([]train.Part, len(grid.Variants)), make([]error, len(grid.Variants))
	for i, variant := range grid.Variants {
		parts[i] = train.Part{Name: variant.Name, Runs: grid.Runs, Do: func(ctx context.Context, options train.Options) error {
			result, err := run(ctx, variant.Set, variant.Recipe, options)
			switch _, diverged := errors.AsType[*train.Divergence](err); {
			case diverged:
				divergences[i] = fmt.Errorf("%s is left out: %w", variant.Name, err)
			case err != nil:
				return fmt.Errorf("%s: %w", variant.Name, err)
			default:
				entries[i] = Entry{Name: variant.Name, Result: result}
			}
			return nil
		}}
	}
	if err := study.Do(ctx, parts); err != nil {
		return nil, err
	}
	if entries = slices.DeleteFunc(entries, func(e Entry) bool { return e.Result == nil }); len(entries) == 0 {
		return nil, errors.Join(divergences...)
	}
	c, err := contrast(entries)
	if err != nil {
		return nil, err
	}
	for i, divergence := range divergences {
		if divergence != nil {
			c.Warnings, c.Diverged = append(c.Warnings, divergence.Error()), append(c.Diverged, grid.Variants[i].Name)
		}
	}
	c.Folder = study.Header().Folder
	return c, study.Save(c, c.table())
}
