package backend

import (
	"slices"

	"github.com/gomlx/gomlx/core/graph"
)

var channelsFirst = graph.ConvolveAxesConfig{
	InputBatch: 0, InputChannels: 1, InputSpatial: []int{2},
	KernelOutputChannels: 0, KernelInputChannels: 1, KernelSpatial: []int{2},
	OutputBatch: 0, OutputChannels: 1, OutputSpatial: []int{2},
}

// StoredProduct is the matrix product ab, or that of each pair along a first axis, written as a convolution of width 1.
// The Go backend then reads b where it lies, and can add to the result as it stores it: see Add.
func StoredProduct(a, b *graph.Node) *graph.Node {
	inner, columns := b.Shape().Dim(-2), b.Shape().Dim(-1)
	product := graph.ConvGeneral(graph.Reshape(b, 1, -1, columns), graph.Reshape(a, -1, inner, 1), channelsFirst, nil, nil, nil, nil, b.Shape().Size()/(inner*columns), 1)
	return graph.Reshape(product, slices.Concat(a.Shape().Dimensions[:a.Rank()-1], []int{columns})...)
}

// Combinations multiplies a matrix by another, whose rows are the given values. The Go backend joins them a strip at a time, in its cache.
func Combinations(matrix [][]float64, values []*graph.Node) *graph.Node {
	rows := make([]*graph.Node, len(values))
	for i, value := range values {
		rows[i] = graph.Reshape(value, 1, 1, -1)
	}
	kernel := graph.InsertAxes(graph.ConstAsDType(rows[0].Graph(), rows[0].DType(), matrix), -1)
	return graph.ConvGeneral(graph.Concatenate(rows, 1), kernel, channelsFirst, nil, nil, nil, nil, 1, 1)
}

// Add is a + b. If a is a StoredProduct, the sum is taken in the convolution's shape, so that the backend fuses the two.
func Add(a, b *graph.Node) *graph.Node {
	if product := Unshaped(a); product.Type() == graph.NodeTypeConvGeneral {
		return graph.ReshapeWithShape(graph.Add(product, graph.ReshapeWithShape(b, product.Shape())), a.Shape())
	}
	return graph.Add(a, b)
}

// Unshaped returns the value that x is a reshaping of.
func Unshaped(x *graph.Node) *graph.Node {
	for x.Type() == graph.NodeTypeReshape {
		x = x.Inputs()[0]
	}
	return x
}
