package train

import (
	"cmp"
	"context"
	"slices"

	"github.com/ballast/ballast/internal/random"
	"github.com/ballast/ballast/internal/stats"
)

// FitRule says when a classifier has fitted its training set. It is tested at the end of each epoch.
type FitRule struct {
	Accuracy float64 // On the whole training set.
	StopAt   float64 // If positive, the run ends at this accuracy, which is no lower.
}

// Fit is a classifier's results on training rows, against the labels that it was trained on.
type Fit struct {
	Loss     float64 `json:"loss"`
	Accuracy float64 `json:"accuracy"`
	// Corrupted is the accuracy on the rows whose label is not the true one, and Untouched that on
	// the others. Each is nil without such rows.
	Corrupted *float64 `json:"corrupted,omitempty"`
	Untouched *float64 `json:"untouched,omitempty"`
}

// CurvePoint is an epoch's figures under a FitRule. Its numbers are from fixed samples of rows.
type CurvePoint struct {
	Train Fit `json:"train"`
	// Test and Choosing are accuracies on the true labels of different rows: an epoch is chosen
	// by one and judged by the other. Choosing uses the validation rows, or else test rows.
	Test     float64 `json:"test"`
	Choosing float64 `json:"choosing"`
	// NoisyTest is Test under the training set's label noise.
	NoisyTest float64 `json:"noisy_test"`
	// Fitted is set from the first epoch at which the rule held.
	Fitted  bool `json:"fitted"`
	Stopped bool `json:"stopped,omitzero"`
}

// curveRows is the size of each sample. It keeps a large run's curve to a tenth of its time.
func (r Recipe) curveRows() int { return min(max(r.TrainSize/10, 1000), 5000) }

func firstRows(rows []int32, count int) []int32 { return rows[:min(count, len(rows))] }

// testSample returns the test rows in random order.
func (t *trainer) testSample() []int32 {
	rows := slices.Clone(t.split.Test)
	random.Stream(t.recipe.DataSeed, random.TestSubset, 1).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	return rows
}

// accuracyOn is the share of the kept rows whose prediction is their label, or nil if none is kept.
func accuracyOn(rows, predicted, labels []int32, keep func(row int32) bool) *float64 {
	var kept, correct float64
	for i, row := range rows {
		if keep == nil || keep(row) {
			if kept++; predicted[i] == labels[row] {
				correct++
			}
		}
	}
	if kept == 0 {
		return nil
	}
	return new(correct / kept)
}

func (t *trainer) fitOf(rows []int32, scores Scores) Fit {
	labels := t.train.labels
	where := func(corrupted bool) *float64 {
		return accuracyOn(rows, scores.Predicted, labels, func(row int32) bool { return (labels[row] != t.trueLabels[row]) == corrupted })
	}
	metrics := scores.Metrics()
	return Fit{metrics.Loss, *metrics.Accuracy, where(true), where(false)}
}

// curvePoint returns nil if the loss is not finite, as the next step will then diverge.
func (r *running) curvePoint(ctx context.Context) (_ *CurvePoint, err error) {
	t, size := r.trainer, r.trainer.recipe.curveRows()
	score := func(examples *residentExamples, rows []int32) (scores Scores) {
		if err == nil {
			scores, err = t.score(ctx, t.model(r.state), examples, rows)
		}
		return scores
	}
	trainRows, testRows := firstRows(t.split.Train, size), t.testSample()
	choosing, choosingRows, choosingLabels := t.train, firstRows(t.split.Validation, size), t.trueLabels
	if choosingRows == nil {
		choosing, choosingRows, choosingLabels = t.test, firstRows(testRows[len(testRows)/2:], size), t.test.labels
		testRows = testRows[:max(1, len(testRows)/2)]
	}
	testRows = firstRows(testRows, size)
	onTrain, onTest, onChoosing := score(t.train, trainRows), score(t.test, testRows), score(choosing, choosingRows)
	if err != nil || !isFinite(stats.Mean(onTrain.Losses)) {
		return nil, err
	}
	point := &CurvePoint{
		Train: t.fitOf(trainRows, onTrain), Test: *onTest.Metrics().Accuracy,
		Choosing:  *accuracyOn(choosingRows, onChoosing.Predicted, choosingLabels, nil),
		NoisyTest: *accuracyOn(testRows, onTest.Predicted, cmp.Or(t.noisyTest, t.test).labels, nil),
	}
	// More rows are scored only for as long as the errors so far allow the accuracy.
	reaches := func(accuracy float64) bool {
		for allowed := int((1-accuracy)*float64(len(t.split.Train)) + 1e-9); err == nil && onTrain.errors() <= allowed; {
			if len(onTrain.Wrong) == len(t.split.Train) {
				return true
			}
			onTrain = score(t.train, firstRows(t.split.Train, 4*len(onTrain.Wrong)))
		}
		return false
	}
	point.Fitted = r.record.FittedAt() != nil || reaches(r.job.Fit.Accuracy)
	point.Stopped = point.Fitted && r.job.Fit.StopAt > 0 && reaches(r.job.Fit.StopAt)
	return point, err
}

// FittedAt returns the first epoch at whose end the job's FitRule held, or nil.
func (r *Record) FittedAt() *Epoch {
	for i, epoch := range r.Epochs {
		if epoch.Curve != nil && epoch.Curve.Fitted {
			return &r.Epochs[i]
		}
	}
	return nil
}

func (r *running) stopsAtFit() bool {
	log := r.record.Epochs
	return len(log) > 0 && log[len(log)-1].Curve != nil && log[len(log)-1].Curve.Stopped
}
