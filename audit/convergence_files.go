package audit

import (
	"fmt"

	"github.com/ballast/ballast/internal/figure"
	"github.com/ballast/ballast/train"
)

// curves names a quantile and all that it is set beside, in the same order for every δ.
func (q Quantile) curves() []namedEstimate {
	curves := []namedEstimate{{"quantile", q.Value}, {"markov", q.Markov}, {"theorem", nil}}
	if q.Theorem != nil {
		curves[2].Estimate = &Estimate{Mean: *q.Theorem}
	}
	for _, best := range q.BestOf {
		curves = append(curves, namedEstimate{fmt.Sprint("best_of_", best.Runs), best.Value})
	}
	return curves
}

func (r *ConvergenceResult) quantileTable() train.Table {
	rows := estimateColumns("of", "delta")
	for i, q := range r.Gradient.Quantiles {
		rows = appendEstimates(rows, []string{"smallest_gradient_norm_squared", cell(&q.Delta)}, q.curves()...)
		rows = appendEstimates(rows, []string{"loss", cell(&q.Delta)}, r.Loss.Quantiles[i].curves()...)
	}
	return train.Table{Name: "quantiles.csv", Rows: rows}
}

func (r *ConvergenceResult) runTable() train.Table {
	rows := [][]string{{"seed", "smallest_gradient_norm_squared", "at_step", "loss"}}
	for _, run := range r.Runs {
		rows = append(rows, []string{fmt.Sprint(run.Seed), cell(run.SmallestGradient), fmt.Sprint(run.AtStep), cell(run.Loss)})
	}
	return train.Table{Name: "runs.csv", Rows: rows}
}

// Figures returns the quantiles of the gradient and of the loss against 1/δ, with their bounds.
func (r *ConvergenceResult) Figures() []Figure {
	return []Figure{r.Gradient.figure("gradient-quantiles", "Smallest squared gradient norm"), r.Loss.figure("loss-quantiles", "Final training loss")}
}

func (t Tail) figure(name, title string) Figure {
	f := Figure{Name: name, Title: title, X: figure.Axis{Label: "1/δ", Log: true}, Y: figure.Axis{Label: "Exceeded with probability δ", Log: true}}
	if len(t.Quantiles) == 0 {
		return f
	}
	for i, curve := range t.Quantiles[0].curves() {
		series := figure.Series{Name: curve.name, Style: figure.Marked}
		if curve.name == "markov" || curve.name == "theorem" {
			series.Style = figure.Dashed
		}
		for _, q := range t.Quantiles {
			series.AddEstimate(1/q.Delta, q.curves()[i].Estimate)
		}
		if series.Points != nil {
			f.Series = append(f.Series, series)
		}
	}
	return f
}
