package audit

import (
	"fmt"
	"math"

	"github.com/ballast/ballast/train"
)

// varianceShare is the variance of the recipe's batch gradient over that of one example's.
func varianceShare(r train.Recipe) float64 {
	n, b := float64(r.TrainSize), float64(r.BatchSize)
	switch {
	case b == n:
		return 0
	case r.Sampling == train.Replacement:
		return 1 / b
	}
	return (n - b) / (n - 1) / b
}

func (r *NoiseResult) largest(of func(NoiseCheckpoint) float64) float64 {
	most := math.Inf(-1)
	for _, c := range r.Checkpoints {
		if value := of(c); !math.IsNaN(value) { // 0/0 bounds nothing.
			most = max(most, value)
		}
	}
	return most
}

func (r *NoiseResult) constants() Constants {
	last, scale := r.Checkpoints[len(r.Checkpoints)-1], r.largest(func(c NoiseCheckpoint) float64 { return c.TraceCovariance / c.GradientNormSquared })
	return Constants{
		StrongGrowth:    quotient(1+scale, 1),
		BatchGrowth:     quotient(1+scale*varianceShare(r.Recipe.Recipe), 1),
		WeakGrowth:      quotient(r.largest(func(c NoiseCheckpoint) float64 { return c.SecondMoment() / c.Objective }), 1),
		PL:              quotient(-r.largest(func(c NoiseCheckpoint) float64 { return -c.GradientNormSquared / c.Objective }), 2),
		Smoothness:      r.largest(func(c NoiseCheckpoint) float64 { return c.Smoothness.Objective }),
		BatchSmoothness: r.largest(func(c NoiseCheckpoint) float64 { return c.Smoothness.LargestBatch }),
		ObjectiveLeft:   quotient(last.Objective, r.largest(func(c NoiseCheckpoint) float64 { return c.Objective })),
		NoiseLeft:       quotient(last.TraceCovariance, r.largest(func(c NoiseCheckpoint) float64 { return c.TraceCovariance })),
	}
}

// interpolates asks whether every example's gradient vanishes where the run ends. docs/noise.md has the rule.
func (r *NoiseResult) interpolates() Answer {
	k, count := r.Constants, len(r.Checkpoints)
	if count < 2 || r.Diverged != nil || k.ObjectiveLeft == nil || k.NoiseLeft == nil {
		return Unsure
	}
	middle, last := r.Checkpoints[(count-1)/2], r.Checkpoints[count-1]
	settled := count > 2 && last.Objective > 0.75*middle.Objective && last.TraceCovariance > 0.75*middle.TraceCovariance
	// A large model that is not held back may only be slow.
	limited := r.Recipe.WeightDecay > 0 || r.Parameters < 2*r.Recipe.TrainSize
	switch {
	case *k.ObjectiveLeft <= 0.02 && *k.NoiseLeft <= 0.1 && (!settled || *k.ObjectiveLeft < 1e-8):
		return Yes
	case settled && limited && last.TraceCovariance > 50*last.GradientNormSquared:
		return No
	}
	return Unsure
}

// advise is told whether the choice of rows is all that is random in a step's gradient.
func (r *NoiseResult) advise(onlySampled bool) Advice {
	k, recipe, first := r.Constants, r.Recipe.Recipe, r.Checkpoints[0]
	a := Advice{Interpolates: r.interpolates(), LineSearchSafe: Unsure, Step: quotient(1, max(k.BatchSmoothness, k.Smoothness))}
	switch {
	case !onlySampled && a.Interpolates != No:
		a.Text = "It is inconclusive whether a line search is safe: batch norm, dropout, augmentation and --noise add noise " +
			"that need not vanish when the model fits. See whether the batches' variance falls with the loss."
	case varianceShare(recipe) == 0:
		a.LineSearchSafe, a.Text = Yes, "A line search is safe: on the full batch it tests the objective itself."
	case a.Interpolates == Yes && first.TraceCovariance <= first.GradientNormSquared*float64(recipe.TrainSize)/5:
		a.LineSearchSafe = Yes
		a.Text = "A line search looks safe: the loss and the noise fall together, as they do when the model fits every example at once."
	case a.Interpolates == Yes:
		a.Text = "It is inconclusive whether a line search is safe: the model ends up fitting every example, " +
			"but from the start their gradients have little in common, as on random labels. A search can stall there."
	case a.Interpolates == No:
		a.LineSearchSafe = No
		a.Text = "A line search does not look safe: the loss has levelled off and the noise has not gone, so steps that suit one batch " +
			"will keep undoing others. Use a decaying --schedule."
	default:
		a.Text = "It is inconclusive whether a line search is safe: these checkpoints show neither that the model fits every example " +
			"nor that it cannot. A longer run may settle it."
	}
	if a.Step == nil {
		return a
	}
	a.Text += fmt.Sprintf(" For plain SGD on batches of %d, the curvature suggests a constant step of %.2g", recipe.BatchSize, *a.Step)
	if k.BatchGrowth != nil && onlySampled {
		a.CautiousStep = new(min(1/(*k.BatchGrowth*k.Smoothness), *a.Step))
		a.Text += fmt.Sprintf(", and strong growth a cautious one of %.2g", *a.CautiousStep)
	}
	a.Text += ". Under momentum μ, multiply by 1 − μ. These hold near the checkpoints only."
	return a
}
