package train

import (
	"fmt"
	"math"

	"github.com/ballast/ballast/data"
)

// Warnings tells of runs that ended but did not train as they should.
func (e *Executor) Warnings(records []Record) []string {
	recipe := e.trainer.recipe
	var stuck, worse int
	var mostFailures int64
	for _, record := range records {
		if search := record.LineSearch; search != nil && search.Failures >= int64(min(recipe.Steps, max(3, recipe.Steps/100))) {
			stuck, mostFailures = stuck+1, max(mostFailures, search.Failures)
		}
		if record.Train != nil && !recipe.Loss.IsCustom() && record.Train.Loss > 0.99*e.guessingLoss {
			worse++
		}
	}
	inRuns := func(count int) string {
		if len(records) == 1 {
			return ""
		}
		return fmt.Sprintf("in %d runs, ", count)
	}
	warnings := []string{}
	if stuck > 0 {
		warnings = append(warnings, fmt.Sprintf("%sthe line search kept failing, and took no step at as many as %d of %d steps; %s",
			inRuns(stuck), mostFailures, recipe.Steps, recipe.smallerSteps()))
	}
	if worse > 0 {
		warnings = append(warnings, inRuns(worse)+"the model fits its training set no better than a constant would; train for longer or, if the steps are too large, "+
			recipe.smallerSteps())
	}
	return warnings
}

// guessingLoss returns the training loss of the best prediction that ignores the features.
func (t *trainer) guessingLoss(set *data.Set) (loss float64) {
	outputs, share := set.Outputs(), 1/float64(len(t.split.Train))
	means, squares := make([]float64, outputs), make([]float64, outputs)
	for _, row := range t.split.Train {
		if !set.IsRegression() {
			means[t.train.labels[row]] += share
			squares[t.train.labels[row]] += share
			continue
		}
		for i, target := range set.Train.Targets[int(row)*outputs:][:outputs] {
			means[i] += share * target
			squares[i] += share * target * target
		}
	}
	for i, mean := range means {
		if t.recipe.Loss == MSE {
			loss += (squares[i] - mean*mean) / float64(outputs)
		} else if mean > 0 {
			loss -= mean * math.Log(mean)
		}
	}
	return loss
}
