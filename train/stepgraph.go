package train

import (
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/internal/backend"
	"github.com/ballast/ballast/internal/factored"
	"github.com/ballast/ballast/internal/tensor"
)

// stepGraph is a kind of graph that takes steps.
type stepGraph struct {
	stack int
	// A stack in lockstep stops as soon as any of its runs does, which saves a pass over their states in each step.
	lockstep bool
	margin   *marginStepper
	bands    int // Of the first layer, if it is shared out among threads.
}

func (t *trainer) stepProgram(kind stepGraph) *backend.Program {
	return t.backend.NewProgram("steps", func(g *graph.Graph) []*graph.Node {
		s, stack := t.stepper, kind.stack
		defer factored.Track(g, t.recipe.gradientUse())()
		examples := parameters(g, 1, t.train.tensors...)
		count := parameters(g, stack, tensor.Scalar[int32](0))[0]
		lists := parameters(g, stack, t.draw(chance{order: t.order(0)}, 0, 0, s.capacity)...)
		model := t.network.bind(g, true, stack)
		start := slices.Concat(nodes{filled(count, 0)}, model.inputs, parameters(g, stack, s.layout.carried()...))
		for i := 0; stack > 1 && i < len(lists); i++ {
			lists[i] = graph.Transpose(lists[i], 0, 1)
		}
		first := &firstLayer{whole: model.inputs[0].Shape(), bands: max(1, kind.bands)}
		if kind.margin != nil {
			inputs, _ := kind.margin.inputsFor(tensor.Tensor{Shape: lists[drawnRows].Shape()}, 0)
			first.margin = &boundMargin{margin: kind.margin.margin, inputs: parameters(g, 1, inputs...)}
		}
		if first.margin != nil || first.bands > 1 {
			model.first = first
		}
		lengths := s.layout.lengths()
		for i, part := range cut(start[1:], lengths...)[:len(lengths)] {
			lengths[i] = len(model.first.split(part))
		}

		going := func(at nodes) *graph.Node {
			isGoing := graph.LogicalAnd(graph.LessThan(at[0], count), watchIsCalm(at[len(at)-watchSize:]))
			if kind.lockstep {
				return graph.ReduceLogicalAnd(isGoing)
			}
			return isGoing
		}
		step := func(at nodes) nodes {
			taken := at[0]
			u := &update{draws: stepDraws{lists, taken}, idle: graph.LogicalNot(going(at))}
			if stack > 1 { // The runs that are still going have all taken the most.
				u.draws.index = graph.ReduceAllMax(taken)
			}
			return append(nodes{graph.OnePlus(taken)}, t.oneStep(u, model, examples, cut(at[1:], lengths...))...)
		}
		if s.capacity == 1 && stack == 1 {
			return model.first.merge(step(model.first.split(start)), start)
		}
		return model.first.merge(loop(model.first.split(start), going, step), start)
	})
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
