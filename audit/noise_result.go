package audit

import (
	"github.com/ballast/ballast/internal/noisemodel"
	"github.com/ballast/ballast/internal/tails"
	"github.com/ballast/ballast/train"
)

type (
	// NoisePoint holds the objective, the full gradient's squared norm and the moments of one example's gradient.
	NoisePoint = noisemodel.Point
	// NoiseModel is the evidence on one of Patel's noise models.
	NoiseModel = noisemodel.Model
	// NoiseShape says how Gaussian and how heavy-tailed noise is, beside Gaussian noise of the same covariance.
	NoiseShape = tails.Shape
)

// NoiseResult is what Noise found. docs/noise.md defines every figure.
type NoiseResult struct {
	train.Header
	Plan        NoisePlan         `json:"plan"`
	Checkpoints []NoiseCheckpoint `json:"checkpoints"`
	NoiseModels []NoiseModel      `json:"noise_models"`
	Constants   Constants         `json:"constants"`
	Advice      Advice            `json:"advice"`
	Diverged    *train.Divergence `json:"diverged"`
	Warnings    []string          `json:"warnings"`
}

// NoiseCheckpoint describes the gradient after some steps. Its loss and its moments are of the model in evaluation mode.
type NoiseCheckpoint struct {
	Step int     `json:"step"`
	Loss float64 `json:"loss"`
	// Its Distance is to the last checkpoint's weights.
	NoisePoint
	// InTraining is set under batch norm.
	InTraining *InTraining `json:"in_training,omitempty"`
	// Examples counts the rows behind the moments. If that is not all of them, TraceEstimate has the interval.
	Examples      int       `json:"examples"`
	TraceEstimate *Estimate `json:"trace_estimate"`
	// NoiseScale is tr Σ/‖∇f‖²: the batch size at which the noise is as large as the gradient.
	NoiseScale *float64 `json:"noise_scale"`
	// TailIndex is that of one example's ‖g‖. It is nil unless they show a power law.
	TailIndex  *Estimate    `json:"tail_index"`
	Smoothness Smoothness   `json:"smoothness"`
	Batches    []BatchNoise `json:"batches"`
}

// InTraining describes the whole training set in batches of the recipe's size, each under its own statistics.
type InTraining struct {
	Loss                float64 `json:"loss"`
	GradientNormSquared float64 `json:"gradient_norm_squared"`
}

// Smoothness holds top curvatures. Each is a lower bound on the L of what it is taken over.
type Smoothness struct {
	Objective float64 `json:"objective"`
	Rows      int     `json:"rows"` // The sample that stands for the objective.
	// These are of some batches of the recipe's size or, if that is above Rows, of the same sample.
	Batch        *Estimate `json:"batch"`
	LargestBatch float64   `json:"largest_batch"`
}

// BatchNoise describes minibatch gradients g as training sees them.
type BatchNoise struct {
	Size  int `json:"size"`
	Draws int `json:"draws"`
	// Variance is E‖g − E g‖².
	Variance *Estimate `json:"variance"`
	// NoiseShape is of g's projections on random directions. It is nil if g never varies.
	*NoiseShape
	// Quantiles are those of the standardized projections, beside a normal distribution's.
	Quantiles []NormalQuantile `json:"quantiles,omitempty"`
	// LengthTheta is the sub-Weibull θ of ‖g − E g‖.
	LengthTheta *Estimate `json:"length_theta"`
}

// NormalQuantile is a point of a QQ plot.
type NormalQuantile = tails.NormalQuantile

// Constants are the tightest that the checkpoints allow, with the objective's least value f* taken as 0.
// Each is nil if it would divide by 0.
type Constants struct {
	// StrongGrowth is ρ in E‖g‖² ≤ ρ‖∇f‖² for one example, and BatchGrowth the same for the recipe's batch.
	StrongGrowth *float64 `json:"strong_growth"`
	BatchGrowth  *float64 `json:"batch_growth"`
	// WeakGrowth is ρ in E‖g‖² ≤ ρ(f − f*).
	WeakGrowth *float64 `json:"weak_growth"`
	// PL is μ in ½‖∇f‖² ≥ μ(f − f*).
	PL              *float64 `json:"pl"`
	Smoothness      float64  `json:"smoothness"`
	BatchSmoothness float64  `json:"batch_smoothness"`
	// Under interpolation both of these fall to 0: the last checkpoint's f and tr Σ, over the largest.
	ObjectiveLeft *float64 `json:"objective_left"`
	NoiseLeft     *float64 `json:"noise_left"`
}

// Answer is "yes", "no" or "inconclusive".
type Answer string

// The answers.
const (
	Yes    Answer = "yes"
	No     Answer = "no"
	Unsure Answer = "inconclusive"
)

// Advice is what the constants suggest.
type Advice struct {
	Interpolates   Answer `json:"interpolates"`
	LineSearchSafe Answer `json:"line_search_safe"`
	// These are constant steps for plain SGD at the recipe's batch size: 1/L of the steepest batch,
	// and 1/(ρL) with the batch's strong growth. They are nil if there is no curvature,
	// and the second also if a step's gradient has other noise than that of its rows.
	Step         *float64 `json:"step"`
	CautiousStep *float64 `json:"cautious_step"`
	Text         string   `json:"text"`
}
