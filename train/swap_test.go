package train

import (
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/random"
	"github.com/ballast/ballast/internal/testkit"
)

func TestARelabelledNeighborIsTrainingOnTheRelabelledFile(t *testing.T) {
	set, recipe := smallMNIST(t), quickRecipe()
	recipe.Normalize = NormalizeNone
	testkit.OnEachBackend(t, func(t *testing.T, backend string) {
		for _, kind := range []SwapKind{WrongLabel, Worst} {
			e := newTestExecutor(t, set, recipe, Job{Coupled: true, Neighbors: 3, Swapping: Swapping{Kind: kind}}, Options{Backend: backend})
			records, err := e.Execute(t.Context(), []Run{{Change: Base}, {Change: Neighbor, Draw: 2}})
			testkit.Check(t, err)
			swap, edited := e.Swaps()[2], *set.Train
			edited.Pixels, edited.Labels = slices.Clone(edited.Pixels), slices.Clone(edited.Labels)
			copy(edited.Pixels[swap.Removed*784:][:784], set.Train.Pixels[swap.Added*784:])
			edited.Labels[swap.Removed] = int32(slices.Index(set.Classes, swap.AddedLabel))
			file, err := data.FromExamples("edited", set.Schema, &edited, set.Test)
			testkit.Check(t, err)
			want, err := Train(t.Context(), file, recipe, Options{Backend: backend})
			testkit.Check(t, err)
			if records[1].WeightsSHA256 != want.WeightsSHA256 || swap.AddedLabel == set.Classes[set.Train.Labels[swap.Added]] {
				t.Errorf("%s: swap %+v is not the edited file's run", kind, swap)
			}
		}
	})
}

func TestANeighborEqualsItsBaseUntilItsRowIsFirstDrawn(t *testing.T) {
	// An epoch of 300 rows in batches of 32 starts in step 0, and its last four rows fall in step 9.
	for at, firstStep := range map[SwapTime]int{"": -1, Early: 0, Late: 9} {
		e := newTestExecutor(t, smallMNIST(t), quickRecipe(), Job{Coupled: true, Neighbors: 4, Swapping: Swapping{Kind: Remove, At: at}}, Options{})
		batches := make([]int32, 19*32)
		e.trainer.order(0).fill(batches, 0, 19)
		if epoch := slices.Sorted(slices.Values(batches[:300])); !slices.Equal(epoch, slices.Sorted(slices.Values(e.Split().Train))) {
			t.Errorf("%q: the first epoch is no permutation", at)
		}
		for k, swap := range e.Swaps() {
			step := slices.Index(batches, swap.Removed) / 32
			base, removed := newStepwise(t, e, Run{Change: Base}), newStepwise(t, e, Run{Change: Neighbor, Draw: k})
			before := slices.Equal(base.to(step).weights(), removed.to(step).weights())
			if after := slices.Equal(base.to(step+1).weights(), removed.to(step+1).weights()); !before || after || at != "" && step != firstStep {
				t.Errorf("%q: row %d is first drawn after %d steps; equal before %t, and after %t", at, swap.Removed, step, before, after)
			}
		}
	}
}

func TestGivenRowsGetTheirRoles(t *testing.T) {
	set := testkit.Regression(t, 50)
	rapid.Check(t, func(t *rapid.T) {
		rows := rapid.SliceOfNDistinct(rapid.Int32Range(0, 49), 4, 4, rapid.ID).Draw(t, "rows")
		swaps := []data.Swap{{Removed: rows[0], Added: rows[1]}, {Removed: rows[2], Added: -1}, {Removed: rows[0], Added: rows[3]}}
		split, err := set.Split(data.Sizes{Train: 20, Validation: 5, Spare: true, Seed: rapid.Uint64().Draw(t, "seed")})
		if err = errors.Join(err, set.MakeRoomFor(split, swaps)); err != nil {
			t.Fatal(err)
		}
		all := slices.Sorted(slices.Values(slices.Concat(split.Train, split.Spare, split.Validation, split.Test)))
		if !slices.Equal(all, random.Sequence(50)) || !slices.Equal(split.Train[:2], []int32{rows[0], rows[2]}) || !slices.Equal(split.Spare[:2], []int32{rows[1], rows[3]}) {
			t.Fatalf("%+v", split)
		}
	})
}

func TestASubsetsRunIsTrainingOnThoseRowsAlone(t *testing.T) {
	set, recipe := testkit.Regression(t, 60), exactRecipe(SGD)
	recipe.Loss, recipe.WeightDecay, recipe.Steps = MSE, 0.3, 500
	e := newTestExecutor(t, set, recipe, Job{Subset: 0.5}, Options{})
	records, err := e.Execute(t.Context(), []Run{{Seed: 1, Change: Base}, {Seed: 2, Change: Base}})
	testkit.Check(t, err)
	for _, record := range records {
		var seen []int32
		for _, position := range e.Seen(record.Run.Seed) {
			seen = append(seen, e.Split().Train[position])
		}
		ridge := testkit.SolveRidge(t, set.Train, seen, 0.3)
		for i, row := range e.Split().Train {
			testkit.Near(t, "loss", record.TrainScores.Losses[i], ridge.Loss(set.Train, row), 1e-9)
		}
	}
	if len(e.Seen(1)) != 24 || slices.Equal(e.Seen(1), e.Seen(2)) {
		t.Errorf("the subsets are %v and %v", e.Seen(1), e.Seen(2))
	}
}
