package audit

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/random"
	"github.com/ballast/ballast/internal/testkit"
	"github.com/ballast/ballast/train"
)

func TestFlippedLabelsHaveTheHighestHeldOutLoss(t *testing.T) {
	set, recipe := smallMNIST(t), memorizingRecipe()
	recipe.TrainSize, recipe.TestSize, recipe.Epochs, recipe.LabelNoise = 600, 100, 8, 0.1
	result, err := Memorization(t.Context(), set, recipe, MemorizationPlan{Models: 24, Subset: 0.7}, train.Options{})
	testkit.Check(t, err)
	var flipped, corrected int
	for _, e := range result.LikelyLabelErrors {
		if truth := set.Classes[set.Train.Labels[e.Row]]; e.Label != truth {
			if flipped++; e.Predicted == truth {
				corrected++
			}
		}
	}
	if flipped < 16 || corrected < 13 || len(result.Examples) != 600 {
		t.Errorf("of 20 likely errors, %d are flipped and %d get their true label", flipped, corrected)
	}
}

// simulateSubsets makes models that are right at random, but on the first training row only if they saw
// it and, if planted, on the second test row only if they saw the third training row.
func simulateSubsets(t *testing.T, stream *rand.Rand, planted bool) *MemorizationResult {
	const rows, count = 30, 60
	var models baseRuns
	seen := make([][]int32, count)
	coins := func() train.Scores {
		scores := train.Scores{Losses: make([]float64, rows), Predicted: make([]int32, rows)}
		for range rows {
			scores.Wrong = append(scores.Wrong, stream.Int32N(2))
		}
		return scores
	}
	for m := range count {
		seen[m] = random.Permutation(stream, rows)[:20]
		unseen := func(row int32) int32 { return map[bool]int32{false: 1}[slices.Contains(seen[m], row)] }
		model := &train.Record{Run: train.Run{Seed: uint64(m)}, TrainScores: coins(), TestScores: coins()}
		if model.TrainScores.Wrong[0] = unseen(0); planted {
			model.TestScores.Wrong[1] = unseen(2)
		}
		models = append(models, model)
	}
	s := newSubsetRuns(models, &data.Split{Train: random.Sequence(rows), Test: random.Sequence(rows)}, func(seed uint64) []int32 { return seen[seed] })
	s.classes, s.labels, s.testLabels = []string{"a", "b"}, make([]int32, rows), make([]int32, rows)
	result := &MemorizationResult{}
	testkit.Check(t, s.summarize(t.Context(), result, nil))
	return result
}

func TestTheSearchForInfluenceAllowsForItsSize(t *testing.T) {
	const trials = 200
	stream := rand.New(rand.NewPCG(9, 10))
	var falseAlarms, missed int
	for range trials {
		result := simulateSubsets(t, stream, false)
		if top := result.Influences[0]; top.Detected || top.Influence.Sign() != 0 {
			falseAlarms++
		}
		for _, e := range result.Examples[1:] {
			missed += e.Memorization.Sign() * e.Memorization.Sign()
		}
	}
	if falseAlarms > trials/20 || missed > trials*29/20 {
		t.Errorf("%d of %d searches found an influence in noise, and %d scores' intervals miss 0", falseAlarms, trials, missed)
	}
	result := simulateSubsets(t, stream, true)
	if top := result.Influences[0]; !top.Detected || top.Row != 2 || top.TestRow != 1 || top.Influence.Mean != 1 || result.PairsSearched != 900 {
		t.Errorf("found %+v among %d", top, result.PairsSearched)
	}
	if top := result.MostMemorized[0]; top.Row != 0 || top.Memorization.Mean != 1 {
		t.Errorf("the most memorized is %+v", top)
	}
}
