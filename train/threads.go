package train

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/ballast/ballast/internal/backend"
	"github.com/ballast/ballast/internal/random"
	"github.com/ballast/ballast/internal/tensor"
)

// widths holds, for 2, 4, 8 and 16 threads, whether they give a stepper the bits of one.
type widths [4]struct {
	once   sync.Once
	isSame bool
}

// pace holds a run's latest seconds for a step, on one thread and on more.
type pace struct {
	alone, helped float64
	calls         int
}

// call is trainer.call on the idle cores, for as long as they help: when another program has them, threads only wait for each other.
func (r *running) call(until int) (state, error) {
	if t := r.trainer; r.record.Run == (Run{Seed: t.recipe.Seed, Change: Base}) && r.state.step < t.firstSteps.step && t.firstSteps.step <= until {
		return t.firstSteps, nil
	}
	p, threads := &r.pace, r.threads()
	// Now and then it tries the slower way again: sooner if that is with help, which is seldom slower.
	if p.calls++; p.helped <= p.alone && p.calls%32 == 0 || p.alone > 0 && p.helped > p.alone && p.calls%4 != 0 || p.alone == 0 && p.calls == 4 {
		threads = 1
	}
	started := time.Now()
	next, err := r.trainer.call(r.state, r.chance, until, threads)
	seconds := time.Since(started).Seconds() / float64(max(1, next.step-r.state.step))
	if threads == 1 {
		p.alone = seconds
	} else {
		p.helped = seconds
	}
	return next, err
}

// threads returns how many cores the run's next call may use: its share of those that no other run is using.
//
// The Go backend cuts an operation in the same places each time for one thread count, and a few
// operations then sum in another order. So each count is used only once it has been shown to change no bit.
func (r *running) threads() int {
	const leastSecondsEach = 2e-4 // Of a step. Below that, threads wait for each other more than they work.
	t := r.trainer
	if worthTheTrial := 16; t.backend.Label != backend.Go || t.recipe.Steps <= worthTheTrial {
		return 1
	}
	most := min(r.cores/int(max(1, r.pool.computing.Load())), int((&Lens{trainer: t}).Cost(t.recipe.BatchSize)/leastSecondsEach))
	for i := len(t.stepper.widths) - 1; i >= 0; i-- {
		if threads, w := 2<<i, &t.stepper.widths[i]; threads <= most {
			if w.once.Do(func() { w.isSame = t.keepsBits(r.state, threads) }); w.isSame {
				return threads
			}
		}
	}
	return 1
}

// keepsBits takes one step both ways. The weights are moved off any zeros, and the rate is so large
// that the new weights show the gradient's last bits.
func (t *trainer) keepsBits(s state, threads int) bool {
	stream, variables := random.Stream(0, random.Nudge, 0), slices.Clone(s.variables)
	for i, v := range variables[:t.network.trained] {
		values := v.Floats()
		for j := range values {
			values[j] += (stream.Float64() - 0.5) / 50
		}
		variables[i] = tensor.FromFloats(v.Shape, values...)
	}
	recipe := t.recipe
	recipe.LearningRate, recipe.Schedule, recipe.Warmup, recipe.ChooseIterate = 1<<20, Schedule{Kind: Constant}, 0, 0
	probe := t.withRecipe(recipe)
	after := func(threads int) string {
		next, err := probe.call(probe.startAt(variables), probe.chanceOf(Run{Change: Base}), 1, threads)
		if err != nil || !next.watch.calm() {
			return fmt.Sprint("no result on ", threads)
		}
		return hashWeights(next.tensors())
	}
	return after(1) == after(threads)
}
