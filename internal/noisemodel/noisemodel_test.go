package noisemodel

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/ballast/ballast/internal/testkit"
)

func TestConstantsCoverEveryPointAndNoSmallerOnesDo(t *testing.T) {
	size := rapid.Float64Range(0.01, 100)
	point := rapid.Custom(func(r *rapid.T) Point {
		return Point{size.Draw(r, "F"), size.Draw(r, "‖∇F‖²"), size.Draw(r, "tr Σ"), 1, size.Draw(r, "distance")}
	})
	rapid.Check(t, func(r *rapid.T) {
		points := rapid.SliceOfN(point, 1, 8).Draw(r, "points")
		models := Fit(points)
		for i, bound := range []func(c, slope, f float64) float64{
			func(c, slope, _ float64) float64 { return c + slope },
			func(c, slope, _ float64) float64 { return c + c*slope },
			func(c, slope, f float64) float64 { return c + slope + c*f },
			func(c, slope, f float64) float64 { return c + c*slope + c*f },
		} {
			misses := func(c float64) bool {
				return slices.ContainsFunc(points, func(p Point) bool { return p.SecondMoment() > bound(c, p.GradientNormSquared, p.Objective) })
			}
			if c := models[i].Smallest; misses(c*1.0001) || !misses(c*0.9999) {
				r.Fatalf("%g is not the smallest constant of %s", c, models[i].Name)
			}
		}
		h := models[4].Needs
		for i, p := range points {
			for j, other := range points {
				if h[i] < p.SecondMoment() || p.Distance <= other.Distance && h[i] > h[j] {
					r.Fatalf("H = %v is too low, or decreases", h)
				}
			}
		}
	})
}

func TestGrowthAndMoments(t *testing.T) {
	models := Fit([]Point{{TraceCovariance: 1}, {TraceCovariance: 2}, {TraceCovariance: 6}})
	testkit.Near(t, "A1's growth", *models[0].Growth, 3, 0)
	testkit.Near(t, "a weighted moment", Moment([]float64{4, 16}, []float64{0.75, 0.25}, 1), 2.5, 1e-15)
	testkit.Near(t, "a plain moment", Moment([]float64{4, 16}, nil, 1.5), (math.Sqrt(8)+8)/2, 1e-15)
}
