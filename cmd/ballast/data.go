package main

import (
	"context"
	"encoding/csv"
	"strconv"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/internal/runfolder"
	"github.com/ballast/ballast/train"
)

type dataCommands struct {
	Fetch fetchCommand `cmd:"" help:"Download a named dataset."`
	Info  infoCommand  `cmd:"" help:"Show what ballast understands of some data."`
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

type infoCommand struct {
	Path string `arg:"" help:"A named set, a file or a folder, as for --data."`
	readingFlags
	Loss train.Loss `group:"Data" default:"${loss}" enum:"cross-entropy,mse" help:"As in training: under mse, a table's target of whole numbers is a quantity."`
	downloadFlags
	JSON  bool `group:"Running" xor:"output" name:"json" help:"Print JSON instead of the summary."`
	Files bool `group:"Running" xor:"output" help:"Print, as CSV, which picture file each row is."`
}

func (c *infoCommand) Run(ctx context.Context, screen *console) error {
	description, err := data.Describe(ctx, c.sourceAt(c.Path, c.Loss == train.MSE), c.dataOptions(screen))
	switch {
	case err != nil:
		return err
	case c.Files:
		return printFiles(description.Set, screen)
	case !c.JSON:
		return screen.print(description.String())
	}
	text, err := runfolder.EncodeJSON(struct {
		Format int    `json:"format"`
		Kind   string `json:"kind"`
		*data.Description
	}{runfolder.Format, "data", description})
	if err != nil {
		return err
	}
	return screen.print(string(text))
}

func printFiles(set *data.Set, screen *console) error {
	if set.Train.Files == nil {
		return fault.Input("--files is for folders of pictures; the rows of other data are in its own order")
	}
	rows := [][]string{{"part", "row", "file"}}
	add := func(part string, examples *data.Examples) {
		for row, file := range examples.Files {
			rows = append(rows, []string{part, strconv.Itoa(row), runfolder.Text(file)})
		}
	}
	if add("train", set.Train); set.Test != nil {
		add("test", set.Test)
	}
	return csv.NewWriter(screen.stdout).WriteAll(rows)
}
