package tails

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ballast/ballast/internal/random"
	"github.com/ballast/ballast/internal/stats"
)

// The slope is fitted to the largest tenth of the values, and at least to this many.
const leastTail = 16

func tailCount(n int) int { return max(leastTail, n/10) }

// weibullPlot holds the weights that give the least-squares slope of log(i-th largest of n) on
// log log(n/i), over a range of ranks. Where P(X ≥ x) = exp(−x^(1/θ)), that slope is about θ.
type weibullPlot []float64

// newWeibullPlot takes ranks from first to last, counted from 1 and below n.
func newWeibullPlot(n, first, last int) weibullPlot {
	var positions []float64
	for i := first; i <= last; i++ {
		positions = append(positions, math.Log(math.Log(float64(n)/float64(i))))
	}
	positions = centred(positions)
	weights := make(weibullPlot, len(positions))
	stats.AddScaled(weights, 1/stats.Dot(positions, positions), positions)
	return weights
}

// weibullTheta estimates θ in P(|X| ≥ x) ≤ 2exp(−(x/σ)^(1/θ)) (Vladimirova et al. 2020), by the mean of
// the directions' Weibull-plot slopes. A Gaussian's slope is far above 1/2 at any practical count, so the
// slope is mapped, piecewise linearly, through those of Gaussian (1/2) and exponential (1) samples of the
// same size. Above 1 the map is then exact for every Weibull law.
func weibullTheta(directions [][]float64, over string) *stats.Estimate {
	differences := make([][]float64, len(directions))
	for i, values := range directions {
		differences[i] = centred(values)
	}
	gaussian, exponential := referenceSlopes(len(directions[0]))
	return tailSlope(differences, over).Mapped(func(slope float64) float64 {
		switch {
		case slope < gaussian:
			return max(0, slope/gaussian/2)
		case slope < exponential:
			return 0.5 + (slope-gaussian)/(exponential-gaussian)/2
		}
		return slope / exponential
	})
}

// LengthTheta estimates θ for a vector's length, from at least MinDraws lengths. It is exact for a
// Weibull law. In many dimensions a Gaussian's length hardly varies, and gives far less than 1/2.
// It returns nil if most lengths are 0.
func LengthTheta(lengths []float64, over string) *stats.Estimate {
	_, exponential := referenceSlopes(len(lengths))
	return tailSlope([][]float64{lengths}, over).Mapped(func(slope float64) float64 { return max(0, slope/exponential) })
}

// tailSlope averages the directions' slopes. The interval is the jackknife's over groups of whole draws,
// so it allows for any dependence between the directions. It is taken on the slope's logarithm.
func tailSlope(directions [][]float64, over string) *stats.Estimate {
	const groups = 32
	n := len(directions[0])
	kept := n - n/groups
	whole, partial := newWeibullPlot(n, 1, tailCount(n)), newWeibullPlot(kept, 1, tailCount(n)*kept/n)
	slope, without := 0.0, make([]float64, groups)
	for _, values := range directions {
		order := random.Sequence(n)
		slices.SortFunc(order, func(a, b int32) int { return cmp.Compare(math.Abs(values[b]), math.Abs(values[a])) })
		logs := make([]float64, min(n, len(whole)+n/groups+1))
		for i := range logs {
			logs[i] = math.Log(math.Abs(values[order[i]]))
		}
		slope += stats.Dot(whole, logs) / float64(len(directions))
		for group := range without {
			for i, rank := 0, 0; rank < len(partial); i++ {
				if int(order[i])%groups != group {
					without[group] += partial[rank] * logs[i] / float64(len(directions))
					rank++
				}
			}
		}
	}
	if slope < 1e-9 { // The largest values are all equal.
		return within(max(slope, 0), 0, n, over)
	}
	spread := centred(without)
	reach := distuv.StudentsT{Sigma: 1, Nu: groups - 1}.Quantile(0.975) * math.Sqrt(stats.Dot(spread, spread)*(groups-1)/groups)
	return within(math.Log(slope), min(reach/slope, 10), n, over).Mapped(math.Exp)
}

// referenceSlopes returns the expected slopes of n Gaussian and of n exponential values. The slope is
// linear in the logarithms of the order statistics, so it needs only the mean of each. The chance of
// exceeding the i-th largest is Beta(i, n + 1 − i), and the means are integrals over its logit.
func referenceSlopes(n int) (gaussian, exponential float64) {
	const nodes, reach = 100, 12.0 // The reach is in deviations.
	for i, weight := range newWeibullPlot(n, 1, tailCount(n)) {
		a, b := float64(i+1), float64(n-i)
		var mass, ofGaussian, ofExponential float64
		for node := range nodes + 1 {
			logit := math.Log(a/b) + reach*math.Sqrt(1/a+1/b)*(2*float64(node)/nodes-1)
			chance := 1 / (1 + math.Exp(-logit))
			density := math.Exp(a*math.Log(chance*(a+b)/a) + b*math.Log((1-chance)*(a+b)/b))
			mass += density
			ofGaussian += density * math.Log(-distuv.UnitNormal.Quantile(chance/2))
			ofExponential += density * math.Log(-math.Log(chance))
		}
		gaussian, exponential = gaussian+weight*ofGaussian/mass, exponential+weight*ofExponential/mass
	}
	return gaussian, exponential
}

// WeibullScale returns the least K for which the mean of exp((x/K)^(1/θ)) over the lengths is at most 2.
func WeibullScale(lengths []float64, theta float64) float64 {
	longest := slices.Max(lengths)
	if longest == 0 {
		return 0
	}
	// The longest alone gives the first limit, and the second holds if all are as long.
	return bisect(longest/math.Pow(math.Log(2*float64(len(lengths))), theta), longest/math.Pow(math.Ln2, theta), func(scale float64) bool {
		var sum float64
		for _, length := range lengths {
			sum += math.Exp(math.Pow(length/scale, 1/theta))
		}
		return sum <= 2*float64(len(lengths))
	})
}

// bisect returns the point from which a condition holds.
func bisect(low, high float64, holds func(float64) bool) float64 {
	for range 44 {
		if middle := (low + high) / 2; holds(middle) {
			high = middle
		} else {
			low = middle
		}
	}
	return high
}
