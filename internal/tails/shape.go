// Package tails estimates the shape of a distribution's tails: how Gaussian and how heavy they are,
// and where its high quantiles lie. Every estimate is the same each time for the same values.
package tails

import (
	"math"
	"slices"

	"github.com/ballast/ballast/internal/random"
	"github.com/ballast/ballast/internal/stats"
)

// The numbers of draws that Describe takes. The most is the limit of Shapiro-Wilk's p-value.
const (
	MinDraws = 64
	MaxDraws = 5000
)

// simulation keys the streams of the estimators' own random numbers.
const simulation random.Purpose = "tails"

// Figures describe a random vector by its projections. Each is taken in one direction at a time, and
// then averaged: pooling directions of unequal scales would make Gaussian noise look heavy-tailed.
type Figures struct {
	// GaussianShare and AndersonShare are the shares of the directions in which Shapiro-Wilk and
	// Anderson-Darling do not reject normality at 5%.
	GaussianShare float64 `json:"gaussian_share"`
	AndersonShare float64 `json:"anderson_share"`
	// WeibullTheta is 1/2 for a Gaussian and 1 for exponential tails. StableAlpha is 2 for a Gaussian,
	// and lower for heavier tails. Either is nil if too many draws are equal.
	WeibullTheta *stats.Estimate `json:"weibull_theta"`
	StableAlpha  *stats.Estimate `json:"stable_alpha"`
}

// Shape is a vector's figures beside those of Gaussian noise with as many draws and the same covariance.
type Shape struct {
	Figures
	Directions int     `json:"directions"`
	Gaussian   Figures `json:"gaussian_twin"`
	// HeavyTailed is set if θ's interval lies above 1/2 or α's below 2.
	HeavyTailed bool `json:"heavy_tailed"`
}

// Describe takes independent draws of a vector, as one list for each direction. over names the draws.
// It returns nil if the vector never varies, or if the draws are not from MinDraws to MaxDraws.
func Describe(directions [][]float64, over string) *Shape {
	directions = slices.DeleteFunc(slices.Clone(directions), func(d []float64) bool { return !(slices.Min(d) < slices.Max(d)) })
	if len(directions) == 0 || len(directions[0]) < MinDraws || len(directions[0]) > MaxDraws {
		return nil
	}
	f := figuresOf(directions, over)
	return &Shape{f, len(directions), figuresOf(gaussianTwin(directions), over), f.heavyTailed()}
}

func (f Figures) heavyTailed() bool {
	return f.WeibullTheta != nil && *f.WeibullTheta.Low > 0.5 || f.StableAlpha != nil && *f.StableAlpha.High < 2
}

func figuresOf(directions [][]float64, over string) Figures {
	shapiro := newShapiroWilk(len(directions[0]))
	var byShapiro, byAnderson float64
	for _, values := range directions {
		z := standardize(values)
		if _, p := shapiro.test(z); p > 0.05 {
			byShapiro++
		}
		if statistic, critical := andersonDarling(z); statistic < critical {
			byAnderson++
		}
	}
	count := float64(len(directions))
	return Figures{byShapiro / count, byAnderson / count, weibullTheta(directions, over), stableAlpha(directions, over)}
}

// gaussianTwin draws Gaussian vectors with the sample's covariance. Gram-Schmidt writes each direction
// in terms of uncorrelated ones, and independent normal draws then take those ones' place.
func gaussianTwin(directions [][]float64) (twin [][]float64) {
	var basis, normals [][]float64
	stream := random.Stream(0, simulation, 0)
	for _, values := range directions {
		rest, drawn := centred(values), make([]float64, len(values))
		whole := math.Sqrt(stats.Dot(rest, rest))
		for i, unit := range basis {
			along := stats.Dot(rest, unit)
			stats.AddScaled(rest, -along, unit)
			stats.AddScaled(drawn, along, normals[i])
		}
		if length := math.Sqrt(stats.Dot(rest, rest)); length > 1e-6*whole {
			normal := make([]float64, len(values))
			for i := range normal {
				normal[i], rest[i] = stream.NormFloat64(), rest[i]/length
			}
			stats.AddScaled(drawn, length, normal)
			basis, normals = append(basis, rest), append(normals, normal)
		}
		twin = append(twin, drawn)
	}
	return twin
}

const normalQuantile = 1.959963984540054 // At 97.5%.

// within returns an estimate whose interval reaches equally far on both sides, or nil if it is not finite.
func within(mean, reach float64, n int, over string) *stats.Estimate {
	if sum := mean + reach; math.IsNaN(sum) || math.IsInf(sum, 0) {
		return nil
	}
	return &stats.Estimate{Mean: mean, Low: new(mean - reach), High: new(mean + reach), N: n, Over: over}
}

// reciprocal inverts an estimate that has both ends, taking no value below floor.
func reciprocal(e *stats.Estimate, floor float64) *stats.Estimate {
	return e.Mapped(func(x float64) float64 { return 1 / max(x, floor) })
}
