package train

import (
	"slices"
	"sync"

	"github.com/ballast/ballast/internal/backend"
	"github.com/ballast/ballast/internal/tensor"
)

// company stacks a small model's runs on the Go backend, where most of a short step is the fixed cost of each operation.
// More runs are under way than there are cores, and a call that gets a core takes along others that are waiting for one.
// Nobody waits for a stack to fill, and stacks are used only once they have been shown to change no bit.
type company struct {
	size      int
	program   *backend.Program
	examples  backend.Resident
	keepsBits func() bool

	lock    sync.Mutex
	waiting []*stackedCall
}

// companySize returns how many runs to stack on the Go backend. A line search is left out, as no trial could
// show that all its decisions keep their bits; and so is Adam, whose passes over the weights outweigh the fixed costs.
func (t *trainer) companySize() int {
	const most, cacheBytes, productsAtOnce, worthTheTrial = 8, 840e3, 4 << 20, 100
	r, products := t.recipe, t.network.parameterCount()*t.recipe.BatchSize
	if !r.canStack() || r.Steps < worthTheTrial ||
		!slices.Contains([]Optimizer{SGD, Momentum, Nesterov}, r.Optimizer) || r.Loss.IsCustom() {
		return 1
	}
	return max(1, min(most, int(cacheBytes/t.weightBytes()), productsAtOnce/products))
}

func (t *trainer) newCompany(size int) *company {
	c := &company{size: size, program: t.stepProgram(stepGraph{stack: size, lockstep: true}), examples: t.train.buffers}
	c.keepsBits = sync.OnceValue(func() bool { return t.stackKeepsBits(c) })
	return c
}

// run is the stepper's, for a call that must wait for one of the cores.
func (c *company) run(cores turns, inputs []tensor.Tensor, alone func() ([]tensor.Tensor, error)) ([]tensor.Tensor, error) {
	call := &stackedCall{inputs: inputs, outputs: newPromise[[]tensor.Tensor]()}
	c.lock.Lock()
	c.waiting = append(c.waiting, call)
	c.lock.Unlock()

	select {
	case cores <- struct{}{}:
		calls := c.takeWith(call)
		if len(calls) == 1 {
			defer cores.end()
			return alone()
		} else if calls != nil {
			runStacked(c.program, c.examples, c.size, calls)
		}
		cores.end()
	case <-call.outputs.ready:
	}
	return call.wait()
}

// takeWith returns a full stack of calls that ask for as many steps, or else the call alone; or nil if another has taken it along.
func (c *company) takeWith(call *stackedCall) []*stackedCall {
	c.lock.Lock()
	defer c.lock.Unlock()
	if !slices.Contains(c.waiting, call) {
		return nil
	}
	calls := []*stackedCall{call}
	for _, other := range c.waiting {
		if other != call && other.steps() == call.steps() && len(calls) < c.size {
			calls = append(calls, other)
		}
	}
	if len(calls) < c.size || !c.keepsBits() {
		calls = calls[:1]
	}
	c.waiting = slices.DeleteFunc(c.waiting, func(other *stackedCall) bool { return slices.Contains(calls, other) })
	return calls
}

// stackKeepsBits takes trial steps both ways: so many that a sum in another order cannot give the same loss in all by chance.
func (t *trainer) stackKeepsBits(c *company) bool {
	const trials = 32
	for first := 0; first < trials; first += c.size {
		calls := make([]*stackedCall, c.size)
		for i := range calls {
			calls[i] = &stackedCall{inputs: t.trialStep(first + i), outputs: newPromise[[]tensor.Tensor]()}
		}
		runStacked(c.program, c.examples, c.size, calls)
		for _, call := range calls {
			if !sameStep(call.wait, func() ([]tensor.Tensor, error) { return t.stepper.run(call.inputs) }) {
				return false
			}
		}
	}
	return true
}
