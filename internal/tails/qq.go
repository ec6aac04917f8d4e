package tails

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// NormalQuantile is the value below which a standard normal distribution and a sample have the same share.
type NormalQuantile struct {
	Normal float64 `json:"normal"`
	Sample float64 `json:"sample"`
}

// NormalQuantiles standardizes each direction and pools them. It goes out as far as one direction's draws do.
func NormalQuantiles(directions [][]float64) (points []NormalQuantile) {
	var pooled []float64
	for _, values := range directions {
		if slices.Min(values) < slices.Max(values) {
			pooled = append(pooled, standardize(values)...)
		}
	}
	slices.Sort(pooled)
	const spacing = 0.25
	last := math.Floor(-distuv.UnitNormal.Quantile(1/float64(len(directions[0]))) / spacing)
	for i := -last; i <= last; i++ {
		points = append(points, NormalQuantile{i * spacing, pooled[int(distuv.UnitNormal.CDF(i*spacing)*float64(len(pooled)))]})
	}
	return points
}
