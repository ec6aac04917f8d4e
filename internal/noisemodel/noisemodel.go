// Package noisemodel finds the smallest constants with which Patel's (2023) noise models cover some points.
//
// A model is a claim about every point there is, so finitely many can neither prove nor refute it.
// Constants that keep growing are evidence against it, and no more.
package noisemodel

import (
	"math"
	"slices"

	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/internal/tails"
	"github.com/ballast/ballast/train"
)

// Point describes the stochastic gradient g of an objective F at some weights.
type Point struct {
	Objective           float64 `json:"objective"`             // F, which must not be negative.
	GradientNormSquared float64 `json:"gradient_norm_squared"` // ‖∇F‖²
	TraceCovariance     float64 `json:"trace_covariance"`      // E‖g − ∇F‖²
	LowerMoment         float64 `json:"lower_moment"`          // E‖g‖^LowerOrder
	Distance            float64 `json:"distance"`              // To the solutions, or to what stands in for them.
}

// LowerOrder is 1 + ε in A6.
const LowerOrder = 1.5

// PointOf leaves the distance at 0. chances are those that the moments were taken under.
func PointOf(m train.Moments, chances []float64) Point {
	return Point{m.Value, m.SquaredNorm, stats.Mean(m.Deviations), Moment(m.SquaredNorms, chances, LowerOrder), 0}
}

// TailIndex estimates the order from which the moments of ‖g‖ are infinite, from the largest k of some ‖g‖².
// It is nil unless they show a power law.
func TailIndex(squaredNorms []float64, k int) *stats.Estimate {
	norms := make([]float64, len(squaredNorms))
	for i, squared := range squaredNorms {
		norms[i] = math.Sqrt(squared)
	}
	return tails.Index(norms, k, "examples")
}

// SecondMoment returns M₂ = E‖g‖².
func (p Point) SecondMoment() float64 { return p.GradientNormSquared + p.TraceCovariance }

// Moment returns E‖g‖^order from some ‖g‖². Without chances they are equally likely.
func Moment(squaredNorms, chances []float64, order float64) float64 {
	terms := make([]float64, len(squaredNorms))
	for i, squared := range squaredNorms {
		if terms[i] = math.Pow(squared, order/2); chances != nil {
			terms[i] *= chances[i] * float64(len(terms))
		}
	}
	return stats.Mean(terms)
}

// Model is what one model needs along a sequence of points.
type Model struct {
	Name  string `json:"name"`
	Bound string `json:"bound"`
	// Needs is the least that each point needs: of C, of H at that point's distance, or of G.
	// Where a bound has several constants, no set of them covers the point unless one is as large as C.
	Needs []float64 `json:"needs"`
	// Smallest is the largest of Needs.
	Smallest float64 `json:"smallest"`
	// Growth is Smallest over the same for the first half of the points. It is nil if that is 0.
	Growth *float64 `json:"growth"`
}

// Fit returns A1 to A6 for one or more points.
func Fit(points []Point) []Model {
	fit := func(name, bound string, needs func(Point) float64) Model {
		m := Model{Name: name, Bound: bound}
		for _, p := range points {
			m.Needs = append(m.Needs, needs(p))
		}
		m.Smallest = slices.Max(m.Needs)
		if early := slices.Max(m.Needs[:(len(points)+1)/2]); early > 0 && len(points) > 1 {
			m.Growth = new(m.Smallest / early)
		}
		return m
	}
	return []Model{
		fit("A1", "M₂ ≤ C + ‖∇F‖²", func(p Point) float64 { return p.TraceCovariance }),
		fit("A2", "M₂ ≤ C + C‖∇F‖²", func(p Point) float64 { return p.SecondMoment() / (1 + p.GradientNormSquared) }),
		fit("A3", "M₂ ≤ C + ‖∇F‖² + CF", func(p Point) float64 { return p.TraceCovariance / (1 + p.Objective) }),
		fit("A4", "M₂ ≤ C + C‖∇F‖² + CF", func(p Point) float64 { return p.SecondMoment() / (1 + p.GradientNormSquared + p.Objective) }),
		fit("A5", "M₂ ≤ H(distance), H non-decreasing", func(p Point) (most float64) {
			for _, other := range points {
				if other.Distance <= p.Distance {
					most = max(most, other.SecondMoment())
				}
			}
			return most
		}),
		fit("A6", "E‖g‖^1.5 ≤ G(weights)", func(p Point) float64 { return p.LowerMoment }),
	}
}
