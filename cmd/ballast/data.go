package main

import (
	"context"

	"github.com/ballast/ballast/data"
)

type dataCommands struct {
	Fetch fetchCommand `cmd:"" help:"Download a named dataset."`
}

type fetchCommand struct {
	Name string `arg:"" help:"mnist, fashion-mnist, cifar10 or cifar100."`
	downloadFlags
}

func (c *fetchCommand) Run(ctx context.Context, screen *console) error {
	folder, err := data.Fetch(ctx, c.Name, c.dataOptions(screen))
	if err != nil {
		return err
	}
	return screen.print(folder + "\n")
}
