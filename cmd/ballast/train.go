package main

import (
	"context"

	"github.com/ballast/ballast/train"
)

type trainCommand struct{ jobFlags }

func (c *trainCommand) Run(ctx context.Context, screen *console) error {
	return task[*train.Result]{"train", 1, train.Train}.perform(ctx, screen, &c.jobFlags)
}
