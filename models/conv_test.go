package models

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/floats"

	"github.com/ballast/ballast/internal/backend"
	"github.com/ballast/ballast/internal/tensor"
	"github.com/ballast/ballast/internal/testkit"
)

// The fast formulations are chosen by shape, so they are checked against plain loops on many shapes.
// Small whole numbers make float32 exact.
func TestConvolutionAndItsGradientsMatchPlainLoops(t *testing.T) {
	testkit.OnEachBackend(t, func(t *testing.T, name string) {
		device := testkit.Device(t, name)
		stream := rand.New(rand.NewPCG(1, 2))
		pick := func(choices ...int) int { return choices[stream.IntN(len(choices))] }
		draw := drawing(func() float64 { return float64(stream.IntN(5) - 2) })
		for trial := range map[string]int{"go": 150, "xla:cpu": 30}[name] {
			w := window{size: pick(1, 2, 3, 3, 5), stride: pick(1, 1, 2, 3)}
			w.pad = pick(0, w.size/2)
			batch, height, width, channels, filters := pick(1, 3), pick(5, 6, 9), pick(5, 8, 12, 16, 19), pick(1, 3, 6, 16, 33), pick(1, 6, 16, 40)
			if trial == 0 { // Several chunks, the last one short.
				batch, height, width, channels, filters, w = 11, 32, 32, 16, 16, padded(3, 1)
			}
			x, kernel := draw(batch, height, width, channels), draw(w.size, w.size, channels, filters)
			checkExactly(t, device, x, kernel, w, untiled, draw)
		}
	})
}

func TestHalvingMatchesPlainLoops(t *testing.T) {
	device, stream := testkit.Device(t, "go"), rand.New(rand.NewPCG(5, 6))
	draw := drawing(func() float64 { return float64(stream.IntN(5) - 2) })
	for _, c := range [][5]int{{8, 8, 2, 32, 64}, {9, 16, 6, 5, 33}, {3, 24, 4, 33, 7}} {
		for _, w := range []window{padded(3, 2), padded(1, 2)} {
			x := draw(c[0], c[1], c[2], c[3])
			if !suitsHalving(tiled(graph.Parameter(graph.NewGraph(device.Backend, "shapes"), "x", x.Shape)), w) {
				t.Errorf("%s is done directly", x.Shape)
			}
			checkExactly(t, device, x, draw(w.size, w.size, c[3], c[4]), w, tiled, draw)
		}
	}
}

// Winograd's form rounds even whole numbers, so its error is measured against the values' size.
func TestWinogradMatchesPlainLoopsToAFewRoundings(t *testing.T) {
	device, stream := testkit.Device(t, "go"), rand.New(rand.NewPCG(3, 4))
	draw := drawing(stream.NormFloat64)
	for _, c := range [][5]int{{8, 4, 1, 32, 32}, {8, 16, 3, 32, 32}, {9, 8, 5, 64, 33}, {13, 7, 4, 64, 64}, {8, 14, 2, 40, 96}} {
		x, kernel := draw(c[0], c[1], c[2], c[3]), draw(3, 3, c[3], c[4])
		g := graph.NewGraph(device.Backend, "shapes")
		if !suitsWinograd(graph.Parameter(g, "x", x.Shape), graph.Parameter(g, "kernel", kernel.Shape), padded(3, 1)) {
			t.Errorf("%s by %s is done directly", x.Shape, kernel.Shape)
		}
		got, want := convolvedBothWays(t, device, x, kernel, padded(3, 1), untiled, draw)
		for part := range want {
			relative := floats.Distance(got[part].Floats(), want[part], 2) / floats.Norm(want[part], 2)
			testkit.Near(t, fmt.Sprint("the error of part ", part, " for ", c), relative, 0, 1.5e-6)
		}
	}
}

func drawing(next func() float64) func(dimensions ...int) tensor.Tensor {
	return func(dimensions ...int) tensor.Tensor {
		shape := shapes.Make(dtypes.Float32, dimensions...)
		values := make([]float64, shape.Size())
		for i := range values {
			values[i] = next()
		}
		return tensor.FromFloats(shape, values...)
	}
}

func checkExactly(t *testing.T, device *backend.Backend, x, kernel tensor.Tensor, w window,
	layout func(*graph.Node) *graph.Node, draw func(...int) tensor.Tensor,
) {
	got, want := convolvedBothWays(t, device, x, kernel, w, layout, draw)
	for part, what := range []string{"input gradient", "kernel gradient", "output"} {
		what = fmt.Sprintf("%s of %s by %s, %+v", what, x.Shape, kernel.Shape, w)
		for i, value := range got[part].Floats() {
			testkit.Near(t, what, value, want[part][i], 0)
		}
	}
}

// convolvedBothWays returns the two gradients and the output, from convolve and from loops in float64.
func convolvedBothWays(t *testing.T, device *backend.Backend, images, weights tensor.Tensor, w window,
	layout func(*graph.Node) *graph.Node, draw func(...int) tensor.Tensor,
) (got []tensor.Tensor, want [][]float64) {
	batch, height, width, channels, filters := images.Shape.Dim(0), images.Shape.Dim(1), images.Shape.Dim(2), images.Shape.Dim(3), weights.Shape.Dim(3)
	rows, columns := (height+2*w.pad-w.size)/w.stride+1, (width+2*w.pad-w.size)/w.stride+1
	inputs := []tensor.Tensor{images, weights, draw(batch, rows, columns, filters)}
	got, err := device.NewProgram("conv", func(g *graph.Graph) []*graph.Node {
		x, kernel := graph.Parameter(g, "x", inputs[0].Shape), graph.Parameter(g, "kernel", inputs[1].Shape)
		y := untiled(convolve(given(layout(x)), kernel, w))
		return append(autodiff.Gradient(graph.ReduceAllSum(graph.Mul(y, graph.Parameter(g, "delta", y.Shape()))), x, kernel), y)
	}).Run(nil, inputs...)
	testkit.Check(t, err)

	x, kernel, delta := inputs[0].Floats(), inputs[1].Floats(), inputs[2].Floats()
	want = [][]float64{make([]float64, len(x)), make([]float64, len(kernel)), make([]float64, len(delta))}
	for out := range delta {
		filter, column, row, image := out%filters, out/filters%columns, out/filters/columns%rows, out/filters/columns/rows
		for tap := range len(kernel) / filters {
			i, j := row*w.stride+tap/channels/w.size-w.pad, column*w.stride+tap/channels%w.size-w.pad
			if i >= 0 && i < height && j >= 0 && j < width {
				in, k := ((image*height+i)*width+j)*channels+tap%channels, tap*filters+filter
				want[0][in] += delta[out] * kernel[k]
				want[1][k] += delta[out] * x[in]
				want[2][out] += x[in] * kernel[k]
			}
		}
	}
	return got, want
}
