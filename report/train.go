package report

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ballast/ballast/audit"
	"github.com/ballast/ballast/internal/figure"
	"github.com/ballast/ballast/internal/runfolder"
	"github.com/ballast/ballast/train"
)

func trainSummary(r *train.Result) *page {
	p := newPage(r.Header)
	p.line("")
	metrics := func(name string, m *train.Metrics) {
		if m != nil {
			p.line("%s\t%s", name, strings.Replace(m.String(), ", ", "\t", 1))
		}
	}
	metrics("Train", r.Train)
	metrics("Validation", r.Validation)
	metrics("Test", &r.Test)
	metrics("Test, noisy labels", r.NoisyTest)
	if s := r.LineSearch; s != nil {
		p.line("\nLine search: %.2f trials a step, %d failures, last step %.3g", float64(s.Trials)/float64(r.Steps), s.Failures, s.StepSize)
	}
	if r.Jumps != nil {
		p.line("\nRandom jumps: %d", *r.Jumps)
	}
	if choice := r.Choice; choice != nil {
		p.line("\nCandidate\t‖∇f‖² on %d rows", r.Recipe.ChooseSample)
		for _, c := range choice.Candidates {
			p.line("  step %d\t%s", c.Step, figureOf(c.GradientNormSquared))
		}
		p.line("The model, and the figures above, are those after step %d.", choice.Step)
	}
	p.line("\nWeights' SHA-256: %s", r.WeightsSHA256)
	return p.finish(r.Header, r.Warnings)
}

func trainDigest(r *train.Result) []audit.Finding {
	return []audit.Finding{{
		Topic: "One run", Text: fmt.Sprintf("On the test set: %s. On the training set: %s.", r.Test, r.Train),
		Next: "One seed gives no interval; the same flags after ballast audit show how far to trust it.",
	}}
}

// trainFigures plots the columns of metrics.csv.
func trainFigures(folder *runfolder.Folder) ([]figure.Figure, error) {
	content, err := folder.Read("metrics.csv")
	if err != nil {
		return nil, err
	}
	rows, err := csv.NewReader(bytes.NewReader(content)).ReadAll()
	if err != nil || len(rows) == 0 {
		return nil, cmp.Or(err, errors.New("metrics.csv is empty"))
	}
	plot := func(name, title string, y figure.Axis, columns ...string) figure.Figure {
		f := figure.Figure{Name: name, Title: title, X: figure.Axis{Label: "Epoch"}, Y: y}
		for _, column := range columns {
			series, at := figure.Series{Name: strings.ReplaceAll(column, "_", " ")}, slices.Index(rows[0], column)
			for _, row := range rows[1:] {
				epoch, _ := strconv.ParseFloat(row[0], 64)
				if value, err := strconv.ParseFloat(row[max(at, 0)], 64); err == nil && at > 0 {
					series.Add(epoch, value)
				}
			}
			f.Series = append(f.Series, series)
		}
		return f
	}
	return []figure.Figure{
		plot("loss", "Learning curves", figure.Axis{Label: "Loss", Log: true}, "batch_loss", "test_loss", "validation_loss"),
		plot("accuracy", "Accuracy", figure.Axis{Label: "Accuracy"}, "test_accuracy", "validation_accuracy"),
		plot("step-size", "Step size at the end of each epoch", figure.Axis{Label: "Step size"}, "step_size"),
	}, nil
}
