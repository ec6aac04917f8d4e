package train

import (
	"slices"
	"sync"

	"github.com/ballast/ballast/internal/backend"
	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/internal/tensor"
)

const maxStack = 1024

// canStack is false where a run draws random numbers inside the graph, or has its images cut there.
func (r Recipe) canStack() bool {
	return r.Model.CanStack() && !r.Optimizer.IsCustom() && r.Dropout == 0 && r.Noise == (Noise{}) && r.Perturb == 0 && r.Augment == (Augment{})
}

// stackSize returns how many runs share a graph. Left to itself, it stacks small models on a GPU.
// It never depends on how many runs there are, because a run's last bits may depend on it.
func (t *trainer) stackSize(job Job, asked int, device *backend.Backend) (int, error) {
	switch {
	case asked < 0 || asked > maxStack:
		return 0, fault.Input("--stack is %d, and must be from 1 to %d", asked, maxStack)
	case asked > 1 && device.Label == backend.Go:
		return 0, fault.Input("--stack needs an XLA backend")
	case asked > 1 && !t.recipe.canStack():
		return 0, fault.Input("--stack is for linear, mlp and deep-linear, without --dropout, --augment, --noise or --perturb")
	case asked > 0:
		return asked, nil
	case !device.IsGPU || !job.Coupled && job.Subset == 0 || !t.recipe.canStack():
		return 1, nil
	}
	const most, deviceBytes = 256, 1e9 // A gigabyte fits any GPU, and is enough work to fill a large one.
	size := most
	for size > 1 && float64(size)*t.bytesPerRun() > deviceBytes {
		size /= 2
	}
	return size, nil
}

// stacker lets runs that know nothing of each other share calls of a program. Each call has
// the same shape, however many runs are in it, and no value passes between them; so a run's bits
// do not depend on its company.
type stacker struct {
	program  *backend.Program
	examples backend.Resident
	size     int

	lock     sync.Mutex
	expected int // The runs that are training, and so will call again without waiting for another run.
	waiting  []*stackedCall
}

type stackedCall struct {
	inputs  []tensor.Tensor // The first is how many steps to take.
	place   int             // In its stack.
	outputs *promise[[]tensor.Tensor]
}

func (c *stackedCall) steps() int32 { return tensor.View[int32](c.inputs[0])[0] }

// wait returns the call's own part of its stack's outputs.
func (c *stackedCall) wait() ([]tensor.Tensor, error) {
	<-c.outputs.ready
	outputs := slices.Clone(c.outputs.value)
	for i, all := range outputs {
		outputs[i] = all.Item(c.place)
	}
	return outputs, c.outputs.err
}

// expect counts a run in or out.
func (s *stacker) expect(change int) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.expected += change
	s.launchIfReady()
}

// run is the program's Run, for one run.
func (s *stacker) run(inputs []tensor.Tensor) ([]tensor.Tensor, error) {
	if s.size == 1 {
		return s.program.Run(s.examples, inputs...)
	}
	s.lock.Lock()
	call := &stackedCall{inputs: inputs, outputs: newPromise[[]tensor.Tensor]()}
	s.waiting = append(s.waiting, call)
	s.launchIfReady()
	s.lock.Unlock()
	return call.wait()
}

func (s *stacker) launchIfReady() {
	if calls := s.waiting; len(calls) > 0 && len(calls) >= min(s.size, s.expected) {
		s.waiting = nil
		go runStacked(s.program, s.examples, s.size, calls)
	}
}

// runStacked leaves the empty places at zero, which asks for no steps.
func runStacked(program *backend.Program, examples backend.Resident, size int, calls []*stackedCall) {
	inputs := make([]tensor.Tensor, len(calls[0].inputs))
	for i, first := range calls[0].inputs {
		inputs[i] = tensor.Zeros(stackedShape(first.Shape, size))
		for place, call := range calls {
			copy(inputs[i].Bytes[place*len(first.Bytes):], call.inputs[i].Bytes)
		}
	}
	outputs, err := program.Run(examples, inputs...)
	for place, call := range calls {
		call.place = place
		call.outputs.keep(outputs, err)
	}
}
