package tails

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ballast/ballast/internal/stats"
)

// CountFor returns how many values give the (1 − δ)-quantile an interval with an upper end.
func CountFor(delta float64) int { return int(math.Ceil(math.Log(0.025) / math.Log1p(-delta))) }

// Quantile estimates the value that is exceeded with probability δ. The interval is between two order
// statistics, and holds for independent values of any law: the count below the quantile is binomial.
// An end is nil if there are too few values for it. +Inf stands for a value beyond all others, and
// the result is nil if the estimate is such a one.
func Quantile(values []float64, delta float64, over string) *stats.Estimate {
	sorted, n := slices.Sorted(slices.Values(values)), len(values)
	at := func(index int) *float64 {
		if index < 0 || index >= n || math.IsInf(sorted[index], 0) {
			return nil
		}
		return &sorted[index]
	}
	below := distuv.Binomial{N: float64(n), P: 1 - delta}
	reaching := func(chance float64) int {
		return sort.Search(n, func(count int) bool { return below.CDF(float64(count)) >= chance })
	}
	estimate := at(n - 1 - int(float64(n)*delta+1e-9))
	if estimate == nil {
		return nil
	}
	return &stats.Estimate{Mean: *estimate, Low: at(reaching(0.025) - 1), High: at(reaching(0.975)), N: n, Over: over}
}

// QuantileSlope estimates the slope of log((1 − δ)-quantile) on log log(1/δ), for δ in a range: p, if the
// quantiles are proportional to log(1/δ)^p. It is a weighted sum of the gaps between the logarithms of
// neighbouring values. Those are nearly independent and exponential, which gives the interval.
// It returns nil if the range has under 8 values, or one that is 0 or infinite.
func QuantileSlope(values []float64, fromDelta, toDelta float64, over string) *stats.Estimate {
	n := float64(len(values))
	first, last := max(1, int(math.Round(n*fromDelta))), int(math.Round(n*toDelta))
	if last-first+1 < 8 {
		return nil
	}
	sorted, plot := descending(values)[first-1:], newWeibullPlot(len(values), first, last)
	var slope, variance, weight float64
	for i := range len(plot) - 1 {
		weight += plot[i]
		term := weight * math.Log(sorted[i]/sorted[i+1])
		slope, variance = slope+term, variance+term*term/2
	}
	return within(slope, normalQuantile*math.Sqrt(variance), len(values), over)
}

// QuantileGrowth estimates ξ in (1 − δ)-quantile = a + b(δ^(−ξ) − 1)/ξ, for δ below 1/2. It is 0 if the
// quantiles grow like log(1/δ), 1 if like 1/δ, and negative if they level off, whatever a and b are.
// The excesses over the median then have a generalized Pareto law; this is the maximum of its likelihood
// for ξ from −1 to 10, with the profile-likelihood interval. An end at those limits is nil.
// It returns nil for under 20 values, for an infinite one, and if many are equal.
func QuantileGrowth(values []float64, over string) *stats.Estimate {
	const fewest, least, most, step = 20, -0.999, 10.0, 1e-4
	sorted, k := descending(values), len(values)/2
	if len(values) < fewest || math.IsInf(sorted[0], 0) || len(slices.Compact(slices.Clone(sorted[:k+1]))) < k*3/4 {
		return nil
	}
	excesses := make(paretoExcesses, k)
	for i := range excesses {
		excesses[i] = (sorted[i] - sorted[k]) / (sorted[0] - sorted[k])
	}
	best := bisect(least, most, func(xi float64) bool { return excesses.likelihood(xi+step) <= excesses.likelihood(xi) })
	floor := excesses.likelihood(best) - normalQuantile*normalQuantile/2
	plausible := func(xi float64) bool { return excesses.likelihood(xi) >= floor }
	e := &stats.Estimate{Mean: best, N: len(values), Over: over}
	if !plausible(least) {
		e.Low = new(bisect(least, best, plausible))
	}
	if !plausible(most) {
		e.High = new(bisect(best, most, func(xi float64) bool { return !plausible(xi) }))
	}
	return e
}

// paretoExcesses lie from 0 to 1.
type paretoExcesses []float64

// likelihood is the logarithm of Π(1 + ξy/b)^(−1 − 1/ξ)/b, at the best b. ξ must not be 0.
func (excesses paretoExcesses) likelihood(xi float64) float64 {
	scale := math.Exp(bisect(math.Log(max(-xi, 1e-100)), 1, func(logScale float64) bool {
		sum, scale := 0.0, math.Exp(logScale)
		for _, y := range excesses {
			sum += y / (scale + xi*y)
		}
		return (1+xi)*sum <= float64(len(excesses))
	}))
	var sum float64
	for _, y := range excesses {
		sum += math.Log1p(xi * y / scale)
	}
	return -(1+1/xi)*sum - float64(len(excesses))*math.Log(scale)
}
