package audit

import (
	"cmp"

	"github.com/ballast/ballast/internal/figure"
)

var stepsAxis = figure.Axis{Label: "Steps"}

// Figures returns the distance over time and by layer, the gap along training, the bounds and any scaling.
func (r *StabilityResult) Figures() []Figure {
	overTime := func(name string, path []StepDistances, of func(Distances) *Estimate) figure.Series {
		series := figure.Series{Name: name}
		for _, at := range path {
			series.AddEstimate(float64(at.Step), of(at.Distances))
		}
		return series
	}
	absolute, normalized := func(d Distances) *Estimate { return d.Distance }, func(d Distances) *Estimate { return d.NormalizedDistance }
	divergence := Figure{Name: "divergence", Title: "Distance from the base run", X: stepsAxis, Y: figure.Axis{Label: "‖w − w′‖", Log: true}}
	byLayer := Figure{Name: "by-layer", Title: "Final distance in each layer", X: figure.Axis{Label: "Layer"}, Y: figure.Axis{Label: "Normalized distance", Log: true}}
	for i, c := range r.comparisons() {
		name := []string{"one example swapped", "", "a tiny nudge", "another batch order", "another seed"}[i]
		if name == "" { // The identical control is at 0.
			continue
		}
		layers := figure.Series{Name: name, Style: figure.Marked}
		for place, layer := range c.Layers {
			layers.AddEstimate(float64(place), layer.NormalizedDistance)
		}
		divergence.Series, byLayer.Series = append(divergence.Series, overTime(name, c.OverTime, absolute)), append(byLayer.Series, layers)
	}
	layers := Figure{Name: "layers", Title: "Distance in each layer", X: stepsAxis, Y: figure.Axis{Label: "Normalized distance"}}
	const mostLines = 7
	for place, layer := range r.Stability.Layers {
		if byLayer.X.Names = append(byLayer.X.Names, layer.Layer); place%((len(r.Stability.Layers)+mostLines-1)/mostLines) == 0 {
			layers.Series = append(layers.Series, overTime(layer.Layer, layer.OverTime, normalized))
		}
	}
	return figure.Drawable(divergence, byLayer, layers, r.alongFigure(), r.scalingFigure(), r.boundsFigure())
}

func (r *StabilityResult) alongFigure() Figure {
	series := []figure.Series{{Name: "test loss"}, {Name: "training loss"}, {Name: "gap"}, {Name: "on-average stability"}}
	for _, at := range r.AlongTraining {
		for i, e := range []*Estimate{at.Test.Loss, at.Train.Loss, at.Gap.Loss, at.OnAverage} {
			series[i].AddEstimate(float64(at.Step), e)
		}
	}
	return Figure{Name: "along-training", Title: "What stopping early would give", X: stepsAxis, Y: figure.Axis{Label: "Loss"}, Series: series}
}

func (r *StabilityResult) scalingFigure() Figure {
	series := []figure.Series{{Name: "distance", Style: figure.Marked}, {Name: "1/n", Style: figure.Dashed}}
	for _, at := range cmp.Or(r.Scaling, &Scaling{}).Sizes {
		first := r.Scaling.Sizes[0]
		series[0].AddEstimate(float64(at.Size), at.Distance)
		series[1].Add(float64(at.Size), first.Distance.Mean*float64(first.Size)/float64(at.Size))
	}
	return Figure{Name: "scaling", Title: "Stability against the training set's size", X: figure.Axis{Label: "Training examples n", Log: true},
		Y: figure.Axis{Label: "‖w − w′‖", Log: true}, Series: series}
}

func (r *StabilityResult) boundsFigure() Figure {
	f := Figure{Name: "bounds", Title: "Measured against theory", X: figure.Axis{Label: "Theorem"}, Y: figure.Axis{Label: "What it bounds", Log: true}}
	f.Series = []figure.Series{{Name: "measured", Style: figure.Dots}, {Name: "bound, a guarantee", Style: figure.Dots}, {Name: "bound on estimated constants", Style: figure.Dots}}
	for _, b := range r.Bounds {
		if place := float64(len(f.X.Names)); b.Value != nil {
			f.X.Names = append(f.X.Names, b.Name)
			f.Series[0].AddEstimate(place, b.Measured)
			f.Series[map[bool]int{true: 1, false: 2}[b.Guarantee]].Add(place, *b.Value)
		}
	}
	return f
}
