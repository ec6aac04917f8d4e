package models

import (
	"math"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"
)

// layers adds layers under one scope of a model.
type layers struct {
	scope *model.Scope
	Config
	model string // For messages.
	batch int    // For images in pieces.
	// takesTiles is set where what follows a convolution can do with its result as it is: see tiled.
	takesTiles bool
}

const withBias, withoutBias = true, false

func (net layers) in(format string, args ...any) layers {
	net.scope = net.scope.In(format, args...)
	return net
}

func (net layers) variable(name string, start model.VariableInitializer, like *graph.Node, dimensions ...int) *model.Variable {
	return net.scope.WithInitializer(start).VariableWithShape(name, shapes.Make(like.DType(), dimensions...))
}

// uniform is PyTorch's default for weights and biases: uniform on ±1/√fanIn.
func (net layers) uniform(fanIn int) model.VariableInitializer {
	bound := 1 / math.Sqrt(float64(fanIn))
	return func(g *graph.Graph, shape shapes.Shape) *graph.Node {
		return graph.AddScalar(graph.MulScalar(net.scope.RandomUniform(g, shape), 2*bound), -bound)
	}
}

// multiply applies a product in the precision asked for.
func (net layers) multiply(x, weight *graph.Node, product func(x, weight *graph.Node) *graph.Node) *graph.Node {
	if !net.BFloat16 {
		return product(x, weight)
	}
	return graph.ConvertDType(product(graph.ConvertDType(x, dtypes.BFloat16), graph.ConvertDType(weight, dtypes.BFloat16)), x.DType())
}

// dropout is torch.nn.Dropout. Its masks come from the store's random state.
func (net layers) dropout(x *graph.Node) *graph.Node {
	g := x.Graph()
	if net.Dropout == 0 || !net.scope.IsTraining(g) {
		return x
	}
	kept := graph.GreaterOrEqual(net.scope.RandomUniform(g, x.Shape()), graph.Scalar(g, x.DType(), net.Dropout))
	return graph.Mul(x, graph.Where(kept, graph.Scalar(g, x.DType(), 1/(1-net.Dropout)), graph.ScalarZero(g, x.DType())))
}

func (net layers) flatten(x *graph.Node) *graph.Node {
	if net.Stacked {
		return graph.Reshape(x, x.Shape().Dim(0), x.Shape().Dim(1), -1)
	}
	return graph.Reshape(x, x.Shape().Dim(0), -1)
}
