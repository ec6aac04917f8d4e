package train

import (
	"cmp"
	"context"
	"fmt"

	"github.com/ballast/ballast/internal/tensor"
)

// SampleScores are a base run's scores at a snapshot, on fixed samples of the training rows and of
// the population that they come from.
type SampleScores struct{ Train, Test Scores }

// scoreAlong scores each snapshot but the last. The samples keep that to a sixth of the run's own work.
func (r *running) scoreAlong(ctx context.Context) error {
	t := r.trainer
	size := min(max(t.recipe.Steps*t.recipe.BatchSize/40, 32), 1000)
	trainRows, testRows := firstRows(t.split.Train, size), firstRows(t.testSample(), size)
	r.record.Along = nil
	for _, snapshot := range r.base[:len(r.base)-1] {
		onTrain, trainErr := t.score(ctx, snapshot.value, t.train, trainRows)
		onTest, testErr := t.score(ctx, snapshot.value, cmp.Or(t.noisyTest, t.test), testRows)
		if err := cmp.Or(trainErr, testErr); err != nil {
			return err
		}
		onTrain.Predicted, onTest.Predicted = nil, nil
		r.record.Along = append(r.record.Along, SampleScores{onTrain, onTest})
	}
	return nil
}

func storeAlong(along []SampleScores, file tensor.File) {
	for i, scores := range along {
		scores.Train.store(fmt.Sprint("along.", i, ".train"), file)
		scores.Test.store(fmt.Sprint("along.", i, ".test"), file)
	}
}

func loadAlong(file tensor.File) (along []SampleScores) {
	for i := 0; ; i++ {
		scores := SampleScores{loadScores(fmt.Sprint("along.", i, ".train"), file), loadScores(fmt.Sprint("along.", i, ".test"), file)}
		if scores.Train.Losses == nil {
			return along
		}
		along = append(along, scores)
	}
}
