package audit

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ballast/ballast/internal/noisemodel"
	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/internal/tails"
	"github.com/ballast/ballast/train"
)

func (r *NoiseResult) summarize(steps []int, observed [][]float64) error {
	var samples []noiseSample
	var overflowed []int
	for i, values := range observed {
		if !allFinite(values) {
			overflowed = append(overflowed, steps[i])
			continue
		}
		samples = append(samples, decodeNoiseSample(values))
		r.Checkpoints = append(r.Checkpoints, samples[len(samples)-1].checkpoint(steps[i], r.Plan.sizesFor(r.Recipe.Recipe)))
	}
	switch {
	case samples == nil && r.Diverged != nil:
		return fmt.Errorf("no checkpoint is left to measure: %w", r.Diverged)
	case samples == nil:
		return errors.New("the gradients overflow at every checkpoint: scale the data or the noise down, or use --dtype float64")
	}
	last := samples[len(samples)-1]
	var points []NoisePoint
	for i := range r.Checkpoints {
		var squares float64
		for bucket, value := range samples[i].position {
			squares += (value - last.position[bucket]) * (value - last.position[bucket])
		}
		r.Checkpoints[i].Distance = math.Sqrt(squares)
		points = append(points, r.Checkpoints[i].NoisePoint)
	}
	r.NoiseModels, r.Constants = noisemodel.Fit(points), r.constants()
	r.Advice = r.advise(last.trainsAsSeen && r.Recipe.Noise == train.Noise{})

	rows, warnings, draws := r.Recipe.TrainSize, notes(r.Warnings), r.Checkpoints[0].Batches[0].Draws
	warnings.addIf(r.Diverged != nil, "%v; only the checkpoints before that are measured", r.Diverged)
	warnings.addIf(overflowed != nil, "the gradients overflow at steps %v, which are left out", overflowed)
	warnings.addIf(!last.trainsAsSeen, "the loss, the full gradient, tr Σ and the constants made of them are those of evaluation mode, "+
		"which training does not follow under batch norm, dropout or augmentation")
	warnings.addIf(r.Recipe.Noise != train.Noise{}, "the noise of --noise is in the batches' figures, and in no others")
	warnings.addIf(slices.Max(r.Plan.BatchSizes) >= rows, "a batch size of %d or more is the full batch, which has no sampling noise", rows)
	warnings.addIf(draws > rows, "the %d draws repeat the %d training rows, so the intervals describe these rows and not their source", draws, rows)
	warnings.addIf(draws < 256, "with %d draws the tests of Gaussianity have little power; --draws takes more", draws)
	r.Warnings = warnings
	return nil
}

func (s noiseSample) checkpoint(step int, sizes []int) NoiseCheckpoint {
	c := NoiseCheckpoint{
		Step: step, Loss: s.moments.Loss, NoisePoint: noisemodel.PointOf(s.moments, nil),
		Examples: len(s.moments.SquaredNorms), Smoothness: s.smoothness,
	}
	if c.NoiseScale = quotient(c.TraceCovariance, c.GradientNormSquared); len(s.moments.Deviations) > 1 {
		c.TraceEstimate = stats.Skewed("examples", s.moments.Deviations, stats.NonNegative)
	}
	if len(s.inTraining) > 0 {
		c.InTraining = &InTraining{s.inTraining[0], s.inTraining[1]}
	}
	if tail := c.Examples / 10; tail >= 50 {
		c.TailIndex = noisemodel.TailIndex(s.moments.SquaredNorms, tail)
	}
	c.Smoothness.Batch = stats.Nested(stats.Table{s.batchSmoothness}, stats.NonNegative, "batches")
	c.Smoothness.LargestBatch = slices.Max(s.batchSmoothness)
	for i, b := range s.batches {
		noise := BatchNoise{
			Size: sizes[i], Draws: len(b.Lengths), Variance: stats.Skewed("pairs of batches", b.Variances, stats.NonNegative),
			NoiseShape: tails.Describe(b.Projections, "batches"),
		}
		if noise.NoiseShape != nil {
			noise.LengthTheta, noise.Quantiles = tails.LengthTheta(b.Lengths, "batches"), tails.NormalQuantiles(b.Projections)
		}
		c.Batches = append(c.Batches, noise)
	}
	return c
}
