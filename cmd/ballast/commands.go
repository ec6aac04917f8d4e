package main

import (
	"context"
	"fmt"

	"github.com/ballast/ballast/audit"
	"github.com/ballast/ballast/internal/backend"
	"github.com/ballast/ballast/train"
)

type trainCommand struct{ recipeFlags }

func (c *trainCommand) Run(ctx context.Context, screen *console) error {
	j, err := c.prepare(ctx, screen)
	if err != nil {
		return err
	}
	result, err := train.Train(ctx, j.set, j.recipe, j.options)
	if err != nil {
		return err
	}
	if c.JSON {
		return screen.printJSON(result, result.Warnings)
	}
	return screen.print(trainSummary(result))
}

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

type versionCommand struct{}

func (versionCommand) Run(screen *console) error {
	v := train.BuildVersions()
	return screen.print(fmt.Sprintf("ballast %s (%s, GoMLX %s, SIMD %t, XLA %t)\n",
		v.Ballast, v.Go, v.GoMLX, backend.BuiltWithSIMD, v.GoXLA != ""))
}
