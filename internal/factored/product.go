package factored

import (
	"strings"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/internal/backend"
)

// Layout says where the examples are in a layer's output.
type Layout bool

// The layouts. The weights' gradient needs δ in Columns, and the Go backend is slow to transpose.
const (
	Rows    Layout = false
	Columns Layout = true
)

// MixExamples replaces y's examples by combinations of them, one for each row of the matrix.
func (l Layout) MixExamples(matrix, y *graph.Node) *graph.Node {
	if l == Columns {
		return Einsum("oc,bc->ob", y, matrix)
	}
	return Einsum("bc,co->bo", matrix, y)
}

// To returns y in another layout.
func (l Layout) To(other Layout, y *graph.Node) *graph.Node {
	if l == other {
		return y
	}
	return graph.Transpose(y, -2, -1)
}

// weightGradient is δᵀX. GoMLX's own form transposes both factors, and then takes a slow kernel for small batches.
func (l Layout) weightGradient(delta, x *graph.Node) *graph.Node {
	const worthTheReshapes, kernelColumns = 1 << 13, 32
	delta = l.To(Columns, delta)
	if outputs, inputs := delta.Shape().Dim(-2), x.Shape().Dim(-1); x.DType() != dtypes.Float32 || outputs*inputs < worthTheReshapes || inputs < kernelColumns {
		return Einsum("ob,bi->oi", delta, x)
	}
	return backend.StoredProduct(delta, x)
}

// Einsum takes an equation for one run's matrices. In a stack of runs it applies to each.
func Einsum(equation string, a, b *graph.Node) *graph.Node {
	if a.Rank() == 3 {
		equation = "s" + strings.NewReplacer(",", ",s", ">", ">s").Replace(equation)
	}
	return graph.Einsum(equation, a, b)
}

// Scaled multiplies each run's part of x by that run's scale.
func Scaled(x, scale *graph.Node) *graph.Node {
	for scale.Rank() > 0 && scale.Rank() < x.Rank() {
		scale = graph.InsertAxes(scale, -1)
	}
	return graph.Mul(x, scale)
}
