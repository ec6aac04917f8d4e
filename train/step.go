package train

import (
	"context"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/internal/backend"
	"github.com/ballast/ballast/internal/factored"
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
	company  *company // Nil unless runs may share calls on the Go backend.
	layout   state    // A state's shapes, without its values.
}

// addStepper takes the size of every call's stack, and that of an occasional one.
func (t *trainer) addStepper(stack, company int) {
	unfilled := make([]tensor.Tensor, len(t.network.variables))
	for i, v := range t.network.variables {
		unfilled[i].Shape = v.shape
	}
	t.stepper = &stepper{
		stacker:  &stacker{size: stack, examples: t.train.buffers, program: t.stepProgram(stack, eachAtItsPace)},
		capacity: t.stepsPerCall(stack), layout: t.startAt(unfilled),
	}
	if company > 1 {
		t.stepper.company = t.newCompany(company)
	}
}

// A stack in lockstep stops as soon as any of its runs does, which saves a pass over their states in each step.
const inLockstep, eachAtItsPace = true, false

func (t *trainer) stepProgram(stack int, lockstep bool) *backend.Program {
	return t.backend.NewProgram("steps", func(g *graph.Graph) []*graph.Node {
		s := t.stepper
		defer factored.Track(g, t.recipe.gradientUse())()
		examples := parameters(g, 1, t.train.tensors...)
		count := parameters(g, stack, tensor.Scalar[int32](0))[0]
		lists := parameters(g, stack, t.draw(chance{order: t.order(0)}, 0, 0, s.capacity)...)
		model := t.network.bind(g, true, stack)
		others := parameters(g, stack, s.layout.carried()...)
		for i := 0; stack > 1 && i < len(lists); i++ {
			lists[i] = graph.Transpose(lists[i], 0, 1)
		}

		going := func(at nodes) *graph.Node {
			return graph.LogicalAnd(graph.LessThan(at[0], count), watchIsCalm(at[len(at)-watchSize:]))
		}
		step := func(at nodes) nodes {
			taken := at[0]
			u := &update{draws: stepDraws{lists, taken}, idle: graph.LogicalNot(going(at))}
			if stack > 1 { // The runs that are still going have all taken the most.
				u.draws.index = graph.ReduceAllMax(taken)
			}
			return append(nodes{graph.OnePlus(taken)}, t.oneStep(u, model, examples, cut(at[1:], s.layout.lengths()...))...)
		}
		start := slices.Concat(nodes{filled(count, 0)}, model.inputs, others)
		if s.capacity == 1 && stack == 1 {
			return step(start)
		}
		if lockstep {
			return loop(start, func(at nodes) *graph.Node { return graph.ReduceLogicalAnd(going(at)) }, step)
		}
		return loop(start, going, step)
	})
}

// stepsPerCall keeps a call to a fraction of a second on a CPU, so that progress is shown and
// cancelling is prompt. A GPU gets a whole epoch or more.
func (t *trainer) stepsPerCall(stack int) int {
	const workPerCall, maxRows, maxRowsOnGPU, workPerActivationByte, maxStepsOfObjective = 4e9, 1 << 14, 1 << 18, 10, 256
	const enoughToAmortize = 64
	work := float64(t.network.parameterCount())*float64(t.recipe.BatchSize) + workPerActivationByte*t.network.activationBytes
	if t.backend.IsGPU {
		return max(1, min(max(t.recipe.TrainSize+t.recipe.BatchSize, maxRows), maxRowsOnGPU)/t.recipe.BatchSize)
	}
	if t.backend.Label != backend.Go && t.recipe.convolves() {
		return 1 // XLA:CPU's convolutions crawl inside a loop.
	}
	steps := max(1, min(int(workPerCall/work)/stack, maxRows/t.recipe.BatchSize))
	if t.recipe.objective != nil { // Its steps are so cheap that unused draws would be most of a call.
		return min(steps, t.recipe.Steps, maxStepsOfObjective)
	}
	return min(steps, max(enoughToAmortize, t.recipe.Steps/snapshotsAlongTheWay+1))
}

// oneStep builds a step, from a state cut into its parts to the next state's tensors.
func (t *trainer) oneStep(u *update, model boundNetwork, examples nodes, parts []nodes) nodes {
	t.begin(u, model, examples, parts[0])
	var memory nodes
	for i, stage := range t.stages {
		memory = append(memory, stage.apply(u, parts[1+i])...)
	}
	return slices.Concat(u.next, u.here.statistics, memory, watchLoss(parts[len(parts)-1], u.here.loss))
}

// call takes as many steps towards the given one as the stepper holds, and stops early if the run diverges.
func (t *trainer) call(s state, c chance, until, threads int) (state, error) {
	if s.chooses() {
		var next int
		s, next = t.keepCandidate(s, c)
		until = min(until, next)
	}
	if s.step == 0 {
		until = 1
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
	alone := func() ([]tensor.Tensor, error) { return t.stepper.run(threads, inputs) }
	if t.stepper.company == nil {
		t.turns.take()
		defer t.turns.end()
		return alone()
	}
	return t.stepper.company.run(t.turns, inputs, alone)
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
