package train

import (
	"context"
	"slices"

	"github.com/ballast/ballast/internal/backend"
	"github.com/ballast/ballast/internal/tensor"
)

// state is a run between two steps. Its tensors never change, so a copy is a fork.
type state struct {
	step      int
	variables []tensor.Tensor
	memory    [][]tensor.Tensor // Each stage's.
	watch     lossWatch
	// candidates are the iterates that the run may end on. They never enter the graph.
	candidates []tensor.Tensor
}

// startAt returns the state before the first step.
func (t *trainer) startAt(variables []tensor.Tensor) state {
	s := state{variables: variables, watch: newLossWatch(), candidates: t.recipe.noCandidates(variables)}
	parts := cut(variables, t.network.trained)
	for _, stage := range t.stages {
		s.memory = append(s.memory, stage.start(parts[0], parts[1]))
	}
	return s
}

func (s state) tensors() []tensor.Tensor {
	return slices.Concat(s.variables, s.carried(), s.candidates)
}

// carried is what a step takes and gives beside the variables.
func (s state) carried() []tensor.Tensor { return append(slices.Concat(s.memory...), s.watch...) }

// lengths says how to cut a step's tensors into the variables, each stage's memory and the watch.
func (s state) lengths() []int {
	lengths := []int{len(s.variables)}
	for _, memory := range s.memory {
		lengths = append(lengths, len(memory))
	}
	return lengths
}

// like returns a state of the same layout.
func (s state) like(step int, tensors []tensor.Tensor) state {
	parts := cut(tensors, append(s.lengths(), watchSize)...)
	last := len(parts) - 1
	return state{step, parts[0], parts[1 : last-1], parts[last-1], parts[last]}
}

func (t *trainer) report(s state) (report OptimizerReport) {
	for i, stage := range t.stages {
		if r, ok := stage.(reporter); ok {
			r.report(s.memory[i], &report)
		}
	}
	report.Choice = s.choice()
	return report
}

// stepper is the compiled graph that takes any number of steps up to its capacity.
// Every step of every run goes through it, so where a run is cut cannot change its bits.
type stepper struct {
	*stacker
	capacity int
	widths   widths
	company  *company       // Nil unless runs may share calls on the Go backend.
	margin   *marginStepper // Nil unless the images have a margin, on the Go backend.
	layout   state          // A state's shapes, without its values.
}

// addStepper takes the size of every call's stack, and that of an occasional one.
func (t *trainer) addStepper(stack, company int) {
	unfilled := make([]tensor.Tensor, len(t.network.variables))
	for i, v := range t.network.variables {
		unfilled[i].Shape = v.shape
	}
	t.stepper = &stepper{
		stacker:  &stacker{size: stack, examples: t.train.buffers, program: t.stepProgram(stepGraph{stack: stack})},
		capacity: t.stepsPerCall(stack), layout: t.startAt(unfilled),
	}
	if company > 1 {
		t.stepper.company = t.newCompany(company)
	}
}

// stepsPerCall keeps a call to a fraction of a second on a CPU, so that progress is shown and
// cancelling is prompt. A GPU gets a whole epoch or more.
func (t *trainer) stepsPerCall(stack int) int {
	const workPerCall, maxRows, maxRowsOnGPU, workPerActivationByte, maxStepsOfObjective = 8e9, 1 << 14, 1 << 18, 10, 256
	const enoughToAmortize, mostBytesInALoop = 64, 32 << 20
	work := float64(t.network.parameterCount())*float64(t.recipe.BatchSize) + workPerActivationByte*t.network.activationBytes
	if t.backend.IsGPU {
		return max(1, min(max(t.recipe.TrainSize+t.recipe.BatchSize, maxRows), maxRowsOnGPU)/t.recipe.BatchSize)
	}
	if t.backend.Label != backend.Go && t.recipe.convolves() {
		return 1 // XLA:CPU's convolutions crawl inside a loop.
	}
	if t.recipe.convolves() && t.network.activationBytes > mostBytesInALoop {
		return 1 // Inside a loop the Go backend reorders the backward pass, which takes a third more memory.
	}
	steps := max(1, min(int(workPerCall/work)/stack, maxRows/t.recipe.BatchSize))
	if t.recipe.objective != nil { // Its steps are so cheap that unused draws would be most of a call.
		return min(steps, t.recipe.Steps, maxStepsOfObjective)
	}
	return min(steps, max(enoughToAmortize, t.recipe.Steps/snapshotsAlongTheWay+1))
}

// call takes as many steps towards the given one as the stepper holds, and stops early if the run diverges.
func (t *trainer) call(s state, c chance, until, threads int) (state, error) {
	if s.chooses() {
		var next int
		s, next = t.keepCandidate(s, c)
		until = min(until, next)
	}
	if !s.watch.hasCeiling() {
		until = s.step + 1
	}
	outputs, err := t.takeSteps(threads, t.stepInputs(s, c, min(until-s.step, t.stepper.capacity)))
	if err != nil {
		return s, err
	}
	s = s.like(s.step+int(tensor.View[int32](outputs[0])[0]), append(outputs[1:], s.candidates...))
	s.watch = s.watch.judged(t.lossScale)
	if s.chooses() && s.step == t.recipe.Steps && s.watch.calm() {
		return t.chooseCandidate(s, c)
	}
	return s, nil
}

func (t *trainer) stepInputs(s state, c chance, count int) []tensor.Tensor {
	return slices.Concat(
		[]tensor.Tensor{tensor.Scalar(int32(count))}, t.draw(c, s.step, count, t.stepper.capacity),
		s.variables, []tensor.Tensor{tensor.Zeros(keyShape)}, s.carried())
}

func (t *trainer) takeSteps(threads int, inputs []tensor.Tensor) ([]tensor.Tensor, error) {
	alone := func() ([]tensor.Tensor, error) { return t.stepper.runAlone(threads, inputs) }
	if t.stepper.company == nil {
		t.turns.take()
		defer t.turns.end()
		return alone()
	}
	return t.stepper.company.run(t.turns, inputs, alone)
}

// runAlone may take fewer steps than it is asked for.
func (s *stepper) runAlone(threads int, inputs []tensor.Tensor) ([]tensor.Tensor, error) {
	if s.margin == nil && threads == 1 {
		return s.run(inputs)
	} else if s.margin == nil {
		return s.widths.programFor(threads, s.program).RunOn(threads, s.examples, inputs...)
	}
	more, fitting := s.margin.inputsFor(inputs[1+drawnRows], int(tensor.View[int32](inputs[0])[0]))
	counted := slices.Concat([]tensor.Tensor{tensor.Scalar(int32(max(fitting, 1)))}, inputs[1:])
	if fitting == 0 { // Threads are tried on the other graph only.
		return s.run(counted)
	}
	return s.widths.programFor(threads, s.margin.program).RunOn(threads, s.examples, append(counted, more...)...)
}

// advance trains until the given step, or until the run diverges.
func (t *trainer) advance(ctx context.Context, s state, c chance, until int) (_ state, err error) {
	for err == nil && s.step < until && s.watch.calm() {
		if err = ctx.Err(); err == nil {
			s, err = t.call(s, c, until, 1)
		}
	}
	return s, err
}
