package models

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/ballast/ballast/internal/backend"
	"github.com/ballast/ballast/internal/tensor"
	"github.com/ballast/ballast/internal/testkit"
)

// The images drift, so that the first piece's mean is far from the batch's, around a level that would cancel a plain variance.
func TestBatchNormOverPiecesMatchesItsFormula(t *testing.T) {
	const batch, side, level = 37, 32, 1000
	stream, drawn := rand.New(rand.NewPCG(7, 8)), 0.0
	x := drawing(func() float64 { drawn++; return level + 4*drawn/(batch*side*side) + stream.NormFloat64() })(batch, side, side, 1)
	delta := drawing(func() float64 { drawn--; return drawn/(batch*side*side) + stream.NormFloat64() })(batch, side, side, 1)
	got := trainedOnce(t, testkit.Device(t, "go").Backend, x, delta, func(scope *model.Scope, x *graph.Node) *graph.Node {
		cut := inPieces(x, pieceCount(batch, side*side))
		if len(cut) != 4 {
			t.Errorf("%d pieces", len(cut))
		}
		return layers{scope: scope}.batchNorm(cut, withScale).whole()
	})

	mean, variance := stat.PopMeanVariance(x.Floats(), nil)
	count, deviation := float64(x.Shape.Size()), math.Sqrt(variance+batchNormEpsilon)
	standard, ofX := x.Floats(), delta.Floats()
	floats.AddConst(-mean, standard)
	floats.Scale(1/deviation, standard)
	ofScale, ofShift := floats.Dot(ofX, standard), floats.Sum(ofX)
	for i := range ofX {
		ofX[i] = (ofX[i] - ofShift/count - standard[i]*ofScale/count) / deviation
	}
	scale, shift := got["value of /weight"][0], got["value of /bias"][0]
	floats.Scale(scale, ofX)
	floats.Scale(scale, standard)
	floats.AddConst(shift, standard)
	for name, want := range map[string][]float64{
		"output": standard, "gradient of x": ofX, "gradient of /weight": {ofScale}, "gradient of /bias": {ofShift},
		"value of /running_mean": {0.9 + 0.1*mean}, "value of /running_var": {0.9 + 0.1*variance*count/(count-1)},
	} {
		testkit.Near(t, "the error of the "+name, relativeError(got[name], want), 0, 1e-5)
	}
}

// A few ReLUs fall on the other side of 0, which moves the gradients by more than rounding. So would a near tie in a pool, and these shapes have none.
func TestModelsInPiecesMatchTheirPlainForm(t *testing.T) {
	device := testkit.Device(t, "go").Backend
	tolerances := map[Activation]float64{Tanh: 3e-4, ReLU: 3e-2}
	for _, c := range []struct {
		model                Model
		config               Config
		batch, height, width int
	}{
		{ResNet(8), Config{Activation: Tanh}, 69, 32, 32},
		{ResNet(8), Config{Activation: ReLU}, 19, 32, 32},
		{WideResNet(10, 2), Config{Activation: ReLU, Dropout: 0.2}, 25, 16, 40},
		{WideResNet(10, 2), Config{Activation: Tanh}, 25, 16, 40},
		{Inception(true), Config{Activation: Tanh}, 16, 6, 172},
		{LeNet(), Config{Activation: Tanh}, 70, 28, 28},
	} {
		draw := drawing(rand.New(rand.NewPCG(9, 10)).NormFloat64)
		c.config.Outputs = 3
		x, delta := draw(c.batch, 2, c.height, c.width), draw(c.batch, c.config.Outputs)
		build := func(scope *model.Scope, x *graph.Node) *graph.Node { return c.model.Build(scope, x, c.config) }
		got := trainedOnce(t, device, x, delta, build)
		for name, want := range trainedOnce(t, backend.Plain{Backend: device}, x, delta, build) {
			testkit.Near(t, fmt.Sprint(c.model, ": the error of the ", name), relativeError(got[name], want), 0, tolerances[c.config.Activation])
		}
	}
}

func TestBranchesThatMeetHaveTheSamePieces(t *testing.T) {
	device := testkit.Device(t, "go").Backend
	rapid.Check(t, func(rt *rapid.T) {
		architecture := rapid.SampledFrom([]Model{ResNet(8), WideResNet(10, 2), Inception(false)}).Draw(rt, "model")
		batch, side := rapid.IntRange(2, 150).Draw(rt, "batch"), rapid.IntRange(4, 40)
		g, store := graph.NewGraph(device, "trace"), model.NewStore().WithRNGAlgorithm(compute.RNGPhilox)
		model.SetStore(g, store)
		store.SetTraining(g, true)
		x := graph.Parameter(g, "x", shapes.Make(dtypes.Float32, batch, 1, side.Draw(rt, "height"), side.Draw(rt, "width")))
		if got := architecture.Build(store.RootScope(), x, Config{Outputs: 3, Dropout: 0.1}).Shape(); !slices.Equal(got.Dimensions, []int{batch, 3}) {
			rt.Fatalf("the outputs are %s", got)
		}
	})
}

func relativeError(got, want []float64) float64 {
	return floats.Distance(got, want, 2) / floats.Norm(want, 2)
}

// trainedOnce names a model's output, its variables as the pass leaves them, and the gradients of output·delta.
// The weights are the same on every device, and the statistics start at 1.
func trainedOnce(t *testing.T, device compute.Backend, x, delta tensor.Tensor, build func(*model.Scope, *graph.Node) *graph.Node) map[string][]float64 {
	declare := func(g *graph.Graph, store *model.Store, x *graph.Node) *graph.Node {
		model.SetStore(g, store)
		store.SetTraining(g, true)
		return build(store.RootScope(), x)
	}
	store, trace := model.NewStore().WithRNGAlgorithm(compute.RNGPhilox), graph.NewGraph(device, "trace")
	declare(trace, store, graph.Parameter(trace, "x", x.Shape))
	variables, stream, inputs := slices.Collect(store.IterVariables()), rand.New(rand.NewPCG(11, 12)), []tensor.Tensor{x, delta}
	for _, v := range variables {
		size := v.Shape().Dimensions
		switch width := 1 / math.Sqrt(float64(v.Shape().Size()/size[0])); {
		case v.Trainable:
			inputs = append(inputs, drawing(func() float64 { return width * stream.NormFloat64() })(size...))
		case v.DType() == dtypes.Float32:
			inputs = append(inputs, drawing(func() float64 { return 1 })(size...))
		default:
			inputs = append(inputs, tensor.Zeros(v.Shape()))
		}
	}

	g := graph.NewGraph(device, "once")
	images, weighting := graph.Parameter(g, "x", x.Shape), graph.Parameter(g, "delta", delta.Shape)
	model.SetStore(g, store)
	trained, names := []*graph.Node{images}, []string{"output", "gradient of x"}
	for _, v := range variables {
		if value := v.NodeValue(g); v.Trainable {
			trained, names = append(trained, value), append(names, "gradient of "+v.Path())
		}
	}
	output := declare(g, store, images)
	outputs := append([]*graph.Node{output}, autodiff.Gradient(graph.ReduceAllSum(graph.Mul(output, weighting)), trained...)...)
	for _, v := range variables {
		if v.DType() == dtypes.Float32 {
			outputs, names = append(outputs, v.NodeValue(g)), append(names, "value of "+v.Path())
		}
	}
	testkit.Check(t, g.Compile(outputs...))
	buffers, err := testkit.Device(t, "go").Upload(inputs...)
	testkit.Check(t, err)
	named := map[string][]float64{}
	for i, result := range g.RunWithBuffers(buffers, make([]bool, len(buffers)), 0) {
		named[names[i]] = tensor.Of(tensors.MustCopyFlatData[float32](result)).Floats()
	}
	return named
}
