package factored

import (
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/graph"
)

// weightGradient is δᵀX. GoMLX's own form transposes both factors, and then takes a slow kernel for small batches.
// A large one is written as a convolution of width 1: the Go backend's only product that can add to its result as it stores it.
func weightGradient(delta, x *graph.Node) *graph.Node {
	const worthTheReshapes = 1 << 13
	outputs, inputs := delta.Shape().Dim(1), x.Shape().Dim(1)
	if delta = graph.Transpose(delta, 0, 1); x.DType() != dtypes.Float32 || outputs*inputs < worthTheReshapes || inputs < 32 {
		return graph.Einsum("ob,bi->oi", delta, x)
	}
	return graph.Reshape(graph.ConvGeneral(graph.InsertAxes(x, 0), graph.InsertAxes(delta, -1), graph.ConvolveAxesConfig{
		InputBatch: 0, InputChannels: 1, InputSpatial: []int{2},
		KernelOutputChannels: 0, KernelInputChannels: 1, KernelSpatial: []int{2},
		OutputBatch: 0, OutputChannels: 1, OutputSpatial: []int{2},
	}, nil, nil, nil, nil, 1, 1), outputs, inputs)
}

// Add is a + b. If a is such a convolution, the sum is taken in its shape, so that the backend fuses the two.
func Add(a, b *graph.Node) *graph.Node {
	if product := unshaped(a); product.Type() == graph.NodeTypeConvGeneral {
		return graph.ReshapeWithShape(graph.Add(product, graph.ReshapeWithShape(b, product.Shape())), a.Shape())
	}
	return graph.Add(a, b)
}
