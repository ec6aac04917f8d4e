package stats

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat/distuv"
)

// Level is the chance that an interval misses on each side. The package's functions use Usual.
type Level float64

// Usual is the level of one 95% interval.
const Usual Level = 0.025

// Jointly returns the level at which so many intervals all cover with 95%, by Bonferroni's inequality.
func Jointly(intervals float64) Level { return Usual / Level(max(intervals, 1)) }

// Mean sums in order. gonum's sum depends on the slice's alignment in memory, and so would the last bit.
func Mean(values []float64) float64 {
	var sum float64
	for _, value := range values {
		sum += value
	}
	return sum / float64(len(values))
}

// moments returns the standard error of the mean and the sample skewness G₁ of two or more values.
func moments(values []float64) (standardError, skewness float64) {
	n, centre := float64(len(values)), Mean(values)
	var squares float64
	for _, value := range values {
		squares += (value - centre) * (value - centre)
	}
	deviation := math.Sqrt(squares / (n - 1))
	if n > 2 && deviation > 0 {
		for _, value := range values {
			z := (value - centre) / deviation
			skewness += z * z * z * n / ((n - 1) * (n - 2))
		}
	}
	return deviation / math.Sqrt(n), skewness
}

func (l Level) tQuantile(count int) float64 {
	key := [2]float64{float64(l), float64(count)}
	quantile, known := tQuantiles.Load(key)
	if !known {
		quantile = distuv.StudentsT{Sigma: 1, Nu: float64(count - 1)}.Quantile(1 - float64(l))
		tQuantiles.Store(key, quantile)
	}
	return quantile.(float64)
}

// tQuantiles saves most of the time of an audit's many small intervals.
var tQuantiles sync.Map

// studentMargin is the t interval, for independent values that are roughly normal.
func (l Level) studentMargin(values []float64) margin {
	if len(values) < 2 {
		return unknown
	}
	standardError, _ := moments(values)
	reach := l.tQuantile(len(values)) * standardError
	return margin{reach, reach}
}

// skewedMargin is the interval for independent values of any skewness γ. It inverts Hall's (1992)
// transformation of the t statistic, T + 2aT² + 4a²T³/3 + a with a = γ/(6√n), at t quantiles,
// and is never shorter on either side than the t interval.
//
// Equal values say only that another value is rare: below the Clopper-Pearson limit for 0 of n.
func (l Level) skewedMargin(values []float64, limits Range) margin {
	n := float64(len(values))
	if n < 2 {
		return unknown
	}
	if value := slices.Min(values); value == slices.Max(values) {
		rare := 1 - math.Pow(float64(l), 1/n)
		return margin{rare * (value - limits.Min), rare * (limits.Max - value)}
	}
	standardError, skewness := moments(values)
	a, q := skewness/(6*math.Sqrt(n)), l.tQuantile(len(values))
	invert := func(x float64) float64 { // (∛(1 + 6a(x − a)) − 1)/2a, in a form that holds at a = 0.
		root := math.Cbrt(1 + 6*a*(x-a))
		return 3 * (x - a) / (root*root + root + 1)
	}
	return margin{max(q, invert(q)) * standardError, max(q, -invert(-q)) * standardError}
}
