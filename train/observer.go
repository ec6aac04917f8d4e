package train

import (
	"context"
	"math"
	"slices"

	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/internal/tensor"
)

// Observer measures a job's base runs at some of their steps. What it returns is kept in their records.
type Observer struct {
	// At lists the steps for a resolved recipe. 0 is the initial weights.
	At func(Recipe) ([]int, error)
	// Measure must be a pure function of the lens. Several goroutines may call it at once.
	Measure func(context.Context, *Lens) ([]float64, error)
	// Settings describes what else the measurements depend on. A folder made with other settings is refused.
	Settings string
}

// steps returns the steps in order, each once. A nil Observer has none.
func (o *Observer) steps(recipe Recipe) ([]int, error) {
	if o == nil {
		return nil, nil
	}
	steps, err := o.At(recipe)
	steps = slices.Compact(slices.Sorted(slices.Values(steps)))
	if err == nil && len(steps) > 0 && (steps[0] < 0 || steps[len(steps)-1] > recipe.Steps) {
		err = fault.Input("steps to measure at must be from 0 to the run's %d", recipe.Steps)
	}
	return steps, err
}

// ObservedSteps returns the steps of each record's Observed.
func (e *Executor) ObservedSteps() []int { return slices.Clone(e.observed) }

// observationsBy counts the measurements that a run has made before it reaches a step.
func (e *Executor) observationsBy(run Run, step int) int {
	if run.Change != Base {
		return 0
	}
	count, _ := slices.BinarySearch(e.observed, step)
	return count
}

// observe measures the run if that is due, and returns the step at which it next is.
func (r *running) observe(ctx context.Context) (observeAt int, err error) {
	for record := r.record; len(record.Observed) < r.observationsBy(record.Run, math.MaxInt); {
		if due := r.observed[len(record.Observed)]; due > r.state.step {
			return due, nil
		}
		values, err := r.job.Observer.Measure(ctx, &Lens{Run: record.Run, Step: r.state.step, trainer: r.trainer, variables: r.trainer.model(r.state)})
		if err != nil {
			return 0, err
		}
		record.Observed = append(record.Observed, values)
	}
	return math.MaxInt, nil
}

// Measurements are stored as tensors, since JSON has no NaN: all the values, and how many each step has.
const observedValues, observedCounts = "observed", "observed.counts"

func storeObserved(observed [][]float64, file tensor.File) {
	var counts []int64
	for _, values := range observed {
		counts = append(counts, int64(len(values)))
	}
	if counts != nil {
		file.Tensors[observedCounts] = tensor.Of(counts)
	}
	if values := slices.Concat(observed...); len(values) > 0 {
		file.Tensors[observedValues] = tensor.Of(values)
	}
}

func loadObserved(file tensor.File) (observed [][]float64) {
	values := valuesIn[float64](file, observedValues)
	for _, count := range valuesIn[int64](file, observedCounts) {
		observed, values = append(observed, values[:count:count]), values[count:]
	}
	return observed
}
