package stats

import (
	"math"

	"gonum.org/v1/gonum/stat/combin"
	"gonum.org/v1/gonum/stat/distuv"
)

// Proportion is the share of hits among independent trials, with Clopper and Pearson's exact interval.
// It returns nil without trials.
func Proportion(hits, trials int, over string) *Estimate { return Usual.Proportion(hits, trials, over) }

// Proportion is the function of that name, at this level.
func (l Level) Proportion(hits, trials int, over string) *Estimate {
	if trials == 0 {
		return nil
	}
	k, n := float64(hits), float64(trials)
	e := &Estimate{k / n, new(0.0), new(1.0), trials, over}
	if hits > 0 {
		*e.Low = distuv.Beta{Alpha: k, Beta: n - k + 1}.Quantile(float64(l))
	}
	if hits < trials {
		*e.High = 1 - distuv.Beta{Alpha: n - k, Beta: k + 1}.Quantile(float64(l))
	}
	return e
}

// Fisher returns the two-sided p-value of Fisher's exact test, as twice the smaller tail: of n
// trials, a have one property, b another, and both have the two.
func Fisher(n, a, b, both int) float64 {
	logChoose := func(n, k int) float64 { return combin.LogGeneralizedBinomial(float64(n), float64(k)) }
	var below, above float64
	for k := max(0, a+b-n); k <= min(a, b); k++ {
		chance := math.Exp(logChoose(a, k) + logChoose(n-a, b-k) - logChoose(n, b))
		if k <= both {
			below += chance
		}
		if k >= both {
			above += chance
		}
	}
	return min(1, 2*below, 2*above)
}
