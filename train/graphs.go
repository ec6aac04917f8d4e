package train

import (
	"slices"

	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/internal/backend"
	"github.com/ballast/ballast/internal/factored"
	"github.com/ballast/ballast/internal/tensor"
)

// nodes is a list of graph values; most often one for each weight tensor.
//
// A graph may hold a stack of runs. Every value then has a first axis that counts them, and what
// would be a scalar is a vector. The helpers here work either way.
type nodes []*graph.Node

// plus returns x + scale·y.
func (x nodes) plus(scale *graph.Node, y nodes) nodes {
	sum := make(nodes, len(x))
	for i := range x {
		if sum[i] = factored.Moved(x[i], scale, y[i]); sum[i] == nil {
			sum[i] = backend.Add(x[i], factored.Scaled(y[i], scale))
		}
	}
	return sum
}

// minus returns x − y.
func (x nodes) minus(y nodes) nodes {
	difference := make(nodes, len(x))
	for i := range x {
		difference[i] = graph.Sub(x[i], y[i])
	}
	return difference
}

// where takes x for the runs in which the condition holds, and otherwise y.
func (x nodes) where(condition *graph.Node, y nodes) nodes {
	chosen := make(nodes, len(x))
	for i := range x {
		chosen[i] = graph.Where(condition, x[i], y[i])
	}
	return chosen
}

func forAnyRun(condition *graph.Node) *graph.Node {
	if condition.IsScalar() {
		return condition
	}
	return graph.ReduceLogicalOr(condition)
}

// filled is constant for each run, where the other value is each run's scalar.
func filled(other *graph.Node, value float64) *graph.Node {
	return graph.BroadcastToShape(constant(other, value), other.Shape())
}

// like converts a value to the type of another.
func like(other, value *graph.Node) *graph.Node { return graph.ConvertDType(value, other.DType()) }

// constant returns a scalar of another value's type.
func constant(other *graph.Node, value float64) *graph.Node {
	return graph.Scalar(other.Graph(), other.DType(), value)
}

func parameter(g *graph.Graph, shape shapes.Shape) *graph.Node {
	return graph.Parameter(g, g.UniqueName("input"), shape)
}

// stackedShape is the shape of a value for so many runs.
func stackedShape(shape shapes.Shape, stack int) shapes.Shape {
	if stack == 1 {
		return shape
	}
	return shapes.Make(shape.DType, append([]int{stack}, shape.Dimensions...)...)
}

// parameters adds an input of each tensor's shape, for so many runs.
func parameters(g *graph.Graph, stack int, tensors ...tensor.Tensor) nodes {
	inputs := make(nodes, len(tensors))
	for i, t := range tensors {
		inputs[i] = parameter(g, stackedShape(t.Shape, stack))
	}
	return inputs
}

// loop applies body to state, inside the graph, for as long as keepGoing holds.
// In a stack, a run for which it has ceased to hold keeps its state until the others are done.
func loop(state nodes, keepGoing func(nodes) *graph.Node, body func(nodes) nodes) nodes {
	closure := func(build func(nodes) nodes) *graph.Function {
		return graph.NewClosure(state[0].Graph(), func(g *graph.Graph) []*graph.Node {
			inputs := make(nodes, len(state))
			for i, value := range state {
				inputs[i] = parameter(g, value.Shape())
			}
			return build(inputs)
		})
	}
	return graph.While(closure(func(s nodes) nodes { return nodes{forAnyRun(keepGoing(s))} }), closure(func(s nodes) nodes {
		if going := keepGoing(s); !going.IsScalar() {
			return body(s).where(going, s)
		}
		return body(s)
	}), state...)
}

// choose is where, but for a single run it computes only the list that it takes.
func choose(condition *graph.Node, ifTrue, ifFalse func() nodes) nodes {
	if !condition.IsScalar() {
		return ifTrue().where(condition, ifFalse())
	}
	closure := func(build func() nodes) *graph.Function {
		return graph.NewClosure(condition.Graph(), func(*graph.Graph) []*graph.Node { return build() })
	}
	return graph.If(condition, closure(ifTrue), closure(ifFalse))
}

// cut splits a list into parts of the given lengths, and a last part with the rest.
func cut[List ~[]T, T any](list List, lengths ...int) []List {
	var parts []List
	for _, length := range lengths {
		parts, list = append(parts, slices.Clip(list[:length])), list[length:]
	}
	return append(parts, list)
}
