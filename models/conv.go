package models

import (
	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/internal/backend"
	"github.com/ballast/ballast/internal/handgrad"
)

// conv is torch.nn.Conv2d. Its gradients are written by hand: GoMLX's are wrong for even-sized
// kernels, and slow for strides and for few channels.
func (net layers) conv(x *graph.Node, filters int, w window, bias bool) *graph.Node {
	channels := x.Shape().Dim(channelAxis)
	start := net.uniform(channels * w.size * w.size)
	kernel := graph.TransposeAllAxes(net.variable("weight", start, x, filters, channels, w.size, w.size).NodeValue(x), 2, 3, 1, 0)
	y := net.multiply(x, kernel, func(x, kernel *graph.Node) *graph.Node { return convolve(x, kernel, w) })
	if bias {
		y = newChannelwise(y).add(y, net.variable("bias", start, x, filters).NodeValue(x))
	}
	return y
}

// convolve takes a kernel of [size, size, channels, filters].
func convolve(x, kernel *graph.Node, w window) *graph.Node {
	sides := [2]int{w.pad, w.pad}
	y := slide(x, kernel, w.stride, [2][2]int{sides, sides})
	return handgrad.With(y, []*graph.Node{x, kernel}, func(delta *graph.Node) []*graph.Node {
		return []*graph.Node{inputGradient(x, kernel, delta, w), kernelGradient(x, delta, w)}
	})
}

// pixelsAtOnce says how many neighbouring output pixels to compute as the channels of one.
// The Go backend's kernels do 32 channels at a time, however few there are.
func pixelsAtOnce(x *graph.Node, filters, outputWidth int) int {
	const kernelChannels = 32
	pixels := 1
	for backend.OnGo(x) && 2*pixels*filters <= kernelChannels && outputWidth%(2*pixels) == 0 {
		pixels *= 2
	}
	return pixels
}

// slide is the plain convolution. pads has the zeros before and after each of the two axes.
func slide(x, kernel *graph.Node, stride int, pads [2][2]int) *graph.Node {
	size, filters := kernel.Shape().Dim(1), kernel.Shape().Dim(3)
	width := (x.Shape().Dim(2)+pads[1][0]+pads[1][1]-size)/stride + 1
	pixels := pixelsAtOnce(x, filters, width)
	if pixels > 1 {
		shifted := make([]*graph.Node, pixels)
		for i := range shifted {
			shifted[i] = zeroPad(kernel, compute.PadAxis{}, compute.PadAxis{Start: i * stride, End: (pixels - 1 - i) * stride})
		}
		kernel = graph.Concatenate(shifted, 3)
	}
	y := graph.ConvGeneral(x, kernel, graph.ConvolveAxesConfig{
		InputBatch: 0, InputSpatial: []int{1, 2}, InputChannels: 3,
		KernelSpatial: []int{0, 1}, KernelInputChannels: 2, KernelOutputChannels: 3,
		OutputBatch: 0, OutputSpatial: []int{1, 2}, OutputChannels: 3,
	}, []int{stride, stride * pixels}, pads[:], nil, nil, 1, 1)
	return graph.Reshape(y, y.Shape().Dim(0), y.Shape().Dim(1), width, filters)
}

// inputGradient is ∂x[s·q + r] = Σₜ δ[q + t]·kernel[r + pad − s·t] along each axis, for stride s.
// It is one convolution at stride 1, which gives the s×s phases r as channels.
func inputGradient(x, kernel, delta *graph.Node, w window) *graph.Node {
	s, channels, filters := w.stride, kernel.Shape().Dim(2), kernel.Shape().Dim(3)
	before, after := (w.size-1-w.pad)/s, (s-1+w.pad)/s // The range of t.
	taps := before + after + 1
	extend := compute.PadAxis{Start: s*after - w.pad}
	extend.End = s*taps - w.size - extend.Start
	phases := graph.Reverse(graph.Reshape(zeroPad(kernel, extend, extend), taps, s, taps, s, channels, filters), 0, 2)
	phases = graph.Reshape(graph.TransposeAllAxes(phases, 0, 2, 5, 1, 3, 4), taps, taps, filters, -1)

	batch, height, width := x.Shape().Dim(0), x.Shape().Dim(1), x.Shape().Dim(2)
	rows, columns := (height+s-1)/s, (width+s-1)/s
	gradient := slide(delta, phases, 1, [2][2]int{
		{before, rows + after - delta.Shape().Dim(1)}, {before, columns + after - delta.Shape().Dim(2)},
	})
	if s > 1 {
		gradient = graph.Transpose(graph.Reshape(gradient, batch*rows, columns, s, s*channels), 1, 2)
		gradient = graph.Reshape(gradient, batch, rows*s, columns*s, channels)
	}
	if !gradient.Shape().Equal(x.Shape()) {
		gradient = graph.Slice(gradient, graph.AxisRange(), graph.AxisRange(0, height), graph.AxisRange(0, width))
	}
	return gradient
}

// kernelGradient, on the Go backend, sums over chunks of the batch that stay in the core's cache.
func kernelGradient(x, delta *graph.Node, w window) *graph.Node {
	batch, height, width, filters := delta.Shape().Dim(0), delta.Shape().Dim(1), delta.Shape().Dim(2), delta.Shape().Dim(3)
	pixels := pixelsAtOnce(x, filters, width)
	delta = graph.Reshape(delta, batch, height, width/pixels, pixels*filters)
	// The padding after each axis that makes the result at least as large as the widened kernel.
	padding := func(inputs, outputs int) [2]int {
		return [2]int{w.pad, max(0, (outputs-1)*w.stride+w.size-inputs-w.pad)}
	}
	pads := [][2]int{padding(x.Shape().Dim(1), height), padding(x.Shape().Dim(2), width)}

	const chunkValues, minChunkPixels = 1 << 17, 1024
	images := max(1, chunkValues*batch/(x.Shape().Size()+delta.Shape().Size()), minChunkPixels/(height*width))
	if !backend.OnGo(x) {
		images = batch
	}
	var wide *graph.Node
	for first := 0; first < batch; first += images {
		chunk := graph.AxisRange(first, min(first+images, batch))
		wide = addTo(wide, graph.ConvGeneral(graph.Slice(x, chunk), graph.Slice(delta, chunk), graph.ConvolveAxesConfig{
			InputChannels: 0, InputSpatial: []int{1, 2}, InputBatch: 3,
			KernelInputChannels: 0, KernelSpatial: []int{1, 2}, KernelOutputChannels: 3,
			OutputSpatial: []int{0, 1}, OutputBatch: 2, OutputChannels: 3,
		}, []int{1, 1}, pads, nil, []int{w.stride, w.stride * pixels}, 1, 1))
	}
	var gradient *graph.Node
	for i := range pixels {
		gradient = addTo(gradient, graph.Slice(wide,
			graph.AxisRange(0, w.size), graph.AxisRange(i*w.stride, i*w.stride+w.size), graph.AxisRange(), graph.AxisRange(i*filters, (i+1)*filters)))
	}
	return gradient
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
