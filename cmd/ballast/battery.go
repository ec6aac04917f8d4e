package main

import (
	"context"

	"github.com/ballast/ballast/audit"
)

type batteryCommand struct {
	Quick    bool `group:"Audit" xor:"preset" help:"A third of the runs, for a first look."`
	Thorough bool `group:"Audit" xor:"preset" help:"Six times the runs, for figures to publish."`
	jobFlags
}

func (c *batteryCommand) Run(ctx context.Context, screen *console) error {
	preset := audit.Standard
	if c.Quick {
		preset = audit.Quick
	} else if c.Thorough {
		preset = audit.Thorough
	}
	return task[*audit.BatteryResult]{"battery", preset.Runs(), planned(preset, audit.Battery)}.perform(ctx, screen, &c.jobFlags)
}
