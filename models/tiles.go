package models

import "github.com/gomlx/gomlx/core/graph"

const tiledBatchAxis = 3

// tiled returns images as [row of a tile, tile, width, batch, channels], for winograd. The backend's kernels then run
// along the batch, where they meet no border. Batch norm, activations and sums do not mind the order, so a ResNet's stage keeps it.
func tiled(x *graph.Node) *graph.Node {
	if isTiled(x) {
		return x
	}
	return graph.TransposeAllAxes(graph.Reshape(x, x.Shape().Dim(0), -1, tileRows, x.Shape().Dim(2), x.Shape().Dim(channelAxis)), 2, 1, 3, 0, 4)
}

func untiled(x *graph.Node) *graph.Node {
	if !isTiled(x) {
		return x
	}
	x = graph.TransposeAllAxes(x, 3, 1, 0, 2, 4)
	return graph.Reshape(x, x.Shape().Dim(0), -1, x.Shape().Dim(3), x.Shape().Dim(channelAxis))
}

func isTiled(x *graph.Node) bool { return x.Rank() == 5 }

// addAlike is y + x, in y's layout.
func addAlike(y, x *graph.Node) *graph.Node {
	if isTiled(y) {
		return graph.Add(y, tiled(x))
	}
	return graph.Add(y, untiled(x))
}

// sides returns the size of a batch of images, tiled or not.
func sides(x *graph.Node) (batch, height, width int) {
	if size := x.Shape().Dimensions; isTiled(x) {
		return size[tiledBatchAxis], tileRows * size[1], size[2]
	}
	return x.Shape().Dim(0), x.Shape().Dim(1), x.Shape().Dim(2)
}
