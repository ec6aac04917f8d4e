package stats

import "math"

// NotFinite reports NaN and the infinities.
func NotFinite(value float64) bool { return math.IsNaN(value) || math.IsInf(value, 0) }

// EvenSteps cuts a run into so many parts, and returns their ends after step 0.
func EvenSteps(steps, parts int) []int {
	ends := []int{0}
	for i := 1; i <= parts; i++ {
		ends = append(ends, (i*steps+parts-1)/parts)
	}
	return ends
}
