package models

import (
	"slices"

	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"github.com/ballast/ballast/internal/backend"
	"github.com/ballast/ballast/internal/factored"
	"github.com/ballast/ballast/internal/handgrad"
	"github.com/ballast/ballast/internal/team"
)

// dense is torch.nn.Linear.
func (net layers) dense(x *graph.Node, outputs int, bias bool) *graph.Node {
	return net.denseFrom(net.uniform(x.Shape().Dim(-1)), x, outputs, bias, factored.Rows, factored.Rows)
}

// denseFrom takes x in one layout and gives its output in another. It goes from columns only to rows.
func (net layers) denseFrom(start model.VariableInitializer, x *graph.Node, outputs int, bias bool, from, to factored.Layout) *graph.Node {
	stack, inputs, batchAxis := x.Shape().Dimensions[:x.Rank()-2], x.Shape().Dim(-1), x.Rank()-2
	product := func(x, weight *graph.Node) *graph.Node { return matrixProduct(x, weight, to) }
	if from == factored.Columns {
		inputs, product = x.Shape().Dim(-2), productOfColumns
	} else if to == factored.Columns {
		batchAxis++
	}
	y := net.multiply(x, net.variable("weight", start, x, slices.Concat(stack, []int{outputs, inputs})...).NodeValue(x), product)
	if bias {
		y = graph.Add(y, graph.InsertAxes(net.variable("bias", start, x, slices.Concat(stack, []int{outputs})...).NodeValue(x), batchAxis))
	}
	return y
}

// suitsColumns reports whether a network's only hidden layer is better kept with an example in each column.
// The backward pass then transposes the last layer's weights in place of δ. Dropout's masks are drawn for rows.
func (net layers) suitsColumns(x *graph.Node) bool {
	const kernelColumns = 32
	batch := x.Shape().Dim(-2)
	return backend.OnGo(x) && net.scope.IsTraining(x.Graph()) && net.Dropout == 0 && batch%kernelColumns == 0 && batch >= 3*net.Outputs
}

// matrixProduct is x·weightᵀ, in the layout.
func matrixProduct(x, weight *graph.Node, layout factored.Layout) *graph.Node {
	if bands := factored.BandsOf(weight); bands != nil {
		return productInBands(x, bands, layout)
	}
	if b, isInBlocks := factored.BlocksFor(weight); isInBlocks {
		return graph.Add(matrixProduct(b.Whole, b.Weights[0], layout), repeatExamples(matrixProduct(b.Distinct, b.Weights[1], layout), b, layout))
	}
	y := layout.Product(x, weight)
	return handgrad.IfFaster(y, []*graph.Node{x, weight}, func(delta *graph.Node) []*graph.Node {
		return []*graph.Node{factored.Einsum("bo,oi->bi", layout.To(factored.Rows, delta), weight), layout.Gradient(x, weight, y, delta)}
	})
}

// productInBands gives each thread some of the layer's outputs.
func productInBands(x *graph.Node, bands []*graph.Node, layout factored.Layout) *graph.Node {
	outputs, axis := make([]*graph.Node, len(bands)), 1
	for i, band := range bands {
		outputs[i] = placed(matrixProduct(x, band, layout), team.Share(i)/team.Share(len(bands)))
	}
	if layout == factored.Columns {
		axis = 0
	}
	return placed(graph.Concatenate(outputs, axis), team.Shared)
}

// productOfColumns is xᵀ·weightᵀ.
func productOfColumns(x, weight *graph.Node) *graph.Node {
	transposed := func(x *graph.Node) *graph.Node { return graph.Transpose(x, -2, -1) }
	return transposed(handgrad.With(factored.Einsum("oi,ib->ob", weight, x), []*graph.Node{x, weight}, func(delta *graph.Node) []*graph.Node {
		return []*graph.Node{factored.Einsum("io,ob->ib", transposed(weight), delta), factored.Einsum("ob,ib->oi", delta, x)}
	}))
}

// repeatExamples spreads the distinct examples' outputs over the batch. They are few, so a product beats all but the gathering of rows.
func repeatExamples(y *graph.Node, b factored.Blocks, layout factored.Layout) *graph.Node {
	numbers := graph.Iota(y.Graph(), shapes.Make(b.Places.DType(), b.Distinct.Shape().Dim(0), 1), 0)
	isAt := graph.ConvertDType(graph.Equal(numbers, graph.Reshape(b.Places, 1, -1)), y.DType())
	var repeated *graph.Node
	if layout == factored.Columns {
		repeated = graph.Einsum("or,rb->ob", y, isAt)
	} else {
		repeated = graph.Gather(y, b.Places)
	}
	return handgrad.With(repeated, []*graph.Node{y}, func(delta *graph.Node) []*graph.Node {
		return []*graph.Node{layout.MixExamples(isAt, delta)}
	})
}
