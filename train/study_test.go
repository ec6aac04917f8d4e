package train

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ballast/ballast/internal/testkit"
)

func studyOfRates(t *testing.T, options Options, rates ...float64) (hashes []string, err error) {
	set := smallMNIST(t)
	study, err := NewStudy(Subject{Kind: "test", Set: set}, options)
	testkit.Check(t, err)
	defer func() { testkit.Check(t, study.Close()) }()
	var parts []Part
	hashes = make([]string, len(rates))
	for i, rate := range rates {
		parts = append(parts, Part{Name: fmt.Sprint("lr=", rate), Runs: 1, Do: func(ctx context.Context, options Options) error {
			recipe := quickRecipe()
			recipe.LearningRate = rate
			result, err := Train(ctx, set, recipe, options)
			if err == nil {
				hashes[i] = result.WeightsSHA256
			}
			return err
		}})
	}
	return hashes, study.Do(t.Context(), parts)
}

func TestAStudysPartsHaveTheBitsOfSingleRuns(t *testing.T) {
	rates, want := []float64{0.01, 0.02, 0.03, 0.04, 0.05}, []string{}
	for _, rate := range rates {
		recipe := quickRecipe()
		recipe.LearningRate = rate
		result, err := Train(t.Context(), smallMNIST(t), recipe, Options{})
		testkit.Check(t, err)
		want = append(want, result.WeightsSHA256)
	}
	folder := t.TempDir()
	for index, share := range []int{3, 2} {
		_, err := studyOfRates(t, Options{Folder: folder, Shard: Shard{index, 2}}, rates...)
		if done, ok := errors.AsType[*ShardDone](err); !ok || done.Trained != share {
			t.Fatalf("shard %d: %v, want %d runs", index, err, share)
		}
	}
	for _, options := range []Options{{Workers: 1}, {Workers: 3}, {Folder: folder}} {
		var last Progress
		options.Progress = func(p Progress) { last = p }
		got, err := studyOfRates(t, options, rates...)
		if err != nil || !slices.Equal(got, want) || last.RunsDone != 5 || last.Runs != 5 || last.StepsDone != last.Steps {
			t.Errorf("%+v: error %v, same bits %t, progress %+v", options, err, slices.Equal(got, want), last)
		}
	}
}

func TestAStudyKeepsToItsWorkers(t *testing.T) {
	set := smallMNIST(t)
	study, err := NewStudy(Subject{}, Options{Workers: 2})
	testkit.Check(t, err)
	var busy, most atomic.Int64
	observer := &Observer{At: func(Recipe) ([]int, error) { return []int{0}, nil }, Measure: func(context.Context, *Lens) ([]float64, error) {
		defer busy.Add(-1)
		most.Store(max(busy.Add(1), most.Load()))
		time.Sleep(20 * time.Millisecond)
		return nil, nil
	}}
	part := Part{Do: func(ctx context.Context, options Options) error {
		e, err := NewExecutor(ctx, set, quickRecipe(), Job{Observer: observer}, options)
		if err == nil {
			_, err = e.Execute(ctx, []Run{{Seed: 0, Change: Base}, {Seed: 1, Change: Base}, {Seed: 2, Change: Base}})
			err = errors.Join(err, e.Close())
		}
		return err
	}}
	testkit.Check(t, study.Do(t.Context(), slices.Repeat([]Part{part}, 5)))
	if most.Load() > 2 {
		t.Errorf("%d runs were under way at once", most.Load())
	}
}

func TestObservationsSurviveAnInterruptionAndChangeNoBit(t *testing.T) {
	set, base, folder := smallMNIST(t), []Run{{Change: Base}}, t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	var measured []int
	job := Job{Observer: &Observer{At: func(r Recipe) ([]int, error) { return []int{r.Steps, 0, 7, 3}, nil }, Measure: func(_ context.Context, l *Lens) ([]float64, error) {
		if measured = append(measured, l.Step); l.Step == 3 {
			cancel()
		}
		return []float64{l.variables[0].SquaredNorm(), math.Inf(1)}, nil
	}}}
	first := newTestExecutor(t, set, quickRecipe(), job, Options{Folder: folder})
	if _, err := first.Execute(ctx, base); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	testkit.Check(t, first.Close())
	for range 2 { // Resumed, and then read back.
		e := newTestExecutor(t, set, quickRecipe(), job, Options{Folder: folder})
		records, err := e.Execute(t.Context(), base)
		testkit.Check(t, errors.Join(err, e.Close()))
		plain := baseStepwise(t, set, quickRecipe(), "")
		for i, step := range []int{0, 3, 7, 19} {
			if want := []float64{plain.to(step).variables[0].SquaredNorm(), math.Inf(1)}; !slices.Equal(records[0].Observed[i], want) {
				t.Errorf("step %d: %v, want %v", step, records[0].Observed[i], want)
			}
		}
	}
	if !slices.Equal(measured, []int{0, 3, 7, 19}) {
		t.Errorf("measured at %v", measured)
	}
}
