package audit

import (
	"cmp"
	"context"
	"math/bits"
	"slices"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/train"
)

// modelSet has one bit for each model.
type modelSet []uint64

func newModelSets(count, models int) []modelSet {
	words := (models + 63) / 64
	return slices.Collect(slices.Chunk(make(modelSet, count*words), words))
}

func (s modelSet) add(model int) { s[model/64] |= 1 << (model % 64) }

func (s modelSet) has(model int) bool { return s[model/64]>>(model%64)&1 == 1 }

// shared counts the models that are in both sets.
func (s modelSet) shared(other modelSet) (count int) {
	for i, word := range s {
		count += bits.OnesCount64(word & other[i])
	}
	return count
}

func (s modelSet) size() int { return s.shared(s) }

// subsetRuns are a finished memorization audit's records. Its lists follow those of the split.
type subsetRuns struct {
	models             baseRuns
	split              *data.Split
	classes            []string
	labels, testLabels []int32

	saw, right, rightOnTest []modelSet
}

func newSubsetRuns(models baseRuns, split *data.Split, seen func(seed uint64) []int32) *subsetRuns {
	s := &subsetRuns{models: models, split: split, saw: newModelSets(len(split.Train), len(models))}
	s.right, s.rightOnTest = newModelSets(len(split.Train), len(models)), newModelSets(len(split.Test), len(models))
	mark := func(sets []modelSet, model int, scores train.Scores) {
		for i, wrong := range scores.Wrong {
			if wrong == 0 {
				sets[i].add(model)
			}
		}
	}
	for m, model := range models {
		for _, position := range seen(model.Run.Seed) {
			s.saw[position].add(m)
		}
		mark(s.right, m, model.TrainScores)
		mark(s.rightOnTest, m, model.TestScores)
	}
	return s
}

// counts describe an example: how many models saw a training row, how many are right, and how many both.
type counts struct{ saw, right, both int }

func countsOf(saw, right modelSet) counts { return counts{saw.size(), right.size(), saw.shared(right)} }

// effect is the accuracy of the models that saw the row minus that of the others, from two exact binomial intervals.
func (c counts) effect(level stats.Level, models int) *Estimate {
	return level.Proportion(c.both, c.saw, "models").Minus(level.Proportion(c.right-c.both, models-c.saw, "models"), signedRate)
}

// listed is the length of a result's lists.
const listed = 20

func (s *subsetRuns) summarize(ctx context.Context, r *MemorizationResult, warnings notes) (err error) {
	var seen, heldOut, differences []float64
	for m, model := range s.models {
		var rows, right [2]float64
		for i, saw := range s.saw {
			part := 0
			if saw.has(m) {
				part = 1
			}
			rows[part], right[part] = rows[part]+1, right[part]+float64(1-model.TrainScores.Wrong[i])
		}
		run := SubsetRun{model.Run.Seed, right[1] / rows[1], right[0] / rows[0], model.Test}
		r.Models, seen, heldOut, differences = append(r.Models, run), append(seen, run.Seen), append(heldOut, run.HeldOut), append(differences, run.Seen-run.HeldOut)
	}
	r.Seen, r.HeldOut, r.Memorization = stats.Over("models", seen, stats.Rate), stats.Over("models", heldOut, stats.Rate), stats.Over("models", differences, signedRate)
	r.Test = *s.models.performance(func(model *train.Record) *train.Metrics { return &model.Test })

	r.Examples = s.examples()
	r.MostMemorized = highest(r.Examples, func(e Example) *Estimate { return e.Memorization })
	r.LikelyLabelErrors = highest(slices.DeleteFunc(slices.Clone(r.Examples), func(e Example) bool { return e.Predicted == e.Label }),
		func(e Example) *Estimate { return e.HeldOutLoss })
	r.Influences, r.PairsSearched, err = s.influences(ctx)

	unscored := len(slices.DeleteFunc(slices.Clone(r.Examples), func(e Example) bool { return e.Memorization != nil }))
	warnings.addIf(unscored > 0, "%d rows were seen by every model or by none, and have no score: use more --models", unscored)
	if len(r.Diverged) > 0 {
		warnings.addIf(true, "%d of %d runs diverged and are in no figure; in run %s, %v", len(r.Diverged), r.Plan.Models, r.Diverged[0].Run, &r.Diverged[0].Divergence)
	}
	r.Warnings = warnings
	return err
}

func (s *subsetRuns) examples() []Example {
	examples, effects := make([]Example, len(s.saw)), map[counts]*Estimate{}
	votes := make([]int, len(s.classes))
	for i, row := range s.split.Train {
		c := countsOf(s.saw[i], s.right[i])
		if effects[c] == nil {
			effects[c] = c.effect(stats.Usual, len(s.models))
		}
		var losses []float64
		clear(votes)
		for m, model := range s.models {
			if !s.saw[i].has(m) {
				losses = append(losses, model.TrainScores.Losses[i])
				votes[model.TrainScores.Predicted[i]]++
			}
		}
		examples[i] = Example{Row: row, Label: s.classes[s.labels[row]], Memorization: effects[c], HeldOutLoss: stats.Skewed("models", losses, stats.NonNegative)}
		if most := slices.Max(votes); most > 0 {
			examples[i].Predicted, examples[i].PredictedShare = s.classes[slices.Index(votes, most)], float64(most)/float64(len(losses))
		}
	}
	slices.SortFunc(examples, func(a, b Example) int { return cmp.Compare(a.Row, b.Row) })
	return examples
}

// highest lists the examples by a figure that is above 0, and on a tie by its lower limit.
func highest(examples []Example, of func(Example) *Estimate) []Example {
	kept := slices.DeleteFunc(append([]Example{}, examples...), func(e Example) bool { return of(e) == nil || of(e).Mean <= 0 })
	slices.SortStableFunc(kept, func(a, b Example) int {
		x, y := of(a), of(b)
		return cmp.Or(cmp.Compare(y.Mean, x.Mean), cmp.Compare(*cmp.Or(y.Low, &y.Mean), *cmp.Or(x.Low, &x.Mean)))
	})
	return slices.Clone(kept[:min(len(kept), listed)])
}
