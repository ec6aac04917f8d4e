package models

import (
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/internal/backend"
	"github.com/ballast/ballast/internal/handgrad"
)

// direct is a convolution by its definition.
func direct(images piece, kernel *graph.Node, w window) *graph.Node {
	x, sides := images.value(), [2]int{w.pad, w.pad}
	y := wideSlide(x, kernel, w.stride, [2][2]int{sides, sides})
	return handgrad.With(y, []*graph.Node{x, kernel}, func(delta *graph.Node) []*graph.Node {
		return []*graph.Node{inputGradient(x, kernel, delta, w), kernelGradient(images.again(), delta, w)}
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

// wideSlide is slide with the kernel widened to pixelsAtOnce.
func wideSlide(x, kernel *graph.Node, stride int, pads [2][2]int) *graph.Node {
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
	y := slide(x, kernel, []int{stride, stride * pixels}, pads[:])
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
	gradient := wideSlide(delta, phases, 1, [2][2]int{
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

func kernelGradient(x, delta *graph.Node, w window) *graph.Node {
	batch, height, width, filters := delta.Shape().Dim(0), delta.Shape().Dim(1), delta.Shape().Dim(2), delta.Shape().Dim(3)
	pixels := pixelsAtOnce(x, filters, width)
	delta = graph.Reshape(delta, batch, height, width/pixels, pixels*filters)
	// The padding after each axis that makes the result at least as large as the widened kernel.
	padding := func(inputs, outputs int) [2]int {
		return [2]int{w.pad, max(0, (outputs-1)*w.stride+w.size-inputs-w.pad)}
	}
	pads := [][2]int{padding(x.Shape().Dim(1), height), padding(x.Shape().Dim(2), width)}
	wide := correlate(x, delta, []int{w.stride, w.stride * pixels}, pads)
	var gradient *graph.Node
	for i := range pixels {
		gradient = addTo(gradient, graph.Slice(wide,
			graph.AxisRange(0, w.size), graph.AxisRange(i*w.stride, i*w.stride+w.size), graph.AxisRange(), graph.AxisRange(i*filters, (i+1)*filters)))
	}
	return gradient
}

// subsample keeps the pixels that a 1×1 kernel reads at a stride.
func subsample(x *graph.Node, stride, heightAxis, widthAxis int) *graph.Node {
	kept, spread := slices.Repeat([]graph.SliceAxisSpec{graph.AxisRange()}, x.Rank()), make([]compute.PadAxis, x.Rank())
	for _, axis := range []int{heightAxis, widthAxis} {
		kept[axis], spread[axis] = kept[axis].Stride(stride), compute.PadAxis{Interior: stride - 1, End: (x.Shape().Dim(axis) - 1) % stride}
	}
	return handgrad.With(graph.Slice(x, kept...), []*graph.Node{x}, func(delta *graph.Node) []*graph.Node {
		return []*graph.Node{zeroPad(delta, spread...)}
	})
}
