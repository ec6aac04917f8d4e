package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/internal/stats"
)

// Solver runs a recipe's optimizer on an Objective, through the same compiled steps as a network's.
// The recipe's model, loss and normalization are not read. Nothing is kept on disk.
type Solver struct {
	executor *Executor
	start    []float64
}

// Trial is one run on an objective.
type Trial struct {
	Seed  uint64
	Start []float64 // Nil for the objective's.
	// Rows are the examples to train on, as many as the recipe's TrainSize. Nil leaves them to its DataSeed.
	Rows []int32
}

// Outcome is how a trial ended.
type Outcome struct {
	Weights  []float64 // Nil if it diverged.
	Diverged *Divergence
	// LeastGradient is the smallest ‖∇f‖² that a step saw on its batch, before any noise was added.
	LeastGradient float64
	OptimizerReport
	// Observed holds the measurements of the job's Observer.
	Observed [][]float64
}

// NewSolver reads the job's Kind and Observer only. Close it when done.
func NewSolver(ctx context.Context, objective Objective, recipe Recipe, job Job, options Options) (*Solver, error) {
	if options.Shard.Count > 0 {
		return nil, fault.Input("runs on a plain objective are not stored, so they take no --shard")
	}
	set, err := objective.asSet()
	if err != nil {
		return nil, err
	}
	t, err := newPlainTrainer(objective, set, recipe)
	if err != nil {
		return nil, err
	}
	options.Folder, options.Under, options.Stack = "", "", 0
	e := &Executor{trainer: t, job: Job{Kind: job.Kind}, options: options, pool: options.pool()}
	e.observed, err = job.Observer.steps(t.recipe)
	if err = cmp.Or(err, notNegative("workers", options.Workers)); err == nil {
		err = e.loadDevices(set)
	}
	if err == nil {
		err = e.describe(ctx, set)
	}
	if err != nil {
		return nil, errors.Join(err, e.Close())
	}
	e.job.Observer = job.Observer
	e.trainer.freeCores.Store(int64(e.options.Workers))
	return &Solver{e, slices.Clone(objective.Start)}, nil
}

// Close releases the device's memory.
func (s *Solver) Close() error { return s.executor.Close() }

// Header returns the start of a result.
func (s *Solver) Header() Header { return s.executor.Header() }

// ObservedSteps returns the steps of each outcome's Observed.
func (s *Solver) ObservedSteps() []int { return s.executor.ObservedSteps() }

// Solve does trials side by side. One that diverges is no error: its outcome says so.
func (s *Solver) Solve(ctx context.Context, trials []Trial) ([]Outcome, error) {
	const most = 64 // Trials are often too short to be handed out one by one.
	return s.inStretches(ctx, trials, max(1, min(most, len(trials)/most)), false)
}

// Chain does trials one after another. Each starts where the last that did not diverge ended.
func (s *Solver) Chain(ctx context.Context, trials []Trial) ([]Outcome, error) {
	return s.inStretches(ctx, trials, len(trials), true)
}

func (s *Solver) inStretches(ctx context.Context, trials []Trial, length int, chained bool) ([]Outcome, error) {
	e, outcomes := s.executor, make([]Outcome, len(trials))
	steps := e.trainer.recipe.Steps
	progress := &progressCounter{Progress: Progress{Steps: int64(steps) * int64(len(trials)), Runs: len(trials)}, report: e.options.Progress}
	progress.add(0, 0)
	workers, working := errgroup.WithContext(ctx)
	for first := 0; first < len(trials); first += length {
		e.start(working, workers, func() (err error) {
			var last []float64
			for i := first; i < min(first+length, len(trials)) && err == nil; i++ {
				trial := trials[i]
				if last != nil {
					trial.Start = last
				}
				if outcomes[i], err = s.solve(working, trial); chained && outcomes[i].Weights != nil {
					last = outcomes[i].Weights
				}
				progress.add(steps, 1)
			}
			return err
		})
	}
	if err := cmp.Or(workers.Wait(), ctx.Err()); err != nil {
		return nil, err
	}
	return outcomes, nil
}

func (s *Solver) solve(ctx context.Context, trial Trial) (o Outcome, err error) {
	err = s.Look(trial, func(lens *Lens) error {
		t := lens.trainer
		state, c := t.startAt(lens.variables), t.chanceOf(lens.Run)
		for _, step := range s.executor.observed {
			if state, err = t.advance(ctx, state, c, step); err != nil || !state.watch.calm() {
				break
			}
			lens.Step, lens.variables = step, t.model(state)
			values, err := s.executor.job.Observer.Measure(ctx, lens)
			if err != nil {
				return err
			}
			o.Observed = append(o.Observed, values)
		}
		if err == nil {
			state, err = t.advance(ctx, state, c, t.recipe.Steps)
		}
		o.LeastGradient, o.OptimizerReport = state.memory[0][0].Floats()[0], t.report(state)
		if !state.watch.calm() || !isFinite(squaredNormOf(state.variables)) {
			o.Diverged = &Divergence{state.step, "the loss or the weights are not finite", "take smaller steps, or less noise"}
		} else {
			o.Weights = flatten(t.model(state))
		}
		return err
	})
	return o, err
}

// Look calls a function with a lens on a trial's start.
func (s *Solver) Look(trial Trial, look func(*Lens) error) error {
	t := *s.executor.trainer
	if trial.Start == nil {
		trial.Start = s.start
	}
	if trial.Rows != nil {
		t.split = &data.Split{Train: trial.Rows}
	}
	switch rows, name := t.split.Train, fmt.Sprint("the trial of seed ", trial.Seed); {
	case len(trial.Start) != len(s.start) || !isFinite(stats.Dot(trial.Start, trial.Start)):
		return fault.Input("%s must start from %d finite weights", name, len(s.start))
	case len(rows) != t.recipe.TrainSize || slices.Min(rows) < 0 || int(slices.Max(rows)) >= len(t.train.slots):
		return fault.Input("%s must have %d rows, each from 0 to %d", name, t.recipe.TrainSize, len(t.train.slots)-1)
	}
	t.freeCores.Add(-1)
	defer t.freeCores.Add(1)
	return look(&Lens{Run: Run{Seed: trial.Seed, Change: Base}, trainer: &t, variables: t.network.unflatten(trial.Start)})
}
