package audit

import (
	"math"

	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/train"
)

// uniform estimates uniform stability from below. The first half of the seeds choose the
// neighbour, point and sign whose mean loss change is largest; the others measure it. Measuring on
// the seeds that chose would report the largest of many noises as a change.
func (s *stabilityRuns) uniform(ceiling float64) (*Estimate, *UniformPoint) {
	choosing := len(s.bases) / 2
	if choosing == 0 {
		return nil, nil
	}
	var scoring []pair
	var neighbor, point int
	var largest float64
	for k := range s.plan.Neighbors {
		pairs := s.underEverySeed(k)
		if pairs == nil {
			continue
		}
		for at := range firstTestPoint + len(s.split.Test) {
			var sum float64
			for _, p := range pairs[:choosing] {
				sum += p.changeAt(at, ceiling)
			}
			if scoring == nil || math.Abs(sum) > math.Abs(largest) {
				scoring, neighbor, point, largest = pairs[choosing:], k, at, sum
			}
		}
	}
	if scoring == nil {
		return nil, nil
	}

	at := &UniformPoint{Neighbor: neighbor, Swap: s.swaps[neighbor].Swap, Sign: 1}
	if largest < 0 {
		at.Sign = -1
	}
	switch point {
	case removedPoint:
		at.Point, at.Row = "removed", at.Removed
	case addedPoint:
		at.Point, at.Row = "added", at.Added
	default:
		at.Point, at.Row = "test", s.split.Test[point-firstTestPoint]
	}
	var scores []float64
	for _, p := range scoring {
		scores = append(scores, float64(at.Sign)*p.changeAt(point, ceiling))
	}
	return stats.OverSeeds(scores, stats.Real), at
}

// underEverySeed returns a neighbour's pairs, or nil if any of its runs diverged.
func (s *stabilityRuns) underEverySeed(neighbor int) (pairs []pair) {
	for _, base := range s.bases {
		p, ok := s.pair(base, train.Neighbor, neighbor)
		if !ok {
			return nil
		}
		pairs = append(pairs, p)
	}
	return pairs
}
