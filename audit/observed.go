package audit

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/train"
)

// runner does the runs of an audit that measures them as they go: a network's, or a plain objective's.
type runner interface {
	Execute(context.Context, []train.Run) ([]train.Record, error)
	Header() train.Header
	ObservedSteps() []int
	CheckBatchSize(int) error
	Warnings([]train.Record) []string
	Save(train.Report, ...train.File) error
	Close() error
}

// problem makes the runner for a job.
type problem func(train.Recipe, train.Job) (runner, error)

func networkOn(ctx context.Context, set *data.Set, options train.Options) problem {
	return func(recipe train.Recipe, job train.Job) (runner, error) {
		return train.NewExecutor(ctx, set, recipe, job, options)
	}
}

// measurements are lists of numbers, laid out for a run's record: each after its length.
type measurements []float64

func (m *measurements) add(values ...float64) {
	*m = append(append(*m, float64(len(values))), values...)
}

func (m *measurements) next() []float64 {
	end := 1 + int((*m)[0])
	values := (*m)[1:end:end]
	*m = (*m)[end:]
	return values
}

func allFinite(values []float64) bool { return !slices.ContainsFunc(values, stats.NotFinite) }

// quotient is nil where it is not finite.
func quotient(above, below float64) *float64 {
	if stats.NotFinite(above / below) {
		return nil
	}
	return new(above / below)
}

// affordable returns how often something of a cost fits into a budget, within limits. Both are in the units of Lens.Cost.
func affordable(budget, cost float64, least, most int) int {
	return min(max(int(min(budget/cost, math.MaxInt32)), least), most)
}

// smoothnessRows are those on which a lens estimates the smoothness of the whole objective.
func smoothnessRows(lens *train.Lens) []int32 {
	const budget, gradients, sample = 0.5, 30, 128 // Those in float64 count twice.
	rows := lens.Rows()
	return rows[:affordable(budget/gradients*sample, lens.Cost(sample), sample, len(rows))]
}

// notes collects a result's warnings.
type notes []string

func (n *notes) addIf(applies bool, format string, args ...any) {
	if applies {
		*n = append(*n, fmt.Sprintf(format, args...))
	}
}
