package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/ballast/ballast/audit"
	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/fault"
)

const maxVariants = 1000

// variant is the flags with some of them set to one point of the grid.
type variant struct {
	settings []string // As FLAG=VALUE.
	flags    recipeFlags
}

func (t task[Result]) performGrid(ctx context.Context, screen *console, f *jobFlags, gates gates) error {
	variants, varied, err := f.variants()
	if err != nil {
		return err
	}
	grid := audit.Grid{Kind: t.kind, Varied: varied, Runs: t.runs}
	grid.Base, _ = f.recipe() // It need only be right with the varied flags set.
	var j job
	sets := map[string]*data.Set{}
	for _, v := range variants {
		if j, err = v.flags.prepareWith(ctx, screen, sets); err != nil {
			return err
		}
		grid.Variants = append(grid.Variants, audit.Variant{Name: strings.Join(v.settings, ","), Set: j.set, Recipe: j.recipe})
	}
	contrast, err := audit.Vary(ctx, grid, j.options, t.run)
	if err != nil {
		return err
	}
	var held error
	for _, entry := range contrast.Entries {
		held = errors.Join(held, gates.test(" under "+entry.Name, entry.Result))
	}
	if gates != nil && contrast.Diverged != nil {
		held = errors.Join(held, fmt.Errorf("%w cannot be ruled out under %s, which diverged", errGate, strings.Join(contrast.Diverged, " and ")))
	}
	return cmp.Or(show(screen, f.JSON, contrast), held)
}

// variants returns every combination of the --vary values, and the flags that they set.
func (f *jobFlags) variants() (variants []variant, varied string, err error) {
	variants = []variant{{flags: f.recipeFlags}}
	var names []string
	for _, text := range f.Vary {
		name, list, _ := strings.Cut(text, "=")
		name = strings.ReplaceAll(strings.ToLower(strings.TrimLeft(strings.TrimSpace(name), "-")), "_", "-")
		values := splitValues(list)
		switch {
		case len(values) < 2 || slices.Contains(values, "") || len(slices.Compact(slices.Sorted(slices.Values(values)))) < len(values):
			return nil, "", fault.Input("--vary %q needs a flag and two or more different values, as in lr=0.01,0.1", text)
		case slices.Contains(names, name):
			return nil, "", fault.Input("--vary has %s twice", name)
		case len(values)*len(variants) > maxVariants:
			return nil, "", fault.Input("--vary gives more than the %d variants that a grid may have", maxVariants)
		}
		var grown []variant
		for _, v := range variants {
			for _, value := range values {
				next := variant{append(slices.Clip(v.settings), name+"="+value), v.flags}
				if err := next.flags.set(name, value); err != nil {
					return nil, "", fault.Input("--vary %q: %w", text, err)
				}
				grown = append(grown, next)
			}
		}
		variants, names = grown, append(names, name)
	}
	for _, v := range variants { // Before any data is read.
		if _, err := v.flags.recipe(); err != nil {
			return nil, "", fault.Input("under --vary %s: %w", strings.Join(v.settings, ","), err)
		}
	}
	return variants, "--" + strings.Join(names, " and --"), nil
}

// splitValues splits at semicolons if there are any, and otherwise at commas. A number after a value
// with a colon belongs to that, as in mlp:512,256.
func splitValues(list string) (values []string) {
	separator := ","
	if strings.Contains(list, ";") {
		separator = ";"
	}
	for piece := range strings.SplitSeq(list, separator) {
		piece, last := strings.TrimSpace(piece), len(values)-1
		if _, err := strconv.ParseFloat(piece, 64); err == nil && separator == "," && last >= 0 && strings.Contains(values[last], ":") {
			values[last] += "," + piece
		} else {
			values = append(values, piece)
		}
	}
	return values
}

// set reads one recipe flag, as the command line would.
func (f *recipeFlags) set(name, value string) error {
	parser, err := kong.New(f, flagDefaults())
	if err != nil {
		return err
	}
	for _, flag := range parser.Model.Flags {
		if flag.Name != name || flag.Group == nil || flag.Group.Key == "Running" {
			continue
		}
		if name == "epochs" || name == "steps" {
			f.Epochs, f.Steps = nil, nil
		}
		flag.Target.SetZero() // A pointer is shared with the other variants.
		return flag.Parse(kong.ScanFromTokens(kong.Token{Type: kong.FlagValueToken, Value: value}), flag.Target)
	}
	return fmt.Errorf("--%s is not a flag of the data, the model, the optimizer or the length", name)
}
