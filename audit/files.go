package audit

import (
	"fmt"
	"slices"

	"github.com/ballast/ballast/internal/figure"
	"github.com/ballast/ballast/internal/runfolder"
)

// Figure is a plot of a result. Its Draw method gives SVG or PDF.
type Figure = figure.Figure

var cell = runfolder.Cell

type namedEstimate struct {
	name string
	*Estimate
}

// appendEstimates adds a row for each estimate that is not nil: the keys, its name, and estimateColumns.
func appendEstimates(rows [][]string, keys []string, estimates ...namedEstimate) [][]string {
	for _, e := range estimates {
		if e.Estimate != nil {
			rows = append(rows, slices.Concat(keys, []string{e.name}, estimateCells(e.Estimate)))
		}
	}
	return rows
}

// estimateCells are empty for nil.
func estimateCells(e *Estimate) []string {
	if e == nil {
		return make([]string, 4)
	}
	return []string{cell(&e.Mean), cell(e.Low), cell(e.High), fmt.Sprint(e.N)}
}

func estimateColumns(keys ...string) [][]string {
	return [][]string{append(keys, "measure", "mean", "low", "high", "n")}
}
