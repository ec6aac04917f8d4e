package tails

import (
	"math"
	"slices"

	"github.com/ballast/ballast/internal/stats"
)

// Index estimates a in P(X ≥ x) ≈ x^(−a), from the largest k of some positive values: moments of order
// below a are finite. Hill's estimate of 1/a is the mean of Zᵢ = i·log(X₍ᵢ₎/X₍ᵢ₊₁₎), and is far off if the
// tail has a logarithmic factor. So Zᵢ is regressed on 1/log(n/i), and 1/a is the intercept (after Beirlant
// et al. 1999). The Zᵢ are nearly independent, and the interval is the sandwich one.
//
// It returns nil unless the values show a power law, that is, unless 1/a's interval lies above 0.
func Index(values []float64, k int, over string) *stats.Estimate {
	sorted := descending(values)
	spacings, inverseDepths := make([]float64, k), make([]float64, k)
	for i := range k {
		spacings[i] = float64(i+1) * math.Log(sorted[i]/sorted[i+1])
		inverseDepths[i] = 1 / depth(i+1, len(values))
	}
	centre, x := stats.Mean(inverseDepths), centred(inverseDepths)
	squares := stats.Dot(x, x)
	slope := stats.Dot(x, spacings) / squares
	intercept, variance := stats.Mean(spacings)-slope*centre, 0.0
	for i, spacing := range spacings {
		influence := (1/float64(k) - centre*x[i]/squares) * (spacing - intercept - slope*inverseDepths[i])
		variance += influence * influence
	}
	inverse := within(intercept, normalQuantile*math.Sqrt(variance), len(values), over)
	if inverse == nil || *inverse.Low <= 0 {
		return nil
	}
	return reciprocal(inverse, 0)
}

// depth is log(1/δ) for the δ between the i-th largest of n values and the next.
func depth(i, n int) float64 { return math.Log(float64(n+1) / (float64(i) + 0.5)) }

func descending(values []float64) []float64 {
	sorted := slices.Sorted(slices.Values(values))
	slices.Reverse(sorted)
	return sorted
}
