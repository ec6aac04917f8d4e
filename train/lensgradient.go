package train

import (
	"context"
	"slices"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/internal/stats"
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
	return l.gradient(ctx, l.modeFor(l.trainer.recipe.DType, rows), l.variables, rows, nil)
}

// mode is how a lens evaluates the model.
type mode struct {
	dtype           DType
	batchStatistics bool
}

func (l *Lens) modeFor(dtype DType, rows []int32) mode {
	return mode{dtype, l.HasBatchNorm() && len(rows) > 1}
}

var gradientGraphs = map[mode]*lensGraph{
	{Float32, false}: {name: "gradient"}, {Float64, false}: {name: "gradient"}, {Float32, true}: {name: "gradient"}, {Float64, true}: {name: "gradient"},
}

// in returns a trainer that builds a mode's graphs.
func (l *Lens) in(m mode) *trainer {
	recipe := l.trainer.recipe
	recipe.DType, recipe.Dropout = m.dtype, 0
	return l.trainer.withRecipe(recipe)
}

// gradient streams the rows in batches, and adds those up in float64. Without shares the rows count alike.
func (l *Lens) gradient(ctx context.Context, m mode, variables []tensor.Tensor, rows []int32, shares []float64) (Gradient, error) {
	t, size, held := l.in(m), l.batchFor(rows), variables
	if m.batchStatistics {
		size, held = min(len(rows), t.recipe.BatchSize), append(slices.Clip(variables), tensor.Zeros(keyShape))
	}
	shape := shapes.Make(graphTypes[m.dtype], size)
	program := l.program(gradientGraphs[m], size, func(g *graph.Graph) []*graph.Node {
		weights, losses := t.evaluationOn(parameters(g, 1, t.train.tensors...), size, m.batchStatistics)
		loss := graph.ReduceAllSum(graph.Mul(losses, parameter(g, shape)))
		return append(nodes{loss}, gradient(loss, weights)...)
	})
	if shares == nil {
		shares = slices.Repeat([]float64{1 / float64(len(rows))}, len(rows))
	}
	sum := Gradient{vector: make([]float64, t.network.parameterCount())}
	err := l.runAll(ctx, program, held, (len(rows)+size-1)/size, func(call int) []tensor.Tensor {
		own := shares[call*size:]
		return []tensor.Tensor{t.slotsOf(rows, call, size), tensor.FromFloats(shape, own[:min(size, len(own))]...)}
	}, func(_ int, results []tensor.Tensor) {
		sum.Loss += results[0].Floats()[0]
		addTensors(sum.vector, 1, results[1:])
	})
	sum.Value = sum.Loss
	if decay, weights := t.recipe.WeightDecay, variables[:t.network.trained]; decay > 0 {
		sum.Value += decay / 2 * squaredNormOf(weights)
		addTensors(sum.vector, decay, weights)
	}
	sum.SquaredNorm = stats.Dot(sum.vector, sum.vector)
	return sum, err
}

// batchFor cuts rows into batches of one size, with as little padding as can be.
func (l *Lens) batchFor(rows []int32) int {
	most := l.trainer.scoringBatch()
	calls := (len(rows) + most - 1) / most
	return (len(rows) + calls - 1) / calls
}

// evaluationOn adds inputs for the variables and for a batch's rows. It returns the weights and each row's loss.
func (t *trainer) evaluationOn(examples nodes, batchSize int, training bool) (weights nodes, losses *graph.Node) {
	model := t.network.bind(examples[0].Graph(), training, 1)
	rows := parameter(examples[0].Graph(), shapes.Make(dtypes.Int32, batchSize))
	losses, _ = t.lossesOn(model, examples, batchChoice{rows: rows})(model.inputs)
	return model.inputs[:t.network.trained], losses
}

// slotsOf cuts a batch out of some rows. The last is filled up from the first.
func (t *trainer) slotsOf(rows []int32, index, batchSize int) tensor.Tensor {
	batch := make([]int32, batchSize)
	copy(batch[copy(batch, rows[index*batchSize:]):], rows)
	return tensor.Of(t.train.toSlots(batch))
}

// addTensors adds a multiple of some tensors, one after another, to a vector.
func addTensors(vector []float64, scale float64, tensors []tensor.Tensor) {
	for _, t := range tensors {
		if t.Shape.DType == dtypes.Float32 {
			stats.AddScaled(vector, scale, tensor.View[float32](t))
		} else {
			stats.AddScaled(vector, scale, tensor.View[float64](t))
		}
		vector = vector[t.Shape.Size():]
	}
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
