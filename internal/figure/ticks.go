package figure

import (
	"math"
	"strconv"

	"gonum.org/v1/plot"
)

func tickAt(value float64) plot.Tick {
	return plot.Tick{Value: value, Label: strconv.FormatFloat(value+0, 'g', 7, 64)}
}

// linearTicks labels three to seven multiples of 1, 2 or 5 times a power of ten.
func linearTicks(low, high float64) (ticks []plot.Tick) {
	step := math.Pow(10, math.Floor(math.Log10((high-low)/7)))
	for _, factor := range []float64{2, 2.5, 2} {
		if (high-low)/step > 7 {
			step *= factor
		}
	}
	for i := range 8 {
		if value := (math.Ceil(low/step) + float64(i)) * step; value <= high {
			ticks = append(ticks, tickAt(value))
		}
	}
	return ticks
}

// logTicks labels at most eight powers of ten or, over a short range, their halves and doubles too.
func logTicks(low, high float64) (ticks []plot.Tick) {
	decades, factors := math.Log10(high/low), []float64{1}
	if decades < 1 {
		return linearTicks(low, high)
	} else if decades < 2.5 {
		factors = []float64{1, 2, 5}
	}
	for power := math.Floor(math.Log10(low)); power <= math.Log10(high); power += math.Ceil(decades / 8) {
		for _, factor := range factors {
			if value := factor * math.Pow(10, power); low <= value && value <= high {
				ticks = append(ticks, tickAt(value))
			}
		}
	}
	return ticks
}
