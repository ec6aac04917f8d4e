package main

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/ballast/ballast/audit"
	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/train"
)

type stabilityCommand struct {
	Neighbors int            `group:"Audit" default:"${neighbors}" help:"Datasets that differ in one example."`
	Seeds     int            `group:"Audit" default:"${seeds}" help:"Seeds that each is trained under."`
	Controls  int            `group:"Audit" default:"${controls}" help:"Nudges for each seed; 0 leaves all the controls out."`
	Swap      string         `group:"Audit" default:"spare" help:"What takes a row's place: spare, wrong-label, remove (nothing), or worst (a search)."`
	SwapRows  []string       `group:"Audit" placeholder:"ROW[:ADDED],…" help:"Swap these rows, instead of random ones."`
	SwapAt    train.SwapTime `group:"Audit" placeholder:"early|late" help:"Put the swapped rows first or last in the first epoch."`
	Sizes     []int          `group:"Audit" placeholder:"N,…" help:"Repeat on nested training sets, and fit the slope of distance on size."`
	Datasets  *int           `group:"Audit" placeholder:"D" help:"Repeat on this many draws of the training set."`
	jobFlags
}

func (c *stabilityCommand) Run(ctx context.Context, screen *console) error {
	plan := audit.StabilityPlan{Neighbors: c.Neighbors, Seeds: c.Seeds, Controls: c.Controls, Sizes: c.Sizes}
	if plan.At = lower(c.SwapAt); lower(c.Swap) != "spare" {
		plan.Kind = train.SwapKind(lower(c.Swap))
	}
	for _, text := range c.SwapRows {
		rows := []int32{0, -1}
		for i, number := range strings.SplitN(text, ":", 2) {
			row, err := strconv.ParseUint(strings.TrimSpace(number), 10, 31)
			if rows[i] = int32(row); err != nil {
				return fault.Input("--swap-rows %q must be a row, counted from 0, or two as REMOVED:ADDED", text)
			}
		}
		plan.Rows = append(plan.Rows, data.Swap{Removed: rows[0], Added: rows[1]})
	}
	if err := cmp.Or(setPositive(&plan.Datasets, c.Datasets, "datasets"), plan.Check()); err != nil {
		return err
	}
	return task[*audit.StabilityResult]{"stability", plan.Runs(), planned(plan, audit.Stability)}.perform(ctx, screen, &c.jobFlags)
}
