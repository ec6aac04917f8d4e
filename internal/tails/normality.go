package tails

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ballast/ballast/internal/stats"
)

// shapiroWilk tests samples of one size for normality. It holds a coefficient for each order statistic.
type shapiroWilk []float64

// newShapiroWilk gives Royston's (1995) approximation of the coefficients, for 12 to 5,000 values.
func newShapiroWilk(n int) shapiroWilk {
	scores, squares := make([]float64, n), 0.0
	for i := range scores {
		scores[i] = distuv.UnitNormal.Quantile((float64(i) + 0.625) / (float64(n) + 0.25))
		squares += scores[i] * scores[i]
	}
	u := 1 / math.Sqrt(float64(n))
	last := scores[n-1]/math.Sqrt(squares) + polynomial(u, 0, 0.221157, -0.147981, -2.071190, 4.434685, -2.706056)
	next := scores[n-2]/math.Sqrt(squares) + polynomial(u, 0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633)
	scale := math.Sqrt((squares - 2*scores[n-1]*scores[n-1] - 2*scores[n-2]*scores[n-2]) / (1 - 2*last*last - 2*next*next))
	for i := range scores {
		scores[i] /= scale
	}
	scores[0], scores[1], scores[n-2], scores[n-1] = -last, -next, next, last
	return scores
}

// test returns W = (Σaᵢz₍ᵢ₎)²/Σz² and its p-value, from Royston's normal approximation of log(1 − W).
func (s shapiroWilk) test(z standardized) (w, p float64) {
	for i, a := range s {
		w += a * z[i]
	}
	w *= w / float64(len(z)-1)
	size := math.Log(float64(len(z)))
	law := distuv.Normal{
		Mu:    polynomial(size, -1.5861, -0.31082, -0.083751, 0.0038915),
		Sigma: math.Exp(polynomial(size, -0.4803, -0.082676, 0.0030302)),
	}
	return w, law.Survival(math.Log(max(0, 1-w)))
}

// andersonDarling returns A² = −n − Σ(2i − 1)(log Φ(z₍ᵢ₎) + log Φ(−z₍ₙ₊₁₋ᵢ₎))/n, and the value that a
// normal sample of unknown mean and variance exceeds 5% of the time (D'Agostino and Stephens 1986).
func andersonDarling(z standardized) (statistic, critical float64) {
	n := float64(len(z))
	for i := range z {
		statistic -= float64(2*i+1) / n * (logNormalCDF(z[i]) + logNormalCDF(-z[len(z)-1-i]))
	}
	return statistic - n, 0.752 / (1 + 0.75/n + 2.25/(n*n))
}

func logNormalCDF(z float64) float64 {
	if z < -30 { // Φ would underflow, so this is its asymptotic series.
		return -z*z/2 - math.Log(-z*math.Sqrt(2*math.Pi)) + math.Log(polynomial(1/(z*z), 1, -1, 3, -15))
	}
	return math.Log(math.Erfc(-z/math.Sqrt2) / 2)
}

// standardized is a sample in ascending order, with mean 0 and sample variance 1.
type standardized []float64

func standardize(values []float64) standardized {
	z, squares := centred(values), 0.0
	for _, value := range z {
		squares += value * value
	}
	deviation := math.Sqrt(squares / float64(len(z)-1))
	for i := range z {
		z[i] /= deviation
	}
	slices.Sort(z)
	return z
}

func centred(values []float64) []float64 {
	mean, differences := stats.Mean(values), make([]float64, len(values))
	for i, value := range values {
		differences[i] = value - mean
	}
	return differences
}

// polynomial takes the coefficients from the constant up.
func polynomial(x float64, coefficients ...float64) (value float64) {
	for _, c := range slices.Backward(coefficients) {
		value = value*x + c
	}
	return value
}
