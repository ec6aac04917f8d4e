package train

import (
	"context"
	"slices"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/internal/tensor"
)

// Gradient describes the objective on some rows.
type Gradient struct {
	Loss        float64 // Without weight decay.
	Value       float64 // f
	SquaredNorm float64 // ‖∇f‖²

	vector []float64
}

// Gradient returns the mean objective's gradient over some rows; over Rows, the full gradient.
func (l *Lens) Gradient(ctx context.Context, rows []int32) (Gradient, error) {
	return l.gradient(ctx, l.trainer, l.variables, rows, nil)
}

var gradientGraphs = map[DType]*lensGraph{Float32: {name: "gradient"}, Float64: {name: "gradient64"}}

// gradient streams the rows in batches, and adds those up in float64. Without shares the rows count alike.
func (l *Lens) gradient(ctx context.Context, t *trainer, variables []tensor.Tensor, rows []int32, shares []float64) (Gradient, error) {
	size := l.batchFor(rows)
	shape := shapes.Make(graphTypes[t.recipe.DType], size)
	program := l.program(gradientGraphs[t.recipe.DType], size, func(g *graph.Graph) []*graph.Node {
		weights, losses := t.evaluationOn(parameters(g, 1, t.train.tensors...), size)
		loss := graph.ReduceAllSum(graph.Mul(losses, parameter(g, shape)))
		return append(nodes{loss}, gradient(loss, weights)...)
	})
	if shares == nil {
		shares = slices.Repeat([]float64{1 / float64(len(rows))}, len(rows))
	}
	sum := Gradient{vector: make([]float64, t.network.parameterCount())}
	err := l.runAll(ctx, program, variables, (len(rows)+size-1)/size, func(call int) []tensor.Tensor {
		own := shares[call*size:]
		return []tensor.Tensor{t.slotsOf(rows[call*size:], size), tensor.FromFloats(shape, own[:min(size, len(own))]...)}
	}, func(_ int, results []tensor.Tensor) {
		sum.Loss += results[0].Floats()[0]
		addTensors(sum.vector, 1, results[1:])
	})
	sum.Value = sum.Loss
	if decay, weights := t.recipe.WeightDecay, variables[:t.network.trained]; decay > 0 {
		sum.Value += decay / 2 * squaredNormOf(weights)
		addTensors(sum.vector, decay, weights)
	}
	sum.SquaredNorm = innerProduct(sum.vector, sum.vector)
	return sum, err
}

// batchFor cuts rows into batches of one size, with as little padding as can be.
func (l *Lens) batchFor(rows []int32) int {
	most := l.trainer.scoringBatch()
	calls := (len(rows) + most - 1) / most
	return (len(rows) + calls - 1) / calls
}

// evaluationOn adds inputs for the variables and for a batch's rows. It returns the weights and each
// row's loss in evaluation mode.
func (t *trainer) evaluationOn(examples nodes, batchSize int) (weights nodes, losses *graph.Node) {
	model := t.network.bind(examples[0].Graph(), false, 1)
	rows := parameter(examples[0].Graph(), shapes.Make(dtypes.Int32, batchSize))
	losses, _ = t.lossesOn(model, examples, batchChoice{rows: rows})(model.inputs)
	return model.inputs[:t.network.trained], losses
}

// slotsOf takes the first rows for a batch, and repeats the first if there are too few.
func (t *trainer) slotsOf(rows []int32, batchSize int) tensor.Tensor {
	batch := slices.Repeat(rows[:1], batchSize)
	copy(batch, rows)
	return tensor.Of(t.train.toSlots(batch))
}

// addTensors adds a multiple of some tensors, one after another, to a vector.
func addTensors(vector []float64, scale float64, tensors []tensor.Tensor) {
	for _, t := range tensors {
		if t.Shape.DType == dtypes.Float32 {
			addScaled(vector, scale, tensor.View[float32](t))
		} else {
			addScaled(vector, scale, tensor.View[float64](t))
		}
		vector = vector[t.Shape.Size():]
	}
}

func addScaled[T float32 | float64](to []float64, scale float64, values []T) {
	to = to[:len(values)]
	for i, value := range values {
		to[i] += scale * float64(value)
	}
}

// innerProduct sums in order, which gonum's does not promise.
func innerProduct(x, y []float64) (sum float64) {
	y = y[:len(x)]
	for i, value := range x {
		sum += value * y[i]
	}
	return sum
}

func squaredNormOf(tensors []tensor.Tensor) (sum float64) {
	for _, t := range tensors {
		sum += t.SquaredNorm()
	}
	return sum
}

// unflatten undoes flatten, into the shapes of a network's first variables.
func (n *network) unflatten(values []float64) (tensors []tensor.Tensor) {
	for _, v := range n.variables {
		if len(values) > 0 {
			tensors, values = append(tensors, tensor.FromFloats(v.shape, values[:v.shape.Size()]...)), values[v.shape.Size():]
		}
	}
	return tensors
}
