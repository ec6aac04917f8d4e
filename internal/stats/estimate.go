// Package stats turns the values of repeated runs into means with 95% intervals.
package stats

import (
	"fmt"
	"math"
)

// Estimate is a mean with a 95% confidence interval.
type Estimate struct {
	Mean float64 `json:"mean"`
	// Low and High are nil when the values cannot support them.
	Low  *float64 `json:"low"`
	High *float64 `json:"high"`
	// N counts the runs, or pairs of runs, that were averaged.
	N int `json:"n"`
	// Over names what the interval treats as random. Everything else is held fixed.
	Over string `json:"over"`
}

// Range holds the values that a quantity can take.
type Range struct{ Min, Max float64 }

// Common ranges.
var (
	Real        = Range{math.Inf(-1), math.Inf(1)}
	NonNegative = Range{0, math.Inf(1)}
	Rate        = Range{0, 1}
)

// margin is how far an interval reaches below and above its mean. Infinity means unknown.
type margin struct{ below, above float64 }

var unknown = margin{math.Inf(1), math.Inf(1)}

// plus combines the margins of independent errors, as in Zou and Donner's (2008) MOVER.
func (m margin) plus(other margin) margin {
	return margin{math.Hypot(m.below, other.below), math.Hypot(m.above, other.above)}
}

func newEstimate(values []float64, reach margin, limits Range, over string) *Estimate {
	e := &Estimate{Mean: Mean(values), N: len(values), Over: over}
	if !math.IsInf(reach.below, 0) {
		e.Low = new(max(e.Mean-reach.below, limits.Min))
	}
	if !math.IsInf(reach.above, 0) {
		e.High = new(min(e.Mean+reach.above, limits.Max))
	}
	return e
}

// Overlaps reports whether two intervals share a point. A missing end reaches without limit.
func (e *Estimate) Overlaps(other *Estimate) bool {
	below := func(a, b *Estimate) bool { return a.High != nil && b.Low != nil && *a.High < *b.Low }
	return !below(e, other) && !below(other, e)
}

// Mapped returns the estimate of a monotone function of the mean, or nil for nil.
func (e *Estimate) Mapped(f func(float64) float64) *Estimate {
	if e == nil {
		return nil
	}
	at := func(end *float64) *float64 {
		if end == nil || math.IsInf(f(*end), 0) {
			return nil
		}
		return new(f(*end))
	}
	mapped := &Estimate{f(e.Mean), at(e.Low), at(e.High), e.N, e.Over}
	if mapped.Low != nil && *mapped.Low > mapped.Mean || mapped.High != nil && *mapped.High < mapped.Mean {
		mapped.Low, mapped.High = mapped.High, mapped.Low
	}
	return mapped
}

// Complement returns 1 − e, or nil for nil.
func (e *Estimate) Complement() *Estimate { return e.Mapped(func(x float64) float64 { return 1 - x }) }

// Widened adds the uncertainty of an independent term of e's mean.
func (e *Estimate) Widened(term *Estimate, limits Range) *Estimate {
	widened := newEstimate([]float64{e.Mean}, e.margin().plus(term.margin()), limits, term.Over+", "+e.Over)
	widened.N = e.N
	return widened
}

func (e *Estimate) margin() margin {
	m := unknown
	if e.Low != nil {
		m.below = e.Mean - *e.Low
	}
	if e.High != nil {
		m.above = *e.High - e.Mean
	}
	return m
}

// Minus returns the difference from an independent estimate, or nil if either is nil.
func (e *Estimate) Minus(other *Estimate, limits Range) *Estimate {
	if e == nil || other == nil {
		return nil
	}
	theirs := other.margin()
	difference := newEstimate([]float64{e.Mean - other.Mean}, e.margin().plus(margin{theirs.above, theirs.below}), limits, e.Over)
	difference.N = e.N + other.N
	return difference
}

// Sign is 1 if the whole interval is above 0, −1 if it is below, and otherwise 0, as it is for nil.
func (e *Estimate) Sign() int {
	switch {
	case e != nil && e.Low != nil && *e.Low > 0:
		return 1
	case e != nil && e.High != nil && *e.High < 0:
		return -1
	}
	return 0
}

// Plain formats the mean and the interval to three digits, and nil as a dash.
func (e *Estimate) Plain() string { return e.Text(1, "%.3g", "") }

// Percent is Plain for a fraction.
func (e *Estimate) Percent() string { return e.Text(100, "%.2f", "%") }

// Text formats the mean and the interval, each times a scale.
func (e *Estimate) Text(scale float64, format, unit string) string {
	number := func(value *float64) string {
		if value == nil {
			return "?"
		}
		return fmt.Sprintf(format, scale**value)
	}
	switch {
	case e == nil:
		return "-"
	case e.Low == nil && e.High == nil:
		return number(&e.Mean) + unit
	}
	return fmt.Sprintf("%s%s [%s, %s]", number(&e.Mean), unit, number(e.Low), number(e.High))
}
