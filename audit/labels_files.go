package audit

import (
	"fmt"

	"github.com/ballast/ballast/internal/figure"
	"github.com/ballast/ballast/train"
)

func (r *LabelsResult) conditionTable() train.Table {
	rows := estimateColumns("condition", "corruption")
	for _, c := range r.Conditions {
		rows = appendEstimates(rows, []string{c.Name, cell(&c.Corruption)}, []namedEstimate{
			{"train_accuracy", c.TrainAccuracy}, {"corrupted_accuracy", c.CorruptedAccuracy}, {"untouched_accuracy", c.UntouchedAccuracy},
			{"test_accuracy", c.TestAccuracy}, {"noisy_test_accuracy", c.NoisyTestAccuracy}, {"loss_gap", c.Gap.Loss}, {"error_gap", c.Gap.Error},
			{"steps_to_fit", c.StepsToFit}, {"slowdown", c.Slowdown},
		}...)
	}
	return train.Table{Name: "conditions.csv", Rows: rows}
}

func (r *LabelsResult) curveTable() train.Table {
	rows := estimateColumns("condition", "epoch", "step")
	for _, c := range r.Conditions {
		for _, p := range c.Curve {
			rows = appendEstimates(rows, []string{c.Name, fmt.Sprint(p.Epoch), fmt.Sprint(p.Step)}, []namedEstimate{
				{"train_loss", p.TrainLoss}, {"train_accuracy", p.TrainAccuracy}, {"corrupted_accuracy", p.CorruptedAccuracy},
				{"untouched_accuracy", p.UntouchedAccuracy}, {"test_accuracy", p.TestAccuracy}, {"noisy_test_accuracy", p.NoisyTestAccuracy},
			}...)
		}
	}
	return train.Table{Name: "curves.csv", Rows: rows}
}

// Figures returns Zhang et al.'s three panels and then, for each partly corrupted condition, how its wrong labels are learned.
func (r *LabelsResult) Figures() []Figure {
	corruption := figure.Axis{Label: "Label corruption"}
	curves := Figure{Name: "learning-curves", Title: "Learning curves", X: figure.Axis{Label: "Steps"}, Y: figure.Axis{Label: "Training loss"}}
	slowdown := figure.Series{Name: r.Recipe.Model.String(), Style: figure.Marked}
	clean := figure.Series{Name: slowdown.Name + ", true test labels", Style: figure.Marked}
	noisy := figure.Series{Name: slowdown.Name + ", equally corrupted test labels", Style: figure.Marked}
	var memorizing []Figure
	for _, c := range r.Conditions {
		curves.Series = append(curves.Series, c.series(c.Name, func(p CurvePoint) *Estimate { return p.TrainLoss }))
		if c.Inputs != "" {
			continue
		}
		slowdown.AddEstimate(c.Corruption, c.Slowdown)
		clean.AddEstimate(c.Corruption, c.TestAccuracy.Complement())
		noisy.AddEstimate(c.Corruption, c.NoisyTestAccuracy.Complement())
		if c.Corruption > 0 && c.Corruption < 1 {
			memorizing = append(memorizing, Figure{Name: c.Name, Title: fmt.Sprintf("Learning with %v of the labels redrawn", c.Corruption),
				X: curves.X, Y: figure.Axis{Label: "Accuracy"}, Series: []figure.Series{
					c.series("untouched training rows", func(p CurvePoint) *Estimate { return p.UntouchedAccuracy }),
					c.series("corrupted training rows, on their wrong labels", func(p CurvePoint) *Estimate { return p.CorruptedAccuracy }),
					c.series("test rows", func(p CurvePoint) *Estimate { return p.TestAccuracy }),
				}})
		}
	}
	return append([]Figure{
		curves,
		{Name: "slowdown", Title: "Time to fit", X: corruption, Y: figure.Axis{Label: "Steps to fit, over those of true labels"}, Series: []figure.Series{slowdown}},
		{Name: "test-error", Title: "Test error", X: corruption, Y: figure.Axis{Label: "Test error"}, Series: []figure.Series{clean, noisy}},
	}, memorizing...)
}

func (c Condition) series(name string, of func(CurvePoint) *Estimate) figure.Series {
	series := figure.Series{Name: name}
	for _, point := range c.Curve {
		series.AddEstimate(float64(point.Step), of(point))
	}
	return series
}
