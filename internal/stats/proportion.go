package stats

import "gonum.org/v1/gonum/stat/distuv"

// Proportion is the share of hits among independent trials, with Clopper and Pearson's exact interval.
// It returns nil without trials.
func Proportion(hits, trials int, over string) *Estimate {
	if trials == 0 {
		return nil
	}
	k, n := float64(hits), float64(trials)
	e := &Estimate{k / n, new(0.0), new(1.0), trials, over}
	if hits > 0 {
		*e.Low = distuv.Beta{Alpha: k, Beta: n - k + 1}.Quantile(tail)
	}
	if hits < trials {
		*e.High = distuv.Beta{Alpha: k + 1, Beta: n - k}.Quantile(1 - tail)
	}
	return e
}
