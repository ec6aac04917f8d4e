package train

import (
	"cmp"
	"math/bits"
	"sync"
	"time"

	"github.com/ballast/ballast/internal/backend"
	"github.com/ballast/ballast/internal/tensor"
)

// widths holds, for 2, 4, 8 and 16 threads, whether they give a stepper the bits of one, and how.
type widths [4]width

type width struct {
	once    sync.Once
	isSame  bool
	inBands *backend.Program // Nil if the threads take the usual graph.
}

// programFor returns the graph that so many threads take in place of the usual one.
func (w *widths) programFor(threads int, usual *backend.Program) *backend.Program {
	if threads == 1 {
		return usual
	}
	return cmp.Or(w[bits.Len(uint(threads))-2].inBands, usual)
}

func (w *width) dropBands() {
	if w.inBands != nil {
		w.inBands.Free()
	}
	w.inBands = nil
}

// pace holds a run's latest seconds for a step, on one thread and on more.
type pace struct {
	alone, helped    float64
	calls, mostSteps int
}

// call is trainer.call on the idle cores, for as long as they help: when another program has them, threads only wait for each other.
func (r *running) call(until int) (state, error) {
	if t := r.trainer; r.record.Run == (Run{Seed: t.recipe.Seed, Change: Base}) && r.state.step < t.firstSteps.step && t.firstSteps.step <= until {
		return t.firstSteps, nil
	}
	p, threads := &r.pace, r.threads()
	// Now and then it tries the slower way for a few steps: sooner if that is with help, which is seldom slower.
	p.calls++
	helps := p.alone == 0 || p.helped <= p.alone
	tries := threads > 1 && (p.calls%32 == 0 || p.calls%4 == 0 && (!helps || p.alone == 0))
	if tries {
		until = min(until, r.state.step+r.trainer.stepper.capacity/4+1)
	}
	if helps == tries {
		threads = 1
	}
	started := time.Now()
	next, err := r.trainer.call(r.state, r.chance, until, threads)
	p.note(threads, next.step-r.state.step, time.Since(started))
	return next, err
}

// note passes over a call that is much shorter than the others, as its own cost would hide the steps'.
func (p *pace) note(threads, steps int, took time.Duration) {
	switch p.mostSteps = max(p.mostSteps, steps); {
	case steps <= p.mostSteps/4:
	case threads == 1:
		p.alone = took.Seconds() / float64(steps)
	default:
		p.helped = took.Seconds() / float64(steps)
	}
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
			if w.once.Do(func() { t.try(w, threads) }); w.isSame {
				return threads
			}
		}
	}
	return 1
}

// try prefers bands. For a band of some sizes the backend takes another kernel than for the whole layer.
func (t *trainer) try(w *width, threads int) {
	if t.suitsBands(threads) {
		w.inBands = t.stepProgram(stepGraph{stack: 1, margin: t.stepper.margin, bands: threads})
		if w.isSame = t.threadsKeepBits(threads); w.isSame {
			return
		}
		w.dropBands()
	}
	w.isSame = t.threadsKeepBits(threads)
}

func (t *trainer) threadsKeepBits(threads int) bool {
	const mostBatches = 8
	for number := range mostBatches {
		inputs := t.trialStep(number)
		if margin := t.stepper.margin; margin != nil {
			if _, fitting := margin.inputsFor(inputs[1+drawnRows], 1); fitting == 0 {
				continue // That step would get no threads.
			}
		}
		on := func(threads int) func() ([]tensor.Tensor, error) {
			return func() ([]tensor.Tensor, error) { return t.stepper.runAlone(threads, inputs) }
		}
		return sameStep(on(1), on(threads))
	}
	return false
}
