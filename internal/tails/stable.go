package tails

import (
	"math"

	"github.com/ballast/ballast/internal/random"
	"github.com/ballast/ballast/internal/stats"
)

// stableAlpha estimates the index of a stable law as Şimşekli et al. (2019) do: with Y the sums of blocks
// of m values X, 1/α = (mean log|Y| − mean log|X|)/log m. Here X is the difference of two draws, which is
// symmetric whatever the centre and the skew, so 1/α has no bias for any stable law: a Gaussian gives 1/2.
//
// The draws are cut into groups, and each is dealt into blocks many times. The t interval is over the
// groups, so it allows for any dependence between the directions. Values above 2 are shown as 2.
// For a law that is not stable, α says only how fast sums of a few draws grow.
func stableAlpha(directions [][]float64, over string) *stats.Estimate {
	const block, mostGroups, leastBlocks, blocksPerDirection = 4, 16, 256, 64
	n := len(directions[0])
	groups := min(mostGroups, n/(2*block))
	inverses, stream := make([]float64, groups), random.Stream(0, simulation, 1)
	for group := range inverses {
		first, end := group*n/groups, (group+1)*n/groups
		var sum, count float64
		perDeal := (end - first) / (2 * block)
		for deal := range len(directions) * max((blocksPerDirection+leastBlocks/len(directions))/perDeal, 32/len(directions), 2) {
			values, order := directions[deal%len(directions)][first:end], random.Permutation(stream, end-first)
			for ; len(order) >= 2*block; order = order[2*block:] {
				total, mean := 0.0, 1.0
				for i := range block {
					difference := values[order[2*i]] - values[order[2*i+1]]
					total, mean = total+difference, mean*math.Sqrt(math.Sqrt(math.Abs(difference))) // The geometric mean of four.
				}
				if total != 0 && mean != 0 {
					sum, count = sum+math.Log(math.Abs(total)/mean), count+1
				}
			}
		}
		inverses[group] = sum / count / math.Log(block)
	}
	e := stats.Nested(stats.Table{inverses}, stats.Real, over)
	if e == nil || e.N < groups {
		return nil
	}
	e.N = n
	return reciprocal(e, 0.5)
}
