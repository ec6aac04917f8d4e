package main

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"strings"

	"github.com/ballast/ballast/internal/reproduce"
)

type reproduceCommand struct {
	Name   string   `arg:"" optional:"" predictor:"paper" help:"The paper. Without one, they are listed."`
	Quick  bool     `help:"Run a demonstration: under a minute, with no download."`
	Models []string `placeholder:"NAME,…" help:"Run only these of the paper's models."`
	Data   string   `group:"Data" placeholder:"PATH" help:"Your copy of the paper's dataset (default: download it)."`
	downloadFlags
	machineFlags
	Shard shardFlag `group:"Running" placeholder:"I/N" help:"Do one share of the runs. In a Slurm job array: auto, or auto/N."`
	Out   string    `group:"Running" placeholder:"DIR" help:"Run folder (default: one under runs/, named after the paper)."`
	JSON  bool      `group:"Running" name:"json" help:"Print result.json instead of the table."`
	gateFlags
}

func (c *reproduceCommand) Run(ctx context.Context, screen *console) error {
	if c.Name == "" {
		return screen.print(paperList())
	}
	gates, gateErr := c.gatesFor(reflect.TypeFor[reproduce.Result]())
	options, err := c.options(screen)
	if err := cmp.Or(gateErr, err); err != nil {
		return err
	}
	options.Folder, options.Under, options.Shard = c.Out, "runs", c.Shard.Shard
	result, err := reproduce.Run(ctx, c.Name, reproduce.Settings{
		Quick: c.Quick, Models: c.Models, Data: c.Data, DataOptions: c.dataOptions(screen), Options: options,
	})
	if err != nil {
		return err
	}
	return cmp.Or(show(screen, c.JSON, result), gates.test("", result))
}

func paperList() (text string) {
	for _, paper := range reproduce.Papers() {
		text += fmt.Sprintf("%-16s%s\n%16s  takes %s\n", paper.Name, paper.About, "", paper.Takes)
		if paper.Models != nil {
			text += fmt.Sprintf("%16s  --models %s\n", "", strings.Join(paper.Models, ","))
		}
	}
	return text + "\nTimes are for two cores. Each has --quick, a demonstration that takes under a minute and downloads nothing.\n"
}
