package main

import (
	"context"
	"encoding/csv"
	"fmt"
	"strconv"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/internal/runfolder"
	"github.com/ballast/ballast/train"
)

// applyFlags name a trained model and the examples to give it.
type applyFlags struct {
	Folder string `arg:"" name:"dir" help:"Run folder of a finished train command."`
	Data   string `group:"Data" placeholder:"NAME|PATH" help:"Any data, or its test part if it has one (default: the run's own test rows)."`
	layoutFlags
	downloadFlags
	machineFlags
}

type application struct {
	model    *train.Trained
	examples *data.Examples
	rows     []int32
}

func (f *applyFlags) open(ctx context.Context, screen *console, target string, labelled bool) (a application, err error) {
	options, err := f.options(screen)
	if err != nil {
		return a, err
	}
	if a.model, err = train.Open(f.Folder, options); err != nil {
		return a, err
	}
	switch {
	case f.Data == "" && f.layoutFlags != (layoutFlags{}):
		return a, fault.Input("--shape, --ignore and --header describe the file of --data, which is not given")
	case f.Data == "":
		a.examples, a.rows, err = a.model.TestSet(ctx, f.dataOptions(screen))
	default:
		a.examples, err = a.model.Schema.LoadExamples(ctx, f.laidOut(f.Data, target), labelled, f.dataOptions(screen))
	}
	return a, err
}

type evalCommand struct {
	applyFlags
	Target string `group:"Data" placeholder:"COLUMN" help:"Column with the answers (default: the one trained on)."`
	JSON   bool   `group:"Running" name:"json" help:"Print JSON instead of the summary."`
}

type evaluation struct {
	train.Header
	Data     string        `json:"data,omitempty"` // Empty for the run's own test rows.
	Examples int           `json:"examples"`
	Test     train.Metrics `json:"test"`
}

func (c *evalCommand) Run(ctx context.Context, screen *console) error {
	a, err := c.open(ctx, screen, c.Target, true)
	if err != nil {
		return err
	}
	scores, err := a.model.Evaluate(ctx, a.examples, a.rows)
	if err != nil {
		return err
	}
	result := evaluation{a.model.Header, c.Data, len(scores.Losses), scores.Metrics()}
	if result.Kind = "eval"; c.JSON {
		return screen.printJSON(result)
	}
	return screen.print(fmt.Sprintf("%d examples: %s\n", result.Examples, result.Test))
}

type predictCommand struct{ applyFlags }

func (c *predictCommand) Run(ctx context.Context, screen *console) error {
	a, err := c.open(ctx, screen, "", false)
	if err != nil {
		return err
	}
	predictions, err := a.model.Predict(ctx, a.examples, a.rows)
	if err != nil {
		return err
	}
	screen.flushAnnouncements()
	table := csv.NewWriter(screen.stdout)
	columns, files := predictionColumns(a.model), a.examples.Files
	if files != nil {
		columns = append(columns, "file")
	}
	_ = table.Write(columns) // Error, below, reports any failure.
	for _, p := range predictions {
		row := []string{strconv.Itoa(int(p.Row))}
		if !a.model.Schema.IsRegression() {
			row = append(row, runfolder.Text(p.Class))
		}
		for _, value := range p.Values {
			row = append(row, runfolder.Cell(&value))
		}
		if files != nil {
			row = append(row, runfolder.Text(files[p.Row]))
		}
		_ = table.Write(row)
	}
	table.Flush()
	return table.Error()
}

func predictionColumns(model *train.Trained) []string {
	columns, prefix, names := []string{"row", "class"}, "p_", model.Schema.Classes
	if model.Schema.IsRegression() {
		columns, prefix, names = columns[:1], "predicted_", model.Schema.Targets
	} else if model.Header.Recipe.Loss != train.CrossEntropy {
		prefix = "score_"
	}
	for _, name := range names {
		columns = append(columns, runfolder.Text(prefix+name))
	}
	return columns
}
