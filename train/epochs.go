package train

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/ballast/ballast/internal/runfolder"
	"github.com/ballast/ballast/internal/tensorboard"
)

// Epoch is a run's log at the end of an epoch. Runs that are coupled or observed keep none.
type Epoch struct {
	Epoch int `json:"epoch"` // Counted from 1. The last may be unfinished.
	Step  int `json:"step"`
	// LossSum and Trials add up every batch's loss and line-search trials since the run began.
	LossSum  float64 `json:"loss_sum"`
	Trials   int64   `json:"trials"`
	StepSize float64 `json:"step_size"` // The last step's.
	// Test and Validation are nil for the epochs that were not scored.
	Test       *Metrics `json:"test,omitempty"`
	Validation *Metrics `json:"validation,omitempty"`
	// Curve takes their place under a FitRule.
	Curve *CurvePoint `json:"curve,omitempty"`
}

// nextLoggedEpoch is the next one up to 10,000, and from there the next with four significant digits.
func nextLoggedEpoch(epochs []Epoch) int {
	if len(epochs) == 0 {
		return 1
	}
	last, stride := epochs[len(epochs)-1].Epoch, 1
	for last >= 10_000*stride {
		stride *= 10
	}
	return last + stride
}

// logEpoch adds to the log if an epoch ends here, and returns the step at which the next does.
func (r *running) logEpoch(ctx context.Context) (logAt int, err error) {
	if !r.job.logsEpochs() {
		return math.MaxInt, nil
	}
	t := r.trainer
	if epoch := nextLoggedEpoch(r.record.Epochs); r.state.step == t.recipe.stepsIn(epoch) {
		entry := r.entry(epoch)
		metrics := func(examples *residentExamples, rows []int32) *Metrics {
			if rows == nil || err != nil {
				return nil
			}
			var scores Scores
			if scores, err = t.score(ctx, t.model(r.state), examples, rows); !isFinite(scores.Metrics().Loss) {
				return nil // The next step will diverge.
			}
			return new(scores.Metrics())
		}
		// Scoring must not dwarf training: at most ten rows for each that is trained on.
		if r.job.Fit != nil {
			entry.Curve, err = r.curvePoint(ctx)
		} else if every := 1 + (len(t.split.Test)+len(t.split.Validation)-1)/(10*t.recipe.TrainSize); epoch%every == 0 {
			entry.Test, entry.Validation = metrics(t.test, t.split.Test), metrics(t.train, t.split.Validation)
		}
		if err != nil {
			return 0, err
		}
		r.record.Epochs = append(r.record.Epochs, entry)
	}
	return t.recipe.stepsIn(nextLoggedEpoch(r.record.Epochs)), nil
}

// logLastEpoch ends the log with the final scores.
func (r *running) logLastEpoch(ctx context.Context) (err error) {
	recipe := r.trainer.recipe
	epoch := r.state.step * recipe.BatchSize / recipe.TrainSize
	if recipe.stepsIn(epoch) < r.state.step {
		epoch++
	}
	entry := r.entry(epoch)
	entry.Test, entry.Validation = new(r.record.Test), r.record.Validation
	if r.job.Fit != nil {
		entry.Curve, err = r.curvePoint(ctx)
	}
	// A run resumed at its last step may have logged it already.
	earlier := slices.DeleteFunc(r.record.Epochs, func(e Epoch) bool { return e.Step == entry.Step })
	r.record.Epochs = slices.Concat(earlier, []Epoch{entry})
	return err
}

func (r *running) entry(epoch int) Epoch {
	s := r.state
	entry := Epoch{Epoch: epoch, Step: s.step, LossSum: s.watch.value(watchSum), StepSize: r.trainer.recipe.rateAfter(s.step - 1)}
	if search := r.trainer.report(s).LineSearch; search != nil {
		entry.StepSize, entry.Trials = search.StepSize, search.Trials
	}
	return entry
}

func (e *Executor) writeEpochs(epochs []Epoch) error {
	rows := [][]string{{
		"epoch", "step", "batch_loss", "step_size", "trials_per_step", "test_loss", "test_accuracy", "validation_loss", "validation_accuracy",
	}}
	var before Epoch
	events := tensorboard.New()
	for _, entry := range epochs {
		steps := float64(entry.Step - before.Step)
		row := []string{
			fmt.Sprint(entry.Epoch), fmt.Sprint(entry.Step), runfolder.Cell(new((entry.LossSum - before.LossSum) / steps)),
			runfolder.Cell(&entry.StepSize), runfolder.Cell(new(float64(entry.Trials-before.Trials) / steps)),
		}
		for _, metrics := range []*Metrics{entry.Test, entry.Validation} {
			if metrics == nil {
				row = append(row, "", "")
			} else {
				row = append(row, runfolder.Cell(&metrics.Loss), runfolder.Cell(metrics.Accuracy))
			}
		}
		for column := 2; column < len(row); column++ {
			if value, err := strconv.ParseFloat(row[column], 64); err == nil {
				events = events.With(rows[0][column], entry.Step, value)
			}
		}
		rows, before = append(rows, row), entry
	}
	return cmp.Or(e.folder.WriteCSV("metrics.csv", rows), e.folder.Grow(tensorboard.FileName, events))
}
