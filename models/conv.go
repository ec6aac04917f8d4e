package models

import (
	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/internal/backend"
)

// conv is torch.nn.Conv2d. Its gradients are written by hand: GoMLX's are wrong for even-sized
// kernels, and slow for strides and for few channels.
func (net layers) conv(x pieces, filters int, w window, bias bool) pieces {
	like, channels := x.first(), x.channels()
	start := net.uniform(channels * w.size * w.size)
	// The axes are moved in two steps, for each of which the Go backend has a quick way.
	kernel := graph.Transpose(graph.Reshape(net.variable("weight", start, like, filters, channels, w.size, w.size).NodeValue(like), filters, -1), 0, 1)
	kernel = graph.TransposeAllAxes(graph.Reshape(kernel, channels, w.size, w.size, filters), 1, 2, 0, 3)
	y := make(pieces, len(x))
	for i, images := range x {
		y[i] = kept(func() *graph.Node {
			return net.multiply(images.value(), kernel, func(rounded, kernel *graph.Node) *graph.Node {
				if net.BFloat16 {
					images = given(rounded)
				}
				return convolve(images, kernel, w)
			})
		})
	}
	if y = y.regrouped(net.batch); !net.takesTiles {
		y = y.each(untiled)
	}
	if !bias {
		return y
	}
	c := newChannelwise(y)
	return c.add(y, net.variable("bias", start, like, filters).NodeValue(like))
}

// convolve takes a kernel of [size, size, channels, filters]. Its result may be tiled.
func convolve(x piece, kernel *graph.Node, w window) *graph.Node {
	switch {
	case suitsWinograd(x.value(), kernel, w):
		return winograd(x, kernel)
	case suitsHalving(x.value(), w):
		return halving(x.value(), kernel)
	case backend.OnGo(x.value()) && w.size == 1 && w.stride > 1 && w.pad == 0:
		return direct(given(subsample(untiled(x.value()), w.stride, 1, 2)), kernel, window{size: 1, stride: 1})
	}
	return direct(x.then(untiled), kernel, w)
}

// slide is the plain convolution. pads has the zeros before and after each of the two axes.
func slide(x, kernel *graph.Node, strides []int, pads [][2]int) *graph.Node {
	return graph.ConvGeneral(x, kernel, graph.ConvolveAxesConfig{
		InputBatch: 0, InputSpatial: []int{1, 2}, InputChannels: 3,
		KernelSpatial: []int{0, 1}, KernelInputChannels: 2, KernelOutputChannels: 3,
		OutputBatch: 0, OutputSpatial: []int{1, 2}, OutputChannels: 3,
	}, strides, pads, nil, nil, 1, 1)
}

// correlate is slide's gradient for the kernel. On the Go backend it sums over chunks of the batch that stay in the core's cache.
func correlate(x, delta *graph.Node, strides []int, pads [][2]int) (sum *graph.Node) {
	const chunkValues, minChunkPixels = 1 << 17, 1024
	batch := x.Shape().Dim(0)
	images := max(1, chunkValues*batch/(x.Shape().Size()+delta.Shape().Size()), minChunkPixels/(delta.Shape().Dim(1)*delta.Shape().Dim(2)))
	if !backend.OnGo(x) {
		images = batch
	}
	for first := 0; first < batch; first += images {
		chunk := graph.AxisRange(first, min(first+images, batch))
		sum = addTo(sum, graph.ConvGeneral(graph.Slice(x, chunk), graph.Slice(delta, chunk), graph.ConvolveAxesConfig{
			InputChannels: 0, InputSpatial: []int{1, 2}, InputBatch: 3,
			KernelInputChannels: 0, KernelSpatial: []int{1, 2}, KernelOutputChannels: 3,
			OutputSpatial: []int{0, 1}, OutputBatch: 2, OutputChannels: 3,
		}, []int{1, 1}, pads, nil, strides, 1, 1))
	}
	return sum
}

func addTo(sum, term *graph.Node) *graph.Node {
	if sum == nil {
		return term
	}
	return graph.Add(sum, term)
}

func zeroPad(x *graph.Node, axes ...compute.PadAxis) *graph.Node {
	return graph.Pad(x, graph.ScalarZero(x.Graph(), x.DType()), axes...)
}
