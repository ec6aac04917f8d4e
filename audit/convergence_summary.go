package audit

import (
	"fmt"
	"math"
	"slices"

	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/internal/tails"
	"github.com/ballast/ballast/train"
)

// descent is one run's checkpoints, up to where it diverged.
type descent []descentSample

// smallestBy returns the least ‖∇f‖² up to a checkpoint, and where that is.
func (d descent) smallestBy(checkpoint int) (smallest float64, at int) {
	smallest = math.Inf(1)
	for i, s := range d[:min(checkpoint+1, len(d))] {
		if s.SquaredNorm < smallest {
			smallest, at = s.SquaredNorm, i
		}
	}
	return smallest, at
}

func (d descent) lossAt(checkpoint int) float64 {
	if checkpoint >= len(d) || stats.NotFinite(d[checkpoint].Loss) {
		return math.Inf(1)
	}
	return d[checkpoint].Loss
}

func (r *ConvergenceResult) summarize(records []train.Record) error {
	if r.Diverged = divergedRuns(records); len(r.Diverged) == len(records) {
		return fmt.Errorf("every run diverged; in run %s, %w", r.Diverged[0].Run, &r.Diverged[0].Divergence)
	}
	descents, last, neverFell := make([]descent, len(records)), len(r.Checkpoints)-1, 0
	for i, record := range records {
		for _, values := range record.Observed {
			descents[i] = append(descents[i], decodeDescentSample(values))
		}
		smallest, at := descents[i].smallestBy(last)
		r.Runs = append(r.Runs, DescentRun{record.Run.Seed, quotient(smallest, 1), r.Checkpoints[at], quotient(descents[i].lossAt(last), 1)})
		if at == 0 {
			neverFell++
		}
	}
	deltas, unsupported := r.Plan.deltas()
	r.Loss = r.tail(descents, deltas, descent.lossAt)
	r.Gradient = r.tail(descents, deltas, func(d descent, checkpoint int) float64 {
		smallest, _ := d.smallestBy(checkpoint)
		return smallest
	})
	if r.Theorem = fitTheorem(r.Recipe.Recipe, descents); r.Theorem != nil {
		for i, delta := range deltas {
			r.Gradient.Quantiles[i].Theorem = quotient(r.Theorem.bound(r.Steps, delta), 1)
		}
	}

	warnings := notes(r.Warnings)
	if len(unsupported) > 0 {
		warnings.addIf(true, "%d seeds do not support δ = %v, which needs %d", r.Plan.Seeds, unsupported[0], tails.CountFor(unsupported[0]))
	}
	warnings.addIf(len(r.Diverged) > 0, "%d of %d runs diverged: their loss counts as infinite, and their gradients up to there", len(r.Diverged), len(records))
	warnings.addIf(!descents[0][0].trainsAsSeen, "the gradient and the loss are taken without dropout or augmentation, "+
		"and with batch norm on one fixed cut of the rows into batches: close to what training minimises, but not the same")
	warnings.addIf(2*neverFell > len(records), "in %d runs the smallest gradient is that of the initial weights, so it says little of training", neverFell)
	warnings.addIf(r.Recipe.Schedule.Kind == train.Cosine, "the shorter runs are the first steps of the whole ones, so their cosine schedule is cut off")
	r.Warnings = warnings
	return nil
}

// deltas returns, in falling order, the δ that the seeds support and those asked for that they do not.
func (p ConvergencePlan) deltas() (supported, unsupported []float64) {
	deltas := slices.Compact(slices.Sorted(slices.Values(p.Deltas)))
	slices.Reverse(deltas)
	for power := 10.0; len(p.Deltas) == 0 && power <= maxRuns; power *= 10 {
		deltas = append(deltas, 5/power, 2/power, 1/power)
	}
	count := 0
	for count < len(deltas) && tails.CountFor(deltas[count]) <= p.Seeds {
		count++
	}
	if len(p.Deltas) == 0 && count > 0 {
		return deltas[:count], nil
	}
	return deltas[:count], deltas[count:]
}

// tail describes a figure that every run has by each checkpoint.
func (r *ConvergenceResult) tail(descents []descent, deltas []float64, by func(d descent, checkpoint int) float64) Tail {
	valuesBy := func(checkpoint int) (values []float64) {
		for _, d := range descents {
			values = append(values, by(d, checkpoint))
		}
		return values
	}
	values := valuesBy(len(r.Checkpoints) - 1)
	t := Tail{Quantiles: []Quantile{}, Exponent: tails.QuantileGrowth(values, "seeds")}
	t.Growth, t.Slope = growthOf(t.Exponent), tails.QuantileSlope(values, 4/float64(len(values)), 0.2, "seeds")
	if allFinite(values) {
		t.Mean = stats.Skewed("seeds", values, stats.NonNegative)
	}
	for _, delta := range deltas {
		q := Quantile{Delta: delta, Value: tails.Quantile(values, delta, "seeds"), BestOf: []Restart{}}
		q.Markov = t.Mean.Mapped(func(mean float64) float64 { return mean / delta })
		for runs := 2; runs <= min(mostRestarts, r.Steps); runs *= 2 {
			// The best of K independent runs exceeds a value only if each does, so its δ is one run's δ^(1/K).
			after, _ := slices.BinarySearch(r.Checkpoints, (r.Steps+runs-1)/runs+1)
			if after > 1 {
				best := tails.Quantile(valuesBy(after-1), math.Pow(delta, 1/float64(runs)), "seeds")
				q.BestOf = append(q.BestOf, Restart{runs, r.Checkpoints[after-1], best})
			}
		}
		t.Quantiles = append(t.Quantiles, q)
	}
	return t
}

// logarithmicUpTo leaves room for lower terms: a squared Gaussian's quantiles, 2 log(1/δ) − log log(1/δ), give 0.13.
const logarithmicUpTo = 0.2

func growthOf(exponent *Estimate) Growth {
	if exponent == nil {
		return UnknownGrowth
	}
	switch faster, slower := exponent.Low != nil && *exponent.Low > logarithmicUpTo, exponent.High != nil && *exponent.High < 1; {
	case faster && slower:
		return Intermediate
	case faster:
		return Inverse
	case slower:
		return Logarithmic
	}
	return UnknownGrowth
}
