package models

import (
	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/internal/handgrad"
)

// suitsHalving reports a convolution at stride 2 that can take tiled images and give them.
func suitsHalving(x *graph.Node, w window) bool {
	_, height, width := sides(x)
	return isTiled(x) && height%(2*tileRows) == 0 && width%2 == 0 && (w == padded(3, 2) || w == padded(1, 2))
}

// halving is such a convolution. Its kernels run along the batch, however narrow the images are.
func halving(x, kernel *graph.Node) *graph.Node {
	tiles, width, batch := x.Shape().Dim(1), x.Shape().Dim(2), x.Shape().Dim(3)
	var y *graph.Node // Two rows for each of x's tiles.
	if kernel.Shape().Dim(0) == 1 {
		y = direct(given(graph.Reshape(subsample(x, 2, 0, 2), 2*tiles, width/2, batch, -1)), kernel, window{size: 1, stride: 1})
	} else {
		y = halvingByRows(x, kernel)
	}
	y = graph.TransposeAllAxes(graph.Reshape(y, 2, tiles/2, 2, -1), 2, 0, 1, 3)
	return graph.Reshape(y, tileRows, tiles/2, width/2, batch, -1)
}

// halvingByRows is y[j] = Σᵢ x[2j + i − 1] ∗ kernel[i], over the rows of a tile and of a 3×3 kernel.
func halvingByRows(x, kernel *graph.Node) *graph.Node {
	tiles, width, batch := x.Shape().Dim(1), x.Shape().Dim(2), x.Shape().Dim(3)
	strides, pads := []int{2, 1}, [][2]int{{1, 0}, {}}
	kernelRows := func(kernel *graph.Node) []*graph.Node {
		return graph.Split(graph.Reshape(kernel, -1, 1, kernel.Shape().Dim(2), kernel.Shape().Dim(3)), 0, 3)
	}
	rows := graph.Split(graph.Reshape(x, tileRows*tiles, width, batch, -1), 0, tileRows)
	above := zeroPad(graph.Slice(rows[tileRows-1], graph.AxisRange(0, tiles-1)), compute.PadAxis{Start: 1})
	rows = append([]*graph.Node{above}, rows...)

	y := make([]*graph.Node, 2)
	for j := range y {
		for i, taps := range kernelRows(kernel) {
			y[j] = addTo(y[j], slide(rows[2*j+i], taps, strides, pads))
		}
	}
	return handgrad.With(graph.Concatenate(y, 0), []*graph.Node{x, kernel}, func(delta *graph.Node) []*graph.Node {
		// An even column meets the middle tap, and an odd one the other two.
		even, odd, ofKernel := make([]*graph.Node, len(rows)), make([]*graph.Node, len(rows)), make([]*graph.Node, 3)
		for j, delta := range graph.Split(delta, 0, 2) {
			for i, taps := range kernelRows(graph.Transpose(graph.Reverse(kernel, 1), 2, 3)) {
				at := 2*j + i
				even[at] = addTo(even[at], slide(delta, graph.Slice(taps, graph.AxisElem(1)), nil, nil))
				odd[at] = addTo(odd[at], slide(delta, graph.Slice(taps, graph.AxisRange().Stride(2)), nil, [][2]int{{0, 1}, {}}))
				ofKernel[i] = addTo(ofKernel[i], correlate(rows[at], delta, strides, pads))
			}
		}
		ofRows := make([]*graph.Node, len(rows))
		for i := range rows {
			ofRows[i] = graph.Concatenate([]*graph.Node{even[i], odd[i]}, 2)
		}
		ofRows[tileRows] = graph.Add(ofRows[tileRows], zeroPad(graph.Slice(ofRows[0], graph.AxisRangeToEnd(1)), compute.PadAxis{End: 1}))
		return []*graph.Node{
			graph.ReshapeWithShape(graph.Concatenate(ofRows[1:], 0), x.Shape()), graph.ReshapeWithShape(graph.Concatenate(ofKernel, 0), kernel.Shape()),
		}
	})
}
