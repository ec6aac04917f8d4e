package factored

import (
	"slices"
	"strings"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/graph"
)

// weightGradient is δᵀX. GoMLX's own form transposes both factors, and then takes a slow kernel for small batches.
// A large one is written as a convolution of width 1: the Go backend's only product that can add to its result as it stores it.
func weightGradient(delta, x *graph.Node) *graph.Node {
	const worthTheReshapes = 1 << 13
	batch, outputs, inputs := x.Shape().Dim(-2), delta.Shape().Dim(-1), x.Shape().Dim(-1)
	stack := x.Shape().Dimensions[:x.Rank()-2]
	if delta = graph.Transpose(delta, -2, -1); x.DType() != dtypes.Float32 || outputs*inputs < worthTheReshapes || inputs < 32 {
		return Einsum("ob,bi->oi", delta, x)
	}
	return graph.Reshape(graph.ConvGeneral(graph.Reshape(x, 1, -1, inputs), graph.Reshape(delta, -1, batch, 1), graph.ConvolveAxesConfig{
		InputBatch: 0, InputChannels: 1, InputSpatial: []int{2},
		KernelOutputChannels: 0, KernelInputChannels: 1, KernelSpatial: []int{2},
		OutputBatch: 0, OutputChannels: 1, OutputSpatial: []int{2},
	}, nil, nil, nil, nil, x.Shape().Size()/(batch*inputs), 1), slices.Concat(stack, []int{outputs, inputs})...)
}

// Add is a + b. If a is such a convolution, the sum is taken in its shape, so that the backend fuses the two.
func Add(a, b *graph.Node) *graph.Node {
	if product := unshaped(a); product.Type() == graph.NodeTypeConvGeneral {
		return graph.ReshapeWithShape(graph.Add(product, graph.ReshapeWithShape(b, product.Shape())), a.Shape())
	}
	return graph.Add(a, b)
}

// Einsum takes an equation for one run's matrices. In a stack of runs it applies to each.
func Einsum(equation string, a, b *graph.Node) *graph.Node {
	if a.Rank() == 3 {
		equation = "s" + strings.NewReplacer(",", ",s", ">", ">s").Replace(equation)
	}
	return graph.Einsum(equation, a, b)
}

// Scaled multiplies each run's part of x by that run's scale.
func Scaled(x, scale *graph.Node) *graph.Node {
	for scale.Rank() > 0 && scale.Rank() < x.Rank() {
		scale = graph.InsertAxes(scale, -1)
	}
	return graph.Mul(x, scale)
}
