package train

import (
	"slices"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/internal/factored"
	"github.com/ballast/ballast/internal/handgrad"
)

// objective is all that an optimizer sees of the model and the data: f(w) + (λ/2)‖w‖² on one batch.
// Evaluating it changes no state, and every evaluation within a step has the same dropout masks.
type objective struct {
	// loss also returns the batch-norm statistics as this batch would leave them.
	loss        func(weights nodes) (loss *graph.Node, statistics nodes)
	weightDecay float64
	stacked     bool
	// isCrossEntropy is set for the loss whose gradient never broadcasts its seed.
	isCrossEntropy bool
}

// point is the objective at some weights.
type point struct {
	weights, gradient, statistics nodes

	loss  *graph.Node // Without the penalty.
	value *graph.Node
}

func (f objective) at(weights nodes) point {
	loss, statistics := f.loss(weights)
	differentiated := loss
	if !f.isCrossEntropy {
		differentiated = withUnknownSeed(loss)
	}
	p := point{weights, gradient(differentiated, weights), statistics, loss, f.penalized(loss, weights)}
	p.gradient = f.decayed(p.gradient, weights)
	return p
}

// decayed adds λw to the loss's gradient.
func (f objective) decayed(gradient, weights nodes) nodes {
	if f.weightDecay == 0 {
		return gradient
	}
	return gradient.plus(constant(weights[0], f.weightDecay), weights)
}

// gradient is that of the losses' sum.
func gradient(losses *graph.Node, weights nodes) nodes {
	return autodiff.Gradient(handgrad.IfFaster(graph.ReduceAllSum(losses), nodes{losses}, func(*graph.Node) []*graph.Node {
		return nodes{everywhere(losses, 1)}
	}), weights...)
}

// everywhere is a constant of another value's shape. It is no broadcast: see withUnknownSeed.
func everywhere(other *graph.Node, value float64) *graph.Node {
	values := slices.Repeat([]float64{value}, other.Shape().Size())
	return graph.ReshapeWithShape(graph.ConstAsDType(other.Graph(), other.DType(), values), other.Shape())
}

// withUnknownSeed sums the losses, and starts their backward pass from a 1 that the compiler cannot see to be constant.
// The Go backend moves arithmetic on constant broadcasts out of a loop, and then crashes on what is left of it.
func withUnknownSeed(losses *graph.Node) *graph.Node {
	return graph.IdentityWithCustomGradient(graph.ReduceAllSum(losses), func(total, one *graph.Node) *graph.Node {
		return graph.Where(graph.IsFinite(total), one, one)
	})
}

func (f objective) valueAt(weights nodes) *graph.Node {
	loss, _ := f.loss(weights)
	return f.penalized(loss, weights)
}

func (f objective) penalized(loss *graph.Node, weights nodes) *graph.Node {
	if f.weightDecay == 0 {
		return loss
	}
	return graph.Add(loss, graph.MulScalar(f.squaredNorm(weights), f.weightDecay/2))
}

// dot returns each run's inner product over all the tensors.
func (f objective) dot(x, y nodes) *graph.Node {
	sum := constant(x[0], 0)
	for i, part := range x {
		var runs, axes []int
		for axis := range part.Rank() {
			axes = append(axes, axis)
		}
		if f.stacked {
			runs, axes = axes[:1], axes[1:]
		}
		a, b := factored.Factors(part, y[i])
		sum = graph.Add(sum, graph.DotGeneral(a, axes, runs, b, axes, runs))
	}
	return sum
}

func (f objective) squaredNorm(x nodes) *graph.Node { return f.dot(x, x) }

// batchChoice is what was drawn for one batch. In evaluation that is only its rows.
type batchChoice struct {
	rows, views, dropoutKey *graph.Node
	augment                 Augment
}

// lossesOn returns the function from the variables to the loss of each of a batch's rows.
func (t *trainer) lossesOn(model boundNetwork, examples nodes, b batchChoice) func(variables nodes) (losses *graph.Node, statistics nodes) {
	if t.recipe.objective != nil {
		return t.plainLosses(examples[0], b.rows)
	}
	x, targets := t.batch(examples, b.rows, b.augment, b.views)
	x = graph.Reshape(x, slices.Concat(b.rows.Shape().Dimensions, x.Shape().Dimensions[1:])...)
	factored.MarkInput(x)
	return func(variables nodes) (*graph.Node, nodes) {
		outputs, statistics := model.apply(variables, x, b.dropoutKey)
		losses := t.recipe.perExampleLoss(graph.ReshapeWithShape(outputs, targets.Shape()), targets)
		if len(examples) > 2 { // Removed rows have no weight.
			losses = graph.Mul(losses, like(losses, graph.Reshape(graph.Gather(examples[2], graph.Reshape(b.rows, -1, 1)), -1)))
		}
		return graph.Reshape(losses, b.rows.Shape().Dimensions...), statistics
	}
}

func batchMean(losses *graph.Node) *graph.Node {
	return handgrad.IfFaster(graph.ReduceMean(losses, -1), nodes{losses}, func(delta *graph.Node) []*graph.Node {
		return nodes{factored.Scaled(everywhere(losses, 1/float64(losses.Shape().Dim(-1))), delta)}
	})
}

// begin gives an update the objective on its batch, and the gradient at the variables.
func (t *trainer) begin(u *update, model boundNetwork, examples, variables nodes) {
	batch := batchChoice{rows: u.draws.of(drawnRows), views: u.draws.of(drawnViews), augment: t.recipe.Augment}
	if t.recipe.objective != nil && t.recipe.BatchSize == t.recipe.TrainSize {
		// Every step has the first one's rows, so the backend can gather them once, outside the loop.
		batch.rows = graph.Squeeze(graph.Slice(u.draws.lists[drawnRows], graph.AxisElem(0)), 0)
	}
	if t.network.drawsMasks() {
		batch.dropoutKey = u.draws.key(dropoutKey)
	}
	lossesAt, parts := t.lossesOn(model, examples, batch), cut(variables, t.network.trained)
	if first := model.first; first != nil {
		if first.margin != nil {
			first.margin.batch = new(first.margin.blocks(t, u.draws))
		}
		ofWhole := lossesAt
		parts, lossesAt = cut(variables, len(variables)), func(variables nodes) (*graph.Node, nodes) {
			return ofWhole(first.merge(variables, model.inputs))
		}
	}
	u.f = objective{weightDecay: t.recipe.WeightDecay, stacked: model.config.Stacked, isCrossEntropy: t.recipe.Loss == CrossEntropy}
	u.f.loss = func(weights nodes) (*graph.Node, nodes) {
		losses, statistics := lossesAt(slices.Concat(weights, parts[1]))
		return batchMean(losses), statistics
	}
	u.here = u.f.at(parts[0])
	u.direction = u.here.gradient
}
