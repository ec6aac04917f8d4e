package audit

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/train"
)

// BoundStatus is what a theorem has to say of a recipe.
type BoundStatus string

// The statuses.
const (
	Informative   BoundStatus = "informative"
	Vacuous       BoundStatus = "vacuous" // It is no smaller than Bound.Trivial.
	NotApplicable BoundStatus = "not applicable"
)

// Bound is a theorem's value beside what was measured. docs/bounds.md has the formulas.
type Bound struct {
	Name string `json:"name"`
	// On is what it bounds. A clipped loss is cut off at 1.
	On     string      `json:"on"`
	Status BoundStatus `json:"status"`
	// Reason is the assumption that fails, if one does. The fields below are then empty.
	Reason string `json:"reason,omitzero"`

	// Value is nil for a theorem that gives only a rate: (batch size/n) to the power of Exponent.
	Value    *float64  `json:"value"`
	Exponent *float64  `json:"exponent,omitempty"`
	Trivial  *float64  `json:"trivial"`
	Measured *Estimate `json:"measured"`
	// Guarantee is set only if every constant is exact.
	Guarantee bool       `json:"guarantee"`
	Constants []Constant `json:"constants"`
}

// confidence is δ in the bounds that hold with probability 1 − δ.
const confidence = 0.05

// quantity is something that theorems bound.
type quantity struct {
	name     string
	trivial  float64
	measured func() *Estimate
}

// bound computes the value only if no assumption fails.
func (q quantity) bound(name, failing string, value func() float64, constants ...Constant) Bound {
	b := Bound{Name: name, On: q.name, Status: NotApplicable, Reason: failing, Constants: []Constant{}}
	for _, c := range constants {
		b.Reason = cmp.Or(b.Reason, because(stats.NotFinite(c.Value), c.Name+" could not be measured"))
	}
	if b.Reason != "" {
		return b
	}
	b.Status, b.Constants, b.Trivial, b.Measured = Informative, constants, &q.trivial, q.measured()
	b.Guarantee = !slices.ContainsFunc(constants, func(c Constant) bool { return !c.Exact })
	if b.Value = new(min(value(), math.MaxFloat64)); !(*b.Value < q.trivial) {
		b.Status = Vacuous
	}
	if math.IsNaN(*b.Value) {
		b.Value, b.Guarantee = nil, false
	}
	return b
}

func (t *theory) bounds(result *StabilityResult) []Bound {
	s, r := t.runs, t.recipe
	sizes := s.estimate(train.Neighbor, stats.NonNegative, func(p pair) float64 { return math.Sqrt(2 * p.final().SquaredSize) })
	distance := quantity{"distance", sizes.Mean, func() *Estimate { return result.Stability.Distance }}
	uniform := quantity{"uniform stability", t.guessingLoss, func() *Estimate { return cmp.Or(result.Stability.Uniform, result.Stability.OnAverage) }}
	clippedUniform := quantity{"uniform stability, clipped", 1, sync.OnceValue(func() *Estimate {
		e, _ := s.uniform(clipped)
		return cmp.Or(e, s.estimate(train.Neighbor, signedRate, func(p pair) float64 { return p.changeAt(removedPoint, clipped) }))
	})}
	gap := quantity{"gap, clipped", 1, sync.OnceValue(t.clippedGap)}

	l, beta, decay := t.lipschitz.Value, t.smoothness.Value, Constant{"λ", r.WeightDecay, true}
	notSGD := cmp.Or(unlikeSGD(r), because(s.plan.At != "", "--swap-at takes the place of the random order"))
	notLinear := because(!r.Model.IsLinear(), "the model is not linear, so the objective need not be convex")
	notStrong := cmp.Or(notLinear, because(r.WeightDecay == 0, "without --weight-decay the objective is not strongly convex"))
	notConvex := cmp.Or(notLinear, notSGD, because(t.largestRate > 2/beta, fmt.Sprintf("the step is above 2/β = %.3g", 2/beta)))
	convexDistance := func() float64 { return convexBound(t.n, t.rateSum, l) }

	onStability := []Bound{
		uniform.bound("hardt-convex", notConvex, func() float64 { return l * convexDistance() }, t.lipschitz, t.smoothness),
		uniform.bound("hardt-strongly-convex", cmp.Or(notStrong, notSGD, because(t.leastRate != t.largestRate, "the step is not constant"),
			because(t.largestRate > 1/beta, fmt.Sprintf("the step is above 1/β = %.3g", 1/beta))),
			func() float64 { return 2 * l * l / (r.WeightDecay * t.n) }, t.lipschitz, t.smoothness, decay),
		clippedUniform.bound("hardt-non-convex", notSGD, func() float64 {
			return nonConvexBound(t.n, float64(r.BatchSize), float64(r.Steps), t.largestRateTimesStep, l, beta)
		}, t.lipschitz, t.smoothness, Constant{"c", t.largestRateTimesStep, true}),
	}
	atMinimisers := t.gradientsDiffer / (t.n * r.WeightDecay)
	const closeEnough = 0.01
	offMinimiser := because(!(t.finalGradient/r.WeightDecay <= closeEnough*atMinimisers),
		fmt.Sprintf("the runs are not at the minimiser: the full gradient is still %.2g", t.finalGradient))
	return slices.Concat([]Bound{
		distance.bound("minimiser", cmp.Or(notStrong, unknownFunction(r), offMinimiser), func() float64 { return atMinimisers }, Constant{"G", t.gradientsDiffer, true}, decay),
		distance.bound("hardt-convex-distance", notConvex, convexDistance, t.lipschitz, t.smoothness),
	}, onStability, []Bound{t.elisseeff(gap), t.boundedDifferences(gap, clippedUniform, onStability), t.plRate(notSGD)})
}

// convexBound is Hardt's on the distance. Times L, it bounds the loss.
func convexBound(n, rateSum, lipschitz float64) float64 { return 2 * lipschitz * rateSum / n }

// nonConvexBound is Hardt's for steps ηₜ ≤ c/t and a loss in [0,1], with q = βc. A batch of b meets
// the swapped example b times as soon, which multiplies it by b^(q/(q+1)).
func nonConvexBound(n, b, steps, c, lipschitz, smoothness float64) float64 {
	q := smoothness * c
	return (1 + 1/q) / (n - 1) * math.Pow(2*c*lipschitz*lipschitz, 1/(q+1)) * math.Pow(b*steps, q/(q+1))
}

// elisseeffBound is Theorem 12 of Elisseeff, Evgeniou and Pontil (2005), for a loss in [0,1].
func elisseeffBound(n, pointwise float64) float64 {
	return math.Sqrt((2 + 12*n*pointwise) / (n * confidence))
}

// upperEnd is the largest value that an estimate allows, as a constant that is not exact.
func upperEnd(name string, e *Estimate) Constant {
	return Constant{Name: name, Value: max(0, *cmp.Or(e.High, &e.Mean))}
}

func (t *theory) pointwise() Constant {
	return upperEnd("pointwise stability", t.runs.estimate(train.Neighbor, stats.Rate, func(p pair) float64 { return math.Abs(p.changeAt(removedPoint, clipped)) }))
}

func (t *theory) elisseeff(gap quantity) Bound {
	pointwise := t.pointwise()
	return gap.bound("elisseeff", because(!t.runs.plan.MatchesGap(), "the swaps are not drawn at random"),
		func() float64 { return elisseeffBound(t.n, pointwise.Value) }, pointwise)
}

// boundedDifferences: under uniform stability ε the gap's mean is at most ε, and one example moves the gap by at most 2ε + 1/n.
func (t *theory) boundedDifferences(gap, uniform quantity, onStability []Bound) Bound {
	epsilon := upperEnd("ε", uniform.measured())
	epsilon.Value = max(epsilon.Value, t.pointwise().Value)
	for _, b := range onStability {
		if b.Guarantee && (!epsilon.Exact || *b.Value < epsilon.Value) {
			epsilon.Value, epsilon.Exact = *b.Value, true
		}
	}
	return gap.bound("bounded-differences", "", func() float64 {
		return epsilon.Value + (2*epsilon.Value+1/t.n)*math.Sqrt(t.n*math.Log(2/confidence)/2)
	}, epsilon)
}

// plRate is Theorem 10 of Madden, Dall'Anese and Becker (2021), which gives no constant.
func (t *theory) plRate(notSGD string) Bound {
	r, wanted, exponent := t.recipe, 1/(t.pl.Value+t.smoothness.Value), 1/(2*t.smoothness.Value/t.pl.Value+2)
	b := quantity{"excess risk", 0.5, func() *Estimate { return nil }}.bound("pl-rate", cmp.Or(notSGD,
		because(r.Schedule.Kind != train.Inverse || r.Warmup > 0, "the steps do not fall like 1/t"),
		because(math.IsInf(t.pl.Value, 0), "without --weight-decay the PL constant is not known"),
		because(math.Abs(r.LearningRate/wanted-1) > 0.1, fmt.Sprintf("--lr is not 1/(μ + β) = %.3g", wanted)),
	), func() float64 { return math.Pow(float64(r.BatchSize)/t.n, exponent) }, t.pl, t.smoothness)
	if b.Value != nil {
		b.Value, b.Trivial, b.Exponent, b.Guarantee = nil, nil, &exponent, false
	}
	return b
}

func (t *theory) clippedGap() *Estimate {
	bases := slices.DeleteFunc(slices.Clone(t.runs.bases), func(base *train.Record) bool { return base.TrainClipped == nil })
	return bases.overExamples(testExamples, len(t.runs.split.Test), signedRate, func(base *train.Record, i int) float64 {
		return min(base.PopulationScores().Losses[i], clipped) - *base.TrainClipped
	})
}
