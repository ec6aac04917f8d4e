// Package factored keeps a dense layer's weight gradient as the product δᵀX that it is, so that an
// optimizer written for plain tensors makes fewer passes over the weights:
//
//	W + s·δᵀX    = W + (sδ)ᵀX
//	X(W + sδᵀX)ᵀ = XWᵀ + s(XXᵀ)δ
//	‖δᵀX‖²       = Σ δ∘(XXᵀ)δ
//
// The last two let a line search try the first layer without touching its weights. Whatever a
// graph then does not read is not computed.
package factored

import (
	"sync"

	"github.com/gomlx/gomlx/core/graph"
)

// Use says what an optimizer does with the gradient. It must do nothing else, or the product is computed twice.
type Use int

// The uses.
const (
	None   Use = iota
	Step       // It adds a multiple to the weights, once.
	Search     // It also takes the norm, and tries several multiples on the same batch.
)

// tracker follows the values of one graph while it is built.
type tracker struct {
	use       Use
	input     *graph.Node
	gradients map[*graph.Node]*gradient
	moved     map[*graph.Node]move
}

type gradient struct {
	x, weight, output, delta *graph.Node
	alongOutput              *graph.Node // (XXᵀ)δ, in a search.
}

// move is weight + scale·gradient.
type move struct {
	*gradient
	scale *graph.Node
}

var trackers sync.Map // By graph.

// Track applies the rules to a graph until done is called.
func Track(g *graph.Graph, use Use) (done func()) {
	trackers.Store(g, &tracker{use: use, gradients: map[*graph.Node]*gradient{}, moved: map[*graph.Node]move{}})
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
	switch g := (&gradient{x: x, weight: weight, output: output, delta: delta}); {
	case t.use == Step && batch < inputs:
		t.gradients[product] = g
	case t.use == Search && unshaped(x) == t.input && batch*(inputs+outputs) < inputs*outputs:
		g.alongOutput, t.gradients[product] = graph.Einsum("bc,co->bo", graph.Einsum("bi,ci->bc", x, x), delta), g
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
	if m := trackerOf(x).moved[weight]; m.gradient != nil && m.alongOutput != nil && unshaped(x) == unshaped(m.x) {
		return graph.Add(m.output, graph.Mul(m.alongOutput, m.scale))
	}
	return graph.Einsum("bi,oi->bo", x, weight)
}

// Factors returns two values whose inner product is that of a and b.
func Factors(a, b *graph.Node) (_, _ *graph.Node) {
	if g := trackerOf(a).gradients[a]; g != nil && a == b && g.alongOutput != nil {
		return g.delta, g.alongOutput
	}
	return a, b
}
