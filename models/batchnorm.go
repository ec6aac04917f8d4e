package models

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/internal/backend"
	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/internal/team"
)

const (
	withScale, withoutScale = true, false

	batchNormEpsilon, batchNormMomentum = 1e-5, 0.1
)

// batchNorm is torch.nn.BatchNorm2d. GoMLX's own has a wrong gradient.
func (net layers) batchNorm(x pieces, scaled bool) pieces {
	like, channels := x.first(), x.channels()
	g := like.Graph()
	scale := graph.Const(g, make([]float64, channels))
	if scale = graph.OnePlus(graph.ConvertDType(scale, like.DType())); scaled {
		scale = net.variable("weight", graph.Ones, like, channels).NodeValue(g)
	}
	shift := net.variable("bias", graph.Zeros, like, channels).NodeValue(g)
	runningMean := net.variable("running_mean", graph.Zeros, like, channels).SetTrainable(false)
	runningVariance := net.variable("running_var", graph.Ones, like, channels).SetTrainable(false)
	c := newChannelwise(x)
	normalized := func(x pieces, mean, variance *graph.Node) pieces {
		gain := graph.Div(scale, graph.Sqrt(graph.AddScalar(variance, batchNormEpsilon)))
		return c.affine(x, gain, graph.Sub(shift, graph.Mul(gain, mean)))
	}
	if !net.scope.IsTraining(g) {
		return normalized(x, runningMean.NodeValue(g), runningVariance.NodeValue(g))
	}

	// Each piece is read once. Taking off the first one's mean keeps the variance from cancelling.
	origin := graph.StopGradient(graph.DivScalar(c.ofRow(c.sum(like)), float64(like.Shape().Size()/channels)))
	backend.TeamOf(origin).Place(origin, team.Shared)
	x = c.add(x, graph.Neg(origin))
	mean, meanSquare, count := c.moments(x)
	if count < 2 {
		panic(fault.Input("--model %s has batch norm, which needs a --batch-size above 1 for images this small", net.model))
	}
	variance := graph.Sub(meanSquare, graph.Square(mean))

	blend := func(old, batch *graph.Node) *graph.Node {
		return graph.Add(graph.MulScalar(old, 1-batchNormMomentum), graph.MulScalar(batch, batchNormMomentum))
	}
	runningMean.SetNodeValue(blend(runningMean.NodeValue(g), graph.Add(origin, mean)))
	runningVariance.SetNodeValue(blend(runningVariance.NodeValue(g), graph.MulScalar(variance, count/(count-1))))
	return normalized(x, mean, variance)
}
