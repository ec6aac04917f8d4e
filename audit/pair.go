package audit

import (
	"math"

	"github.com/ballast/ballast/train"
)

// pair is a run beside the base run of its seed. Neither has diverged.
type pair struct{ base, run *train.Record }

const wholeModel = -1

// separation is the pair's at a snapshot, in one layer or in the whole model.
func (p pair) separation(snapshot, layer int) (sum train.Separation) {
	for i, part := range p.run.Path[snapshot] {
		if layer == wholeModel || layer == i {
			sum = sum.Plus(part)
		}
	}
	return sum
}

func (p pair) final() train.Separation { return p.separation(len(p.run.Path)-1, wholeModel) }

// disagreement is NaN for a regression.
func (p pair) disagreement() float64 {
	var differing float64
	for i, class := range p.base.TestScores.Predicted {
		if p.run.TestScores.Predicted[i] != class {
			differing++
		}
	}
	return differing / float64(len(p.base.TestScores.Predicted))
}

func (p pair) lossChange() float64 {
	var sum float64
	for i, loss := range p.base.TestScores.Losses {
		sum += math.Abs(p.run.TestScores.Losses[i] - loss)
	}
	return sum / float64(len(p.base.TestScores.Losses))
}

func (p pair) onRemoved() float64 {
	return p.run.Swapped.NeighborOnRemoved - p.run.Swapped.BaseOnRemoved
}
func (p pair) onAdded() float64 { return p.run.Swapped.BaseOnAdded - p.run.Swapped.NeighborOnAdded }

// The points at which a neighbour's loss is known: the swapped examples, then the test set.
const removedPoint, addedPoint, firstTestPoint = 0, 1, 2

// changeAt returns the neighbour's loss at a point, minus the base run's. Each is cut off at the ceiling.
func (p pair) changeAt(point int, ceiling float64) float64 {
	var own, base float64
	switch swapped := p.run.Swapped; point {
	case removedPoint:
		own, base = swapped.NeighborOnRemoved, swapped.BaseOnRemoved
	case addedPoint:
		own, base = swapped.NeighborOnAdded, swapped.BaseOnAdded
	default:
		own, base = p.run.TestScores.Losses[point-firstTestPoint], p.base.TestScores.Losses[point-firstTestPoint]
	}
	return min(own, ceiling) - min(base, ceiling)
}

// The ceilings of the loss itself, and of the bounded loss that some theorems need.
const unclipped, clipped = math.MaxFloat64, 1
