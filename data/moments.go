package data

import "math"

// ChannelMoments returns the mean and the population standard deviation of each channel of an
// image, or each column of a table, over the given rows. A constant one has deviation exactly 0.
func (e *Examples) ChannelMoments(rows []int32) (mean, deviation []float64) {
	channels := e.Shape[0]
	if e.Pixels != nil {
		return channelMoments[int64](e.Pixels, e.Width(), channels, rows)
	}
	return channelMoments[float64](e.Values, e.Width(), channels, rows)
}

// Pixels are summed as integers: once a goroutine has been preempted, its scalar floats can be three times as slow on AVX-512.
func channelMoments[Sum int64 | float64, T uint8 | float64](values []T, width, channels int, rows []int32) (mean, deviation []float64) {
	// Sums are taken about the first row's values, so that a large mean cancels no digits.
	origin, sums, squares := make([]Sum, width), make([]Sum, width), make([]Sum, width)
	size := width / channels
	for i := range origin {
		origin[i] = Sum(values[int(rows[0])*width+i/size*size])
	}
	for _, row := range rows {
		for i, value := range values[int(row)*width:][:width] {
			offset := Sum(value) - origin[i]
			sums[i] += offset
			squares[i] += offset * offset
		}
	}
	count := float64(len(rows)) * float64(size)
	for channel := range channels {
		var sum, square float64
		for i := channel * size; i < (channel+1)*size; i++ {
			sum += float64(sums[i])
			square += float64(squares[i])
		}
		mean = append(mean, float64(origin[channel*size])+sum/count)
		deviation = append(deviation, math.Sqrt(max(square/count-(sum/count)*(sum/count), 0)))
	}
	return mean, deviation
}
