package reproduce

import (
	"context"
	"errors"

	"github.com/ballast/ballast/internal/backend"
	"github.com/ballast/ballast/internal/random"
	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/train"
)

// madeUp keys the streams that the papers' own data is drawn from.
const madeUp random.Purpose = "reproduce"

// solverPart does some work on a plain objective.
func solverPart(name string, runs int, cost float64, objective train.Objective, recipe train.Recipe, work func(context.Context, *train.Solver) error) train.Part {
	return train.Part{Name: name, Runs: runs, Cost: cost, Do: func(ctx context.Context, options train.Options) error {
		if options.Backend == "" || options.Backend == "auto" { // These are far too small for a GPU.
			options.Backend = backend.Go
		}
		solver, err := train.NewSolver(ctx, objective, recipe, train.Job{}, options)
		if err != nil {
			return err
		}
		return errors.Join(work(ctx, solver), solver.Close())
	}}
}

// exactly is a figure with no sampling error to show, from so many values.
func exactly(value float64, count int) *stats.Estimate { return &stats.Estimate{Mean: value, N: count} }

// ifQuick picks a demonstration's size or the full one.
func (l *lab) ifQuick(quick, full int) int {
	if l.Quick {
		return quick
	}
	return full
}
