package models

import (
	"math"
	"slices"
	"sync"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"

	"github.com/ballast/ballast/internal/backend"
	"github.com/ballast/ballast/internal/handgrad"
	"github.com/ballast/ballast/internal/tensor"
)

// Activation is the function after each hidden layer. All but ReLU are smooth.
type Activation string

// The activations.
const (
	ReLU     Activation = "relu"
	GELU     Activation = "gelu" // xΦ(x). On the Go backend Φ has seven digits, even in float64.
	Softplus Activation = "softplus"
	Tanh     Activation = "tanh"
)

func (net layers) activate(x *graph.Node) *graph.Node {
	switch net.Activation {
	case GELU:
		return graph.Mul(graph.MulScalar(x, 0.5), graph.OnePlus(graph.Erf(graph.DivScalar(x, math.Sqrt2))))
	case Softplus:
		value := graph.Add(relu(x), graph.Log1p(graph.Exp(graph.Neg(graph.Abs(x)))))
		return handgrad.With(value, []*graph.Node{x}, func(delta *graph.Node) []*graph.Node {
			return []*graph.Node{graph.Mul(delta, graph.Sigmoid(x))}
		})
	case Tanh:
		return graph.Tanh(x)
	default:
		return relu(x)
	}
}

func (x pieces) activated(net layers) pieces {
	y := x.each(net.activate)
	for i := 0; i < len(x) && net.Activation == ReLU && suitsFusedReLU(x.first()); i++ {
		again := x[i].then(activation.Relu).again
		y[i] = piece{sync.OnceValue(func() *graph.Node { return fusedReLU(x[i].value(), again) }), again}
	}
	return y
}

// relu keeps NaN and has slope 0 at 0 on every backend, which GoMLX's own need not.
func relu(x *graph.Node) *graph.Node {
	if suitsFusedReLU(x) {
		return fusedReLU(x, func() *graph.Node { return activation.Relu(x) })
	}
	return plainReLU(x)
}

func suitsFusedReLU(x *graph.Node) bool {
	return backend.OnGo(x) && x.DType() == dtypes.Float32 && fusedReLUKeepsNaN()
}

// fusedReLU's gradient takes the result from again.
func fusedReLU(x *graph.Node, again func() *graph.Node) *graph.Node {
	return handgrad.With(activation.Relu(x), []*graph.Node{x}, func(delta *graph.Node) []*graph.Node {
		return []*graph.Node{graph.Mul(delta, graph.Sign(again()))}
	})
}

// fusedReLUKeepsNaN tries the Go backend's kernel, as that depends on the order in which the compiler
// gave a vector maximum its operands. Numbers have the same bits either way.
var fusedReLUKeepsNaN = sync.OnceValue(func() bool {
	const wholeVectorsAndATail = 131
	host, err := backend.Host()
	if err != nil {
		return false
	}
	nans := tensor.Of(slices.Repeat([]float32{float32(math.NaN())}, wholeVectorsAndATail))
	program := host.NewProgram("relu", func(g *graph.Graph) []*graph.Node {
		return []*graph.Node{activation.Relu(graph.Parameter(g, "x", nans.Shape))}
	})
	defer program.Free()
	results, err := program.Run(nil, nans)
	return err == nil && !slices.ContainsFunc(results[0].Floats(), func(y float64) bool { return !math.IsNaN(y) })
})

func plainReLU(x *graph.Node) *graph.Node {
	zero := graph.ScalarZero(x.Graph(), x.DType())
	off := graph.LessOrEqual(x, zero)
	return handgrad.IfFaster(graph.Where(off, zero, x), []*graph.Node{x}, func(delta *graph.Node) []*graph.Node {
		return []*graph.Node{graph.Where(off, zero, delta)}
	})
}
