// Package factored keeps the first dense layer's weight gradient as the product δᵀX that it is, so that
// a line search written for plain tensors can try that layer without touching its weights:
//
//	‖δᵀX‖²       = Σ δ∘(XXᵀ)δ
//	X(W + sδᵀX)ᵀ = XWᵀ + s(XXᵀ)δ
//	W + s·δᵀX    = W + (sδ)ᵀX
//
// Whatever the graph then does not read is not computed.
package factored

import (
	"sync"

	"github.com/gomlx/gomlx/core/graph"
)

// tracker follows the values of one graph while it is built.
type tracker struct {
	input     *graph.Node
	gradients map[*graph.Node]*gradient
	moved     map[*graph.Node]move
}

type gradient struct {
	x, weight, output, delta *graph.Node
	alongOutput              *graph.Node // (XXᵀ)δ
}

// move is weight + scale·gradient.
type move struct {
	*gradient
	scale *graph.Node
}

var trackers sync.Map // By graph.

// Track applies the rules to a graph until done is called. It pays only if the graph does nothing else with the gradient.
func Track(g *graph.Graph) (done func()) {
	trackers.Store(g, &tracker{gradients: map[*graph.Node]*gradient{}, moved: map[*graph.Node]move{}})
	return func() { trackers.Delete(g) }
}

func trackerOf(node *graph.Node) *tracker {
	if t, isTracked := trackers.Load(node.Graph()); isTracked {
		return t.(*tracker)
	}
	return &tracker{}
}

// MarkInput names the batch, which stays the same through a search.
func MarkInput(x *graph.Node) { trackerOf(x).input = unshaped(x) }

func unshaped(x *graph.Node) *graph.Node {
	for x.Type() == graph.NodeTypeReshape {
		x = x.Inputs()[0]
	}
	return x
}

// weightGradient avoids GoMLX's own form, which transposes both factors and then takes a slow kernel for small batches.
func weightGradient(delta, x *graph.Node) *graph.Node {
	return graph.Einsum("ob,bi->oi", graph.Transpose(delta, 0, 1), x)
}

// Gradient returns δᵀX for a layer whose output is XWᵀ.
func Gradient(x, weight, output, delta *graph.Node) *graph.Node {
	product, t := weightGradient(delta, x), trackerOf(x)
	batch, inputs, outputs := x.Shape().Dim(0), x.Shape().Dim(1), delta.Shape().Dim(1)
	if unshaped(x) == t.input && batch*(inputs+outputs) < inputs*outputs {
		t.gradients[product] = &gradient{x, weight, output, delta, graph.Einsum("bc,co->bo", graph.Einsum("bi,ci->bc", x, x), delta)}
	}
	return product
}

// Moved returns weight + scale·direction, or nil if the direction is not that weight's tracked gradient.
func Moved(weight, scale, direction *graph.Node) *graph.Node {
	t := trackerOf(weight)
	g := t.gradients[direction]
	if g == nil || g.weight != weight {
		return nil
	}
	moved := graph.Add(weight, weightGradient(graph.Mul(g.delta, scale), g.x))
	t.moved[moved] = move{g, scale}
	return moved
}

// Product returns XWᵀ.
func Product(x, weight *graph.Node) *graph.Node {
	if m := trackerOf(x).moved[weight]; m.gradient != nil && unshaped(x) == unshaped(m.x) {
		return graph.Add(m.output, graph.Mul(m.alongOutput, m.scale))
	}
	return graph.Einsum("bi,oi->bo", x, weight)
}

// Factors returns two values whose inner product is that of a and b.
func Factors(a, b *graph.Node) (_, _ *graph.Node) {
	if g := trackerOf(a).gradients[a]; g != nil && a == b {
		return g.delta, g.alongOutput
	}
	return a, b
}
