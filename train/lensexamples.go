package train

import (
	"context"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/internal/tensor"
)

// Moments describe one example's gradient g, over the training set.
type Moments struct {
	Gradient // E g: the full one, but under batch norm's running statistics.
	// SquaredNorms holds ‖g‖² for each of the first rows.
	SquaredNorms []float64
	// Deviations has the mean tr Σ = E‖g − E g‖². If all the rows were taken, it is that one value.
	Deviations []float64
}

// Moments takes every row if the model is dense, and otherwise at most so many. Memory holds
// one gradient for each core. chances, if given, are the probabilities of the rows in place of 1/n;
// all the rows are then taken.
func (l *Lens) Moments(ctx context.Context, most int, chances []float64) (m Moments, err error) {
	rows := l.Rows()
	if m.Gradient, err = l.gradient(ctx, mode{dtype: l.trainer.recipe.DType}, l.variables, rows, chances); err != nil {
		return m, err
	}
	if most < len(rows) && chances == nil && !l.trainer.network.isDense() {
		m.SquaredNorms, m.Deviations, err = l.oneByOne(ctx, rows[:most], m.vector)
		return m, err
	}
	if m.SquaredNorms, err = l.ExampleSquaredNorms(ctx, rows); err != nil {
		return m, err
	}
	if chances == nil {
		chances = slices.Repeat([]float64{1 / float64(len(rows))}, len(rows))
	}
	m.Deviations = []float64{max(0, stats.Dot(chances, m.SquaredNorms)-m.SquaredNorm)}
	return m, nil
}

// ExampleSquaredNorms returns ‖∇f‖² for each row alone. For linear and mlp that costs less than their Gradient.
func (l *Lens) ExampleSquaredNorms(ctx context.Context, rows []int32) ([]float64, error) {
	if l.trainer.network.isDense() {
		return l.layerByLayer(ctx, rows)
	}
	norms, _, err := l.oneByOne(ctx, rows, make([]float64, l.trainer.network.parameterCount()))
	return norms, err
}

var oneRowGraph, denseRowsGraph = &lensGraph{name: "example"}, &lensGraph{name: "examples"}

// oneByOne returns ‖g‖² and ‖g − centre‖² for each row's gradient g.
func (l *Lens) oneByOne(ctx context.Context, rows []int32, centre []float64) (norms, deviations []float64, err error) {
	t, f := l.trainer, objective{weightDecay: l.trainer.recipe.WeightDecay}
	centres := t.network.unflatten(centre)
	program := l.program(oneRowGraph, 1, func(g *graph.Graph) []*graph.Node {
		examples, centres := parameters(g, 1, t.train.tensors...), parameters(g, 1, centres...)
		weights, losses := t.evaluationOn(examples, 1, false)
		own := f.decayed(gradient(losses, weights), weights)
		return nodes{f.squaredNorm(own), f.squaredNorm(own.minus(centres))}
	})
	err = l.runAll(ctx, program, slices.Concat(centres, l.variables), len(rows), func(call int) []tensor.Tensor {
		return []tensor.Tensor{t.slotsOf(rows, call, 1)}
	}, func(_ int, results []tensor.Tensor) {
		norms, deviations = append(norms, results[0].Floats()...), append(deviations, results[1].Floats()...)
	})
	return norms, deviations, err
}

// isDense reports whether every layer is z = Wx + b.
func (n *network) isDense() bool {
	for i, v := range n.variables {
		if v.shape.Rank() != 2-i%2 {
			return false
		}
	}
	return n.model.CanStack()
}

// layerByLayer never forms an example's gradient. With δ its loss's gradient at a dense layer's z, the
// layer's part has ‖g‖² = ‖δ‖²(‖x‖² + 1) and g·w = δ·z (Goodfellow 2015), so one backward pass serves a batch.
func (l *Lens) layerByLayer(ctx context.Context, rows []int32) (norms []float64, err error) {
	t, size := l.trainer, l.batchFor(rows)
	decay := t.recipe.WeightDecay
	program := l.program(denseRowsGraph, size, func(g *graph.Graph) []*graph.Node {
		weights, losses := t.evaluationOn(parameters(g, 1, t.train.tensors...), size, false)
		var inputs, outputs nodes
		for layer := range slices.Chunk(weights, 2) {
			inputs = append(inputs, like(losses, firstUse(layer[0], graph.NodeTypeDotGeneral).Inputs()[0]))
			outputs = append(outputs, firstUse(layer[1], graph.NodeTypeAdd))
		}
		rowDot := func(x, y *graph.Node) *graph.Node { return graph.ReduceSum(graph.Mul(x, y), 1) }
		sum := graph.ZerosLike(losses)
		for i, delta := range gradient(losses, outputs) {
			sum = graph.Add(sum, graph.Mul(rowDot(delta, delta), graph.OnePlus(rowDot(inputs[i], inputs[i]))))
			if decay > 0 {
				sum = graph.Add(sum, graph.MulScalar(rowDot(delta, outputs[i]), 2*decay))
			}
		}
		return nodes{sum}
	})
	ofDecay := decay * decay * squaredNormOf(l.variables)
	err = l.runAll(ctx, program, l.variables, (len(rows)+size-1)/size, func(call int) []tensor.Tensor {
		return []tensor.Tensor{t.slotsOf(rows, call, size)}
	}, func(_ int, results []tensor.Tensor) {
		for _, norm := range results[0].Floats()[:min(size, len(rows)-len(norms))] {
			norms = append(norms, max(0, norm+ofDecay))
		}
	})
	return norms, err
}

// firstUse returns the first operation of a type that a value flows into. There must be one.
func firstUse(value *graph.Node, operation graph.NodeType) *graph.Node {
	reached := map[*graph.Node]bool{value: true}
	all := value.Graph().Nodes()
	return all[slices.IndexFunc(all, func(node *graph.Node) bool {
		reached[node] = reached[node] || slices.ContainsFunc(node.Inputs(), func(input *graph.Node) bool { return reached[input] })
		return reached[node] && node.Type() == operation
	})]
}
