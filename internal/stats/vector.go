package stats

// Dot sums in order, which gonum's does not promise. y may be the longer.
func Dot(x, y []float64) (sum float64) {
	y = y[:len(x)]
	for i, value := range x {
		sum += value * y[i]
	}
	return sum
}

// AddScaled adds a multiple of some values to the start of a vector.
func AddScaled[T float32 | float64](to []float64, scale float64, values []T) {
	to = to[:len(values)]
	for i, value := range values {
		to[i] += scale * float64(value)
	}
}
