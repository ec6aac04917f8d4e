package models

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/internal/fault"
)

// Inside a convolutional model, images are [batch, height, width, channels]: the Go backend's fast layout.
const channelAxis = -1

// window is a square that slides over an image.
type window struct{ size, stride, pad int }

// padded is a window that keeps the image's size at stride 1.
func padded(size, stride int) window { return window{size, stride, size / 2} }

func (net layers) channelsLast(x *graph.Node, minSide int) pieces {
	if x.Rank() != 4 {
		panic(fault.Input("--model %s needs images, and this data is a table: use linear or mlp", net.model))
	}
	if height, width := x.Shape().Dim(2), x.Shape().Dim(3); min(height, width) < minSide {
		panic(fault.Input("--model %s needs images of at least %d×%[2]d, and these are %d×%d", net.model, minSide, height, width))
	}
	return inPieces(x, pieceCount(net.batch, x.Shape().Dim(2)*x.Shape().Dim(3))).each(func(x *graph.Node) *graph.Node { return graph.TransposeAllAxes(x, 0, 2, 3, 1) })
}

// flattenChannelsFirst orders the features as PyTorch would.
func (net layers) flattenChannelsFirst(x pieces) *graph.Node {
	return net.flatten(graph.TransposeAllAxes(x.whole(), 0, 3, 1, 2))
}

// pooledHead averages over the image and ends in a dense layer, "fc".
func (net layers) pooledHead(x pieces) *graph.Node {
	means := x.each(func(x *graph.Node) *graph.Node {
		x = untiled(x)
		return graph.ReduceMean(graph.Reshape(x, x.Shape().Dim(0), -1, x.Shape().Dim(channelAxis)), 1)
	})
	return net.in("fc").dense(net.dropout(means.whole()), net.Outputs, withBias)
}

func (net layers) maxPool(x pieces, w window) pieces {
	return x.each(func(x *graph.Node) *graph.Node {
		return graph.MaxPool(x).Window(w.size).Strides(w.stride).PaddingPerDim([][2]int{{w.pad, w.pad}, {w.pad, w.pad}}).Done()
	}).regrouped(net.batch)
}

// localResponseNorm is torch.nn.LocalResponseNorm(9, alpha=0.001, beta=0.75, k=1).
func localResponseNorm(x *graph.Node) *graph.Node {
	const size, alpha = 9, 0.001
	channels := x.Shape().Dim(channelAxis)
	band := make([][]float64, channels)
	for i := range band {
		band[i] = make([]float64, channels)
		for j := max(0, i-size/2); j <= min(channels-1, i+size/2); j++ {
			band[i][j] = alpha / size
		}
	}
	rows := graph.Reshape(x, -1, channels)
	inverseRoot := graph.Rsqrt(graph.OnePlus(graph.Einsum("pc,cd->pd", graph.Square(rows), graph.ConstAsDType(x.Graph(), x.DType(), band))))
	return graph.ReshapeWithShape(graph.Mul(rows, graph.Mul(inverseRoot, graph.Sqrt(inverseRoot))), x.Shape())
}
