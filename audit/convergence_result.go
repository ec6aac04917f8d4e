package audit

import "github.com/ballast/ballast/train"

// ConvergenceResult is what Convergence found. docs/convergence.md defines every figure.
type ConvergenceResult struct {
	train.Header
	Plan ConvergencePlan `json:"plan"`
	// Checkpoints are the steps at which each run was measured.
	Checkpoints []int `json:"checkpoints"`
	// Gradient is of each run's smallest ‖∇f‖² at a checkpoint, and Loss of its final training loss.
	Gradient Tail `json:"smallest_gradient_norm_squared"`
	Loss     Tail `json:"loss"`
	// Theorem is nil if its constants could not be measured.
	Theorem  *Theorem      `json:"theorem"`
	Runs     []DescentRun  `json:"runs"`
	Diverged []DivergedRun `json:"diverged"`
	Warnings []string      `json:"warnings"`
}

// Tail describes the unlucky runs' values of one figure.
type Tail struct {
	Mean      *Estimate  `json:"mean"` // Nil if a run's value is infinite.
	Quantiles []Quantile `json:"quantiles"`
	// Exponent is 0 if the quantiles grow like log(1/δ), and 1 if like 1/δ. Growth is what its interval allows.
	Exponent *Estimate `json:"exponent"`
	Growth   Growth    `json:"growth"`
	// Slope is that of log quantile on log log(1/δ), for δ from 0.2 down to the least that the runs support.
	Slope *Estimate `json:"slope"`
}

// Growth is how quantiles grow as δ falls.
type Growth string

// The growths.
const (
	Logarithmic   Growth = "logarithmic" // No faster than log(1/δ), as far as the runs show, and slower than 1/δ.
	Intermediate  Growth = "between"     // Faster than log(1/δ), and slower than 1/δ.
	Inverse       Growth = "inverse"     // No slower than 1/δ, as far as the runs show, and faster than log(1/δ).
	UnknownGrowth Growth = "inconclusive"
)

// Quantile is the value that a run exceeds with probability δ, beside what bounds it and what restarts would give.
type Quantile struct {
	Delta float64   `json:"delta"`
	Value *Estimate `json:"value"` // Nil if it is infinite.
	// Markov is the mean over δ.
	Markov *Estimate `json:"markov"`
	// Theorem is the high-probability bound, for the gradient only. See Theorem.Unmet.
	Theorem *float64  `json:"theorem,omitempty"`
	BestOf  []Restart `json:"best_of"`
}

// Restart is the same quantile for the best of some shorter runs, which together cost one whole run.
type Restart struct {
	Runs  int       `json:"runs"`
	Steps int       `json:"steps"`
	Value *Estimate `json:"value"`
}

// Theorem holds the constants that were put into Theorem 15 of Madden, Dall'Anese and Becker (2024).
// They are measured, and are lower bounds on the true ones: the result is no guarantee.
type Theorem struct {
	Rate       float64 `json:"rate"`        // c in the steps c/√t: the recipe's, but at most 1/L.
	Smoothness float64 `json:"smoothness"`  // L
	Theta      float64 `json:"theta"`       // Of the noise's length; at least 1/2.
	NoiseSize  float64 `json:"noise_size"`  // K
	Lipschitz  float64 `json:"lipschitz"`   // ρ: the largest ‖∇f‖ seen.
	InitialGap float64 `json:"initial_gap"` // The largest f(x₀), with f* taken as 0.
	// Unmet lists how the recipe departs from the theorem's. The bound is then for plain SGD, and not for the recipe.
	Unmet []string `json:"unmet"`
}

// DescentRun is one seed's figures. Either is nil if it is infinite.
type DescentRun struct {
	Seed             uint64   `json:"seed"`
	SmallestGradient *float64 `json:"smallest_gradient_norm_squared"`
	AtStep           int      `json:"at_step"`
	Loss             *float64 `json:"loss"`
}
