package train

import (
	"context"
	"errors"
	"reflect"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/ballast/ballast/internal/testkit"
	"github.com/ballast/ballast/models"
)

// inCompanyAndAlone also counts the stacks that were taken.
func inCompanyAndAlone(t *testing.T, start func() *Executor, runs []Run) (company, alone []Record, stacks int) {
	t.Helper()
	e := start()
	c := e.trainer.stepper.company
	if c == nil {
		t.Fatal("the runs have no company")
	}
	keepsBits := c.keepsBits
	c.keepsBits = func() bool {
		if keepsBits() {
			stacks++
		}
		return keepsBits()
	}
	company, err := e.Execute(t.Context(), runs)
	testkit.Check(t, err)
	e = start()
	e.trainer.stepper.company = nil
	alone, err = e.Execute(t.Context(), runs)
	testkit.Check(t, err)
	return company, alone, stacks
}

func TestRunsInCompanyHaveTheBitsOfRunsAlone(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4)) // So that runs reach the queue while two others compute.
	set, runs := smallMNIST(t), append(withNeighbors(0, 20), Run{Change: Reseed}, Run{Change: Nudge})
	all := 0
	for name, optimizer := range map[string]Optimizer{"mlp:32": SGD, "mlp:19,11": Nesterov, "linear": Momentum} {
		recipe := quickRecipe()
		recipe.Model, recipe.Optimizer, recipe.BatchSize, recipe.TrainSize, recipe.Steps = parseModel(t, name), optimizer, 16, 64, 200
		if optimizer == SGD { // Its hidden layer is then in columns.
			recipe.BatchSize = 32
		}
		company, alone, stacks := inCompanyAndAlone(t, func() *Executor {
			return newTestExecutor(t, set, recipe, Job{Coupled: true, Neighbors: 20}, Options{Backend: "go", Workers: 2})
		}, runs)
		if all += stacks; !reflect.DeepEqual(company, alone) {
			t.Errorf("%s has other records after %d stacks", name, stacks)
		}
	}
	if all == 0 {
		t.Error("no runs were stacked")
	}
}

func TestARunThatDivergesInCompanyStopsAtItsOwnStep(t *testing.T) {
	set, recipe := testkit.Regression(t, 60), exactRecipe(SGD)
	recipe.Model, recipe.Loss, recipe.TrainSize, recipe.Steps = models.Linear(), MSE, 30, 3000
	split, err := set.Split(recipe.sizes(true))
	testkit.Check(t, err)
	set.Train.Values[3*split.Swap(1).Added] = 18
	company, alone, _ := inCompanyAndAlone(t, func() *Executor {
		return newTestExecutor(t, set, recipe, Job{Coupled: true, Neighbors: 16}, Options{Backend: "go", Workers: 1})
	}, withNeighbors(0, 16))
	if !reflect.DeepEqual(company, alone) || company[2].Diverged == nil || company[3].Diverged != nil {
		t.Errorf("in company %v, and alone %v", company[2].Diverged, alone[2].Diverged)
	}
}

func TestSharedWorkIsDoneOnceEachAndStopsAtAnError(t *testing.T) {
	var s scorer
	s.freeCores.Store(3)
	var done [100]atomic.Int32
	testkit.Check(t, s.shareOut(t.Context(), len(done), func(_ context.Context, number int) error {
		done[number].Add(1)
		return nil
	}))
	for number := range done {
		if done[number].Load() != 1 {
			t.Errorf("number %d was done %d times", number, done[number].Load())
		}
	}
	failure := errors.New("the second fails")
	err := s.shareOut(t.Context(), len(done), func(ctx context.Context, number int) error {
		if number == 1 {
			return failure
		}
		<-ctx.Done()
		return ctx.Err()
	})
	if !errors.Is(err, failure) || s.freeCores.Load() != 3 {
		t.Errorf("got %v, with %d cores free", err, s.freeCores.Load())
	}
}
