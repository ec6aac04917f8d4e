package audit

import (
	"fmt"
	"math"

	"github.com/ballast/ballast/internal/figure"
	"github.com/ballast/ballast/train"
)

func (r *NoiseResult) checkpointTable() train.Table {
	rows := [][]string{{
		"step", "loss", "objective", "gradient_norm_squared", "trace_covariance", "noise_scale", "examples", "smoothness", "largest_batch_smoothness",
	}}
	for _, c := range r.Checkpoints {
		rows = append(rows, []string{
			fmt.Sprint(c.Step), cell(&c.Loss), cell(&c.Objective), cell(&c.GradientNormSquared), cell(&c.TraceCovariance), cell(c.NoiseScale),
			fmt.Sprint(c.Examples), cell(&c.Smoothness.Objective), cell(&c.Smoothness.LargestBatch),
		})
	}
	return train.Table{Name: "checkpoints.csv", Rows: rows}
}

func (r *NoiseResult) batchTable() train.Table {
	rows := estimateColumns("step", "size")
	for _, c := range r.Checkpoints {
		for _, b := range c.Batches {
			keys := []string{fmt.Sprint(c.Step), fmt.Sprint(b.Size)}
			if rows = appendEstimates(rows, keys, namedEstimate{"variance", b.Variance}); b.NoiseShape != nil {
				rows = appendEstimates(rows, keys, []namedEstimate{
					{"gaussian_share", &Estimate{Mean: b.GaussianShare, N: b.Directions}}, {"anderson_share", &Estimate{Mean: b.AndersonShare, N: b.Directions}},
					{"weibull_theta", b.WeibullTheta}, {"stable_alpha", b.StableAlpha}, {"length_theta", b.LengthTheta},
				}...)
			}
		}
	}
	return train.Table{Name: "batches.csv", Rows: rows}
}

func (r *NoiseResult) modelTable() train.Table {
	rows := [][]string{{"model", "step", "needs"}}
	for _, m := range r.NoiseModels {
		for i, c := range r.Checkpoints {
			rows = append(rows, []string{m.Name, fmt.Sprint(c.Step), cell(&m.Needs[i])})
		}
	}
	return train.Table{Name: "noise-models.csv", Rows: rows}
}

func (c NoiseCheckpoint) tailFigures() (qq, tail Figure) {
	qq = Figure{Name: "qq", Title: fmt.Sprint("The noise against a normal distribution, at step ", c.Step),
		X: figure.Axis{Label: "Normal quantile"}, Y: figure.Axis{Label: "Quantile of the standardized noise"}}
	tail = Figure{Name: "tail", Title: fmt.Sprint("The noise's tail at step ", c.Step),
		X: figure.Axis{Label: "Standard deviations"}, Y: figure.Axis{Label: "Share of draws farther out", Log: true}}
	add := func(series figure.Series, quantiles []NormalQuantile, of func(NormalQuantile) float64) {
		beyond := series
		for i, q := range quantiles {
			if series.Add(q.Normal, of(q)); q.Normal >= 0 {
				beyond.Add((of(q)-of(quantiles[len(quantiles)-1-i]))/2, math.Erfc(q.Normal/math.Sqrt2))
			}
		}
		qq.Series, tail.Series = append(qq.Series, series), append(tail.Series, beyond)
	}
	for _, b := range c.Batches {
		add(figure.Series{Name: fmt.Sprint("batches of ", b.Size), Style: figure.Marked}, b.Quantiles, func(q NormalQuantile) float64 { return q.Sample })
	}
	add(figure.Series{Name: "normal", Style: figure.Dashed}, c.Batches[0].Quantiles, func(q NormalQuantile) float64 { return q.Normal })
	return qq, tail
}

// Figures returns the last checkpoint's QQ and tail plots and, against the step: Gaussianity, θ and α for each batch size; the gradient and its noise; and Patel's constants.
func (r *NoiseResult) Figures() []Figure {
	steps := figure.Axis{Label: "Steps"}
	bySize := func(name, title, label string, of func(*NoiseShape) *Estimate) Figure {
		f := Figure{Name: name, Title: title, X: steps, Y: figure.Axis{Label: label}}
		for i, b := range r.Checkpoints[0].Batches {
			series := figure.Series{Name: fmt.Sprint("batches of ", b.Size), Style: figure.Marked}
			for _, c := range r.Checkpoints {
				if shape := c.Batches[i].NoiseShape; shape != nil {
					series.AddEstimate(float64(c.Step), of(shape))
				}
			}
			f.Series = append(f.Series, series)
		}
		return f
	}
	along := func(name string, of func(checkpoint int) float64) figure.Series {
		series := figure.Series{Name: name, Style: figure.Marked}
		for i, c := range r.Checkpoints {
			series.Add(float64(c.Step), of(i))
		}
		return series
	}
	models := Figure{Name: "noise-models", Title: "Patel's noise models", X: steps, Y: figure.Axis{Label: "Least constant", Log: true}}
	for _, m := range r.NoiseModels {
		models.Series = append(models.Series, along(m.Name, func(i int) float64 { return m.Needs[i] }))
	}
	qq, tail := r.Checkpoints[len(r.Checkpoints)-1].tailFigures()
	return []Figure{
		qq, tail,
		bySize("gaussianity", "Gaussianity of the noise", "Share of directions that pass Shapiro-Wilk", func(s *NoiseShape) *Estimate { return &Estimate{Mean: s.GaussianShare} }),
		bySize("weibull-theta", "Tail weight of the noise", "θ (Gaussian: 0.5)", func(s *NoiseShape) *Estimate { return s.WeibullTheta }),
		bySize("stable-alpha", "Stable index of the noise", "α (Gaussian: 2)", func(s *NoiseShape) *Estimate { return s.StableAlpha }),
		{Name: "gradient", Title: "The gradient and its noise", X: steps, Y: figure.Axis{Label: "Squared norm", Log: true}, Series: []figure.Series{
			along("full gradient", func(i int) float64 { return r.Checkpoints[i].GradientNormSquared }),
			along("one example's noise", func(i int) float64 { return r.Checkpoints[i].TraceCovariance }),
		}},
		models,
	}
}
