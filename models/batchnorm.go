package models

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/internal/backend"
	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/internal/handgrad"
)

const (
	withScale, withoutScale = true, false

	batchNormEpsilon, batchNormMomentum = 1e-5, 0.1
)

// batchNorm is torch.nn.BatchNorm2d. GoMLX's own has a wrong gradient.
func (net layers) batchNorm(x *graph.Node, scaled bool) *graph.Node {
	g, channels := x.Graph(), x.Shape().Dim(channelAxis)
	scale := graph.Const(g, make([]float64, channels))
	if scale = graph.OnePlus(graph.ConvertDType(scale, x.DType())); scaled {
		scale = net.variable("weight", graph.Ones, x, channels).NodeValue(g)
	}
	shift := net.variable("bias", graph.Zeros, x, channels).NodeValue(g)
	runningMean := net.variable("running_mean", graph.Zeros, x, channels).SetTrainable(false)
	runningVariance := net.variable("running_var", graph.Ones, x, channels).SetTrainable(false)
	inverseDeviation := func(variance *graph.Node) *graph.Node {
		return graph.Reciprocal(graph.Sqrt(graph.AddScalar(variance, batchNormEpsilon)))
	}

	c := newChannelwise(x)
	if !net.scope.IsTraining(g) {
		gain := graph.Mul(scale, inverseDeviation(runningVariance.NodeValue(g)))
		return c.add(c.mul(x, gain), graph.Sub(shift, graph.Mul(gain, runningMean.NodeValue(g))))
	}
	count := float64(x.Shape().Size() / channels)
	if count < 2 {
		panic(fault.Input("--model %s has batch norm, which needs a --batch-size above 1 for images this small", net.model))
	}
	mean := graph.DivScalar(c.sum(x), count)
	centred := c.add(x, graph.Neg(mean))
	variance := graph.DivScalar(c.sum(graph.Square(centred)), count)
	inverse := inverseDeviation(variance)
	gain := graph.Mul(scale, inverse)

	blend := func(old, batch *graph.Node) *graph.Node {
		return graph.Add(graph.MulScalar(old, 1-batchNormMomentum), graph.MulScalar(batch, batchNormMomentum))
	}
	runningMean.SetNodeValue(blend(runningMean.NodeValue(g), mean))
	runningVariance.SetNodeValue(blend(runningVariance.NodeValue(g), graph.MulScalar(variance, count/(count-1))))

	return handgrad.IfFaster(c.add(c.mul(centred, gain), shift), []*graph.Node{x, scale, shift}, func(delta *graph.Node) []*graph.Node {
		// With x̂ = centred·inverse: ∂x = gain·(δ − mean δ − x̂·mean(δx̂)).
		ofShift, ofScale := c.sum(delta), graph.Mul(c.sum(graph.Mul(delta, centred)), inverse)
		along := c.mul(centred, graph.DivScalar(graph.Mul(ofScale, inverse), -count))
		return []*graph.Node{c.mul(c.add(graph.Add(along, delta), graph.DivScalar(ofShift, -count)), gain), ofScale, ofShift}
	})
}

// channelwise combines images with one value for each channel. On the Go backend it works on
// rows of several pixels, which fill the vector registers and give shorter, more accurate sums.
type channelwise struct{ pixelsPerRow, channels int }

func newChannelwise(x *graph.Node) channelwise {
	const rowLength = 256
	c := channelwise{1, x.Shape().Dim(channelAxis)}
	for backend.OnGo(x) && c.pixelsPerRow*c.channels < rowLength && x.Shape().Size()%(2*c.pixelsPerRow*c.channels) == 0 {
		c.pixelsPerRow *= 2
	}
	return c
}

func (c channelwise) rows(x *graph.Node) *graph.Node {
	return graph.Reshape(x, -1, c.pixelsPerRow*c.channels)
}

func (c channelwise) sum(x *graph.Node) *graph.Node {
	return graph.ReduceSum(graph.Reshape(graph.ReduceSum(c.rows(x), 0), c.pixelsPerRow, c.channels), 0)
}

func (c channelwise) apply(operation func(a, b *graph.Node) *graph.Node, x, perChannel *graph.Node) *graph.Node {
	row := c.rows(graph.BroadcastPrefix(perChannel, c.pixelsPerRow))
	return graph.ReshapeWithShape(operation(c.rows(x), row), x.Shape())
}

func (c channelwise) add(x, perChannel *graph.Node) *graph.Node {
	return c.apply(graph.Add, x, perChannel)
}
func (c channelwise) mul(x, perChannel *graph.Node) *graph.Node {
	return c.apply(graph.Mul, x, perChannel)
}
