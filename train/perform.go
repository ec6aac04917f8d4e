package train

import (
	"context"
	"errors"
	"time"

	"github.com/ballast/ballast/internal/tensor"
)

// running is a task under way.
type running struct {
	*Executor
	task
	trainer  *trainer // That of the run's device.
	state    state
	chance   chance
	progress *progressCounter
	pace     pace
	saveAt   time.Time // When the next checkpoint is due.
}

// perform trains one run, scores it and stores its record. If ctx ends, it stores a checkpoint instead.
func (e *Executor) perform(ctx context.Context, device *trainer, job task, progress *progressCounter) (err error) {
	device.freeCores.Add(-1)
	defer device.freeCores.Add(1)
	defer e.pool.countIn()()
	r := &running{Executor: e, task: job, trainer: device, chance: device.chanceOf(job.record.Run), progress: progress}
	if err := r.begin(ctx); err != nil {
		return err
	}
	r.saveAt = e.nextCheckpoint(0)

	if err = r.train(ctx); err == nil && r.record.Diverged == nil {
		err = r.score(ctx)
	}
	switch {
	case errors.Is(err, errBaseDiverged):
		err = nil
	case err == nil:
		err = r.store(ctx)
	case ctx.Err() != nil && r.state.watch.calm():
		return errors.Join(r.saveCheckpoint(), err)
	}
	if err == nil {
		progress.add(e.trainer.recipe.Steps-r.state.step, 1)
	}
	return err
}

// passed returns how many snapshots the run has dealt with.
func (r *running) passed() int {
	if r.record.Run.Change == Base {
		return r.base.reached()
	}
	return len(r.record.Path)
}

// train passes every snapshot, unless the run or its base diverges.
func (r *running) train(ctx context.Context) (err error) {
	t := r.trainer
	t.stepper.expect(1)
	defer t.stepper.expect(-1)
	for i := r.passed(); i < len(r.snapshots); i++ {
		step := r.snapshots[i]
		if err := r.advance(ctx, step); err != nil {
			return err
		}
		if !r.state.watch.calm() || step == t.recipe.Steps {
			if r.record.Diverged, err = t.checkEnd(ctx, r.state); err != nil || r.record.Diverged != nil {
				return err
			}
		}
		if _, err := r.observe(ctx); err != nil {
			return err
		}
		own := t.model(r.state)
		if r.record.Run.Change == Base {
			r.base[i].keep(own, nil)
			continue
		}
		base, err := r.awaitBase(ctx, i)
		if err != nil {
			return err
		}
		if step < r.state.step { // Before the fork.
			own = base
		}
		if r.record.Run.Change == Neighbor && step < t.recipe.Steps && len(r.record.SwappedPath) == i {
			losses, err := t.swappedLosses(ctx, r.record.Run, base, own)
			if err != nil {
				return err
			} else if losses.areFinite() {
				r.record.SwappedPath = append(r.record.SwappedPath, losses)
			}
		}
		r.record.Path = append(r.record.Path, t.network.separations(base, own))
	}
	return nil
}

// awaitBase returns a snapshot of the base run. A stack must not wait for this run meanwhile.
func (r *running) awaitBase(ctx context.Context, snapshot int) ([]tensor.Tensor, error) {
	if !r.base[snapshot].isKept() {
		r.trainer.stepper.expect(-1)
		defer r.trainer.stepper.expect(1)
		defer r.pool.countOut()()
	}
	return r.base[snapshot].wait(ctx)
}

// advance trains until the given step, and sees to the forks, the log, the progress and the checkpoints on the way.
func (r *running) advance(ctx context.Context, until int) error {
	for forkAt := r.passOnForks(); r.state.step < until && r.state.watch.calm(); forkAt = r.passOnForks() {
		if err := ctx.Err(); err != nil {
			return err
		}
		logAt, err := r.logEpoch(ctx)
		if err != nil || r.stopsAtFit() {
			return err
		}
		observeAt, err := r.observe(ctx)
		if err == nil && time.Now().After(r.saveAt) {
			err = r.saveCheckpoint()
		}
		before := r.state.step
		if err == nil {
			r.state, err = r.call(min(until, logAt, observeAt, forkAt))
		}
		if err != nil {
			return err
		}
		r.progress.add(r.state.step-before, 0)
	}
	return nil
}

// score fills in the record from the run's final state.
func (r *running) score(ctx context.Context) (err error) {
	t, record, model := r.trainer, r.record, r.trainer.model(r.state)
	record.WeightsSHA256 = hashWeights(model)
	record.OptimizerReport = t.report(r.state)
	scores := func(variables []tensor.Tensor, examples *residentExamples, rows []int32) (scores Scores) {
		if err == nil {
			scores, err = t.finiteScores(ctx, variables, examples, rows)
		}
		return scores
	}
	if record.Run.Change == Base && r.job.Coupled { // First, as idle cores can help only with the larger sets.
		err = r.scoreAlong(ctx)
	}
	record.TestScores = scores(model, t.test, t.split.Test)
	if record.Test = record.TestScores.Metrics(); record.Run.Change != Base {
		record.TestScores.Wrong = nil // There are many such runs, and nothing reads it.
	}

	base := r.base[len(r.base)-1]
	if record.Run.Change != Base {
		if _, err := base.wait(ctx); err != nil { // A run resumed at its end has not waited yet.
			return err
		}
		record.BaseSHA256 = hashWeights(base.value)
	}
	switch record.Run.Change {
	case Base:
		onTrain := scores(model, t.train, t.split.Train)
		if record.Train = new(onTrain.Metrics()); r.job.Fit != nil && err == nil {
			record.Fit = new(t.fitOf(t.split.Train, onTrain))
		}
		if r.job.Subset > 0 {
			record.TrainScores = onTrain
		}
		if r.job.Coupled && err == nil {
			record.TrainClipped = new(onTrain.Clipped().Metrics().Loss)
		}
		if t.split.Validation != nil {
			record.Validation = new(scores(model, t.train, t.split.Validation).Metrics())
		}
		if t.noisyTest != nil {
			record.NoisyTestScores = scores(model, t.noisyTest, t.split.Test)
			record.NoisyTest = new(record.NoisyTestScores.Metrics())
		}
	case Neighbor:
		if err != nil {
			return err
		}
		losses, err := t.swappedLosses(ctx, record.Run, base.value, model)
		if record.Swapped = &losses; err == nil && !losses.areFinite() {
			return overflowOn(t.swap(record.Run).Added, t.train)
		}
		return err
	}
	return err
}

// store writes the record last, so that a run with a record has all its files.
func (r *running) store(ctx context.Context) error {
	record, isBase := r.record, r.record.Run.Change == Base
	var err error
	switch {
	case record.Diverged != nil:
		*record = Record{Run: record.Run, Diverged: record.Diverged, Epochs: record.Epochs, Observed: record.Observed}
		for isBase && r.base.reached() < len(r.base) {
			r.base[r.base.reached()].keep(nil, errBaseDiverged)
		}
	case r.job.logsEpochs():
		// The last checkpoint stays, for more epochs to continue from.
		err = errors.Join(r.saveCheckpoint(), r.logLastEpoch(ctx))
	}
	if err == nil && isBase && record.Usable() && (r.job.Coupled || r.job.isOneModel()) {
		err = r.storeBasePath(record.Run, r.base)
	}
	if err == nil {
		err = r.storeRecord(record)
	}
	if err == nil && !r.job.logsEpochs() {
		err = r.folder.Remove(r.checkpointFile(record.Run))
	}
	return err
}
