// Package factored keeps a dense layer's weight gradient as the product δᵀX that it is. An optimizer written
// for plain tensors then steps in one pass over the weights, and tries the first layer without touching them:
//
//	‖δᵀX‖²       = Σ δ∘(XXᵀ)δ
//	X(W + sδᵀX)ᵀ = XWᵀ + s(XXᵀ)δ
//	W + s·δᵀX    = W + (sδ)ᵀX
//
// Whatever the graph then does not read is not computed.
package factored

import (
	"slices"
	"sync"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/internal/backend"
)

// Use is all that a graph does with its gradients. A rule that suits one use would repeat products in another.
type Use int

// The uses.
const (
	Anything Use = iota
	OneStep      // It adds a multiple of each to its weights, once.
	Search       // It takes their norm, and adds several multiples to the weights.
)

// tracker follows the values of one graph while it is built.
type tracker struct {
	use       Use
	inputs    []*graph.Node
	blocks    map[*graph.Node]Blocks
	bands     map[*graph.Node][]*graph.Node
	gradients map[*graph.Node]*gradient
	moved     map[*graph.Node]move
}

type gradient struct {
	layout                   Layout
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
	trackers.Store(g, &tracker{use: use, blocks: map[*graph.Node]Blocks{}, bands: map[*graph.Node][]*graph.Node{},
		gradients: map[*graph.Node]*gradient{}, moved: map[*graph.Node]move{}})
	return func() { trackers.Delete(g) }
}

func trackerOf(node *graph.Node) *tracker {
	if t, isTracked := trackers.Load(node.Graph()); isTracked {
		return t.(*tracker)
	}
	return &tracker{}
}

// MarkInput names the batch, which stays the same through a search.
func MarkInput(x *graph.Node) {
	t := trackerOf(x)
	t.inputs = append(t.inputs, backend.Unshaped(x))
}

// Gradient returns δᵀX for a layer whose output is XWᵀ. That and δ are in the layout.
func (l Layout) Gradient(x, weight, output, delta *graph.Node) *graph.Node {
	product, t := l.weightGradient(delta, x), trackerOf(x)
	batch, inputs, outputs := x.Shape().Dim(-2), x.Shape().Dim(-1), weight.Shape().Dim(-2)
	switch {
	case t.use == OneStep && batch < inputs:
		t.gradients[product] = &gradient{layout: l, x: x, weight: weight, delta: delta}
	case t.use == Search && slices.Contains(t.inputs, backend.Unshaped(x)) && batch*(inputs+outputs) < inputs*outputs:
		t.gradients[product] = &gradient{l, x, weight, output, delta, l.MixExamples(Einsum("bi,ci->bc", x, x), delta)}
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
	moved := backend.Add(g.layout.weightGradient(Scaled(g.delta, scale), g.x), weight)
	t.moved[moved] = move{g, scale}
	return moved
}

// Product returns XWᵀ, in the layout.
func (l Layout) Product(x, weight *graph.Node) *graph.Node {
	if m := trackerOf(x).moved[weight]; m.gradient != nil && m.alongOutput != nil && backend.Unshaped(x) == backend.Unshaped(m.x) {
		return graph.Add(m.output, Scaled(m.alongOutput, m.scale))
	}
	if l == Columns {
		return Einsum("oi,bi->ob", weight, x)
	}
	return Einsum("bi,oi->bo", x, weight)
}

// Factors returns two values whose inner product is that of a and b.
func Factors(a, b *graph.Node) (_, _ *graph.Node) {
	if g := trackerOf(a).gradients[a]; g != nil && g.alongOutput != nil && a == b {
		return g.delta, g.alongOutput
	}
	return a, b
}
