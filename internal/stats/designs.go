package stats

import (
	"math"
	"slices"
)

// Table holds one row of values for each seed. NaN marks a value that is missing.
type Table [][]float64

// OverSeeds estimates a mean from one value for each seed. It returns nil without values.
func OverSeeds(values []float64, limits Range) *Estimate { return Over("seeds", values, limits) }

// Over is OverSeeds for independent values of any other kind.
func Over(what string, values []float64, limits Range) *Estimate {
	return Usual.Over(what, values, limits)
}

// Over is the function of that name, at this level.
func (l Level) Over(what string, values []float64, limits Range) *Estimate {
	if values = present(values); len(values) == 0 {
		return nil
	}
	return newEstimate(values, l.studentMargin(values), limits, what)
}

// Skewed is Over for values that may be very skewed.
func Skewed(what string, values []float64, limits Range) *Estimate {
	if values = present(values); len(values) == 0 {
		return nil
	}
	return newEstimate(values, Usual.skewedMargin(values, limits), limits, what)
}

// OverRows estimates a mean from independent rows, whose columns are held fixed. It returns nil without values.
func (l Level) OverRows(rows string, table Table, limits Range) *Estimate {
	means := table.rowMeans()
	if len(means) == 0 {
		return nil
	}
	return newEstimate(table.cells(), l.studentMargin(means), limits, rows)
}

// Crossed estimates a mean from a table whose columns are units, such as neighbours, that every
// seed shares. The units may be very skewed. The margins of the unit means and of the seed means
// are combined; both contain the residual noise, so the interval errs on the wide side.
// With one seed it is over units alone. It returns nil without values.
func Crossed(table Table, limits Range, units string) *Estimate {
	return Usual.Crossed(table, limits, units)
}

// Crossed is the function of that name, at this level.
func (l Level) Crossed(table Table, limits Range, units string) *Estimate {
	seeds := table.rowMeans()
	if len(seeds) == 0 {
		return nil
	}
	reach := l.skewedMargin(table.transposed().rowMeans(), limits)
	if len(seeds) > 1 {
		reach, units = reach.plus(l.studentMargin(seeds)), units+" and seeds"
	}
	return newEstimate(table.cells(), reach, limits, units)
}

// Nested estimates a mean from a table whose cells are drawn anew for each seed. The seed means are
// then independent. With one seed it is over the draws alone. It returns nil without values.
func Nested(table Table, limits Range, draws string) *Estimate {
	switch seeds := table.rowMeans(); len(seeds) {
	case 0:
		return nil
	case 1:
		return newEstimate(table.cells(), Usual.studentMargin(table.cells()), limits, draws)
	default:
		return newEstimate(table.cells(), Usual.studentMargin(seeds), limits, draws+" and seeds")
	}
}

// Filled returns a table of one value.
func Filled(rows, columns int, value float64) Table {
	table := make(Table, rows)
	for i := range table {
		table[i] = slices.Repeat([]float64{value}, columns)
	}
	return table
}

// Plus returns t + factor·other. A value that is missing from either is missing from the sum.
func (t Table) Plus(factor float64, other Table) Table {
	sum := Filled(len(t), len(t[0]), 0)
	for i, row := range t {
		for j, value := range row {
			sum[i][j] = value + factor*other[i][j]
		}
	}
	return sum
}

// Mean is that of the values that are there.
func (t Table) Mean() float64 { return Mean(t.cells()) }

// Rows counts those that have a value.
func (t Table) Rows() int { return len(t.rowMeans()) }

func (t Table) cells() []float64 { return present(slices.Concat(t...)) }

// rowMeans leaves out the rows that have no value.
func (t Table) rowMeans() []float64 {
	means := make([]float64, len(t))
	for i, row := range t {
		means[i] = Mean(present(row))
	}
	return present(means)
}

func (t Table) transposed() Table {
	columns := make(Table, len(t[0]))
	for j := range columns {
		columns[j] = make([]float64, len(t))
		for i, row := range t {
			columns[j][i] = row[j]
		}
	}
	return columns
}

func present(values []float64) []float64 {
	return slices.DeleteFunc(slices.Clone(values), math.IsNaN)
}
