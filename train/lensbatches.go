package train

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/pbnjay/memory"

	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/internal/random"
	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/internal/tensor"
)

// Batches describe the gradients g of independent minibatches.
type Batches struct {
	// Projections holds, for each random direction, every batch's gradient along it.
	Projections [][]float64
	// Lengths holds ‖g − mean g‖ for each batch, from its sketch.
	Lengths []float64
	// Variances holds ½‖g − g′‖² for each pair of batches. Its expectation is E‖g − E g‖².
	Variances []float64
}

// A sketch gives each coordinate of a vector a random sign, and adds them into so many buckets (a count
// sketch). That keeps lengths to about 2%, and exactly if there are no more coordinates than buckets.
// A prime keeps a matrix's columns out of each other's way.
const sketchSize = 1021

// directions is how many random ones a batch's gradient is projected on.
const directions = 64

var pairGraph = &lensGraph{name: "batches"}

// Batches draws pairs of minibatches of at most the training set's size, and takes their gradients as a
// step would: in training mode, with dropout, augmentation, weight decay and injected noise. Batches of
// one row repeat no row until all have been drawn. A direction is a Gaussian mix of the sketch's buckets,
// which costs one pass over a gradient, however many directions there are.
func (l *Lens) Batches(ctx context.Context, size, pairs int) (b Batches, err error) {
	recipe := l.trainer.recipe
	recipe.BatchSize = size
	t, signs := l.trainer.withRecipe(recipe), l.trainer.network.sketchSigns()
	stream := random.Stream(l.Run.Seed, probing, l.Step)
	seed, batches := stream.Uint64()+uint64(size), t.independentBatches(stream.Uint64()+uint64(size), 2*pairs)
	draw := func(batch int) []tensor.Tensor {
		return t.draw(chance{batchOrder{rows: batches[batch], batchSize: size}, seed}, batch, 1, 1)
	}
	layout, mix := draw(0), gaussianMix(signs.Shape)
	program := l.program(pairGraph, size, func(g *graph.Graph) []*graph.Node {
		examples, signs, mix := parameters(g, 1, t.train.tensors...), parameter(g, signs.Shape), parameter(g, mix.Shape)
		model := t.network.bind(g, true, 1)
		var signed, sketches nodes
		for range 2 {
			u := &update{draws: stepDraws{parameters(g, 1, layout...), graph.Const(g, int32(0))}}
			if t.begin(u, model, examples, model.inputs); recipe.Noise != (Noise{}) {
				recipe.Noise.apply(u, nil)
			}
			signed = append(signed, graph.Mul(padded(u.direction, signs.Shape()), signs))
			sketches = append(sketches, graph.ReduceSum(signed[len(signed)-1], 0))
		}
		both := graph.Stack(sketches, 0)
		return nodes{both, graph.Einsum("pk,dk->pd", both, mix), objective{}.squaredNorm(signed[:1].minus(signed[1:]))}
	})

	var sketches [][]float64
	b.Projections = make([][]float64, directions)
	held := slices.Concat([]tensor.Tensor{signs, mix}, l.variables, []tensor.Tensor{tensor.Zeros(keyShape)})
	err = l.runAll(ctx, program, held, pairs, func(pair int) []tensor.Tensor {
		return slices.Concat(draw(2*pair), draw(2*pair+1))
	}, func(_ int, results []tensor.Tensor) {
		sketches = append(sketches, results[0].Item(0).Floats(), results[0].Item(1).Floats())
		for i, projection := range results[1].Floats() {
			b.Projections[i%directions] = append(b.Projections[i%directions], projection)
		}
		b.Variances = append(b.Variances, results[2].Floats()[0]/2)
	})
	if err == nil {
		b.Lengths = distancesFromMean(sketches)
	}
	return b, err
}

// CheckBatchSize refuses a size for Lens.Batches that the model cannot take, or that the workers' memory cannot hold.
func (e *Executor) CheckBatchSize(size int) (err error) {
	t, recipe := *e.trainer, e.trainer.recipe
	recipe.BatchSize = size
	if t.scorer, err = newScorer(recipe, t.inputs); err != nil {
		return fmt.Errorf("--batch-sizes lists %d: %w", size, err)
	}
	const copiesForCurvature = 40 // Of the weights: Lanczos's vectors, and gradients in float64.
	needed, total := t.bytesPerRun()*float64(e.options.Workers)+copiesForCurvature*t.weightBytes(), float64(memory.TotalMemory())
	if total > 0 && needed > total && !e.trainer.backend.IsGPU {
		return fault.Input("--model %s with batches of %d needs about %.1f GB of memory, and this machine has %.1f GB: "+
			"lower --batch-sizes or --workers, or take a smaller model", recipe.Model, size, needed/gigabyte, total/gigabyte)
	}
	return nil
}

// independentBatches draws each batch as the recipe's sampling would, but apart from the others.
func (t *trainer) independentBatches(seed uint64, count int) [][]int32 {
	rows, size, stream := slices.Clone(t.split.Train), t.recipe.BatchSize, random.Stream(seed, probing, 0)
	batches := make([][]int32, count)
	for i := range batches {
		if size == len(rows) {
			batches[i] = rows
			continue
		}
		for place := range size {
			switch {
			case size == 1:
				place = i % len(rows)
			case t.recipe.Sampling == Replacement:
				place = 0
			}
			other := place + stream.IntN(len(rows)-place)
			rows[place], rows[other] = rows[other], rows[place]
			batches[i] = append(batches[i], rows[place])
		}
	}
	return batches
}

// sketchSigns has a column for each bucket, and at least one entry for each weight.
func (n *network) sketchSigns() tensor.Tensor {
	count, stream := n.parameterCount(), random.Stream(0, probing, 1)
	shape := shapes.Make(n.variables[0].shape.DType, (count+sketchSize-1)/sketchSize, min(count, sketchSize))
	signs := make([]float64, shape.Size())
	for i := range signs {
		signs[i] = float64(2*stream.IntN(2) - 1)
	}
	return tensor.FromFloats(shape, signs...)
}

// padded lays tensors end to end in a shape, and fills it up with zeros.
func padded(parts nodes, shape shapes.Shape) *graph.Node {
	var flat nodes
	left := shape.Size()
	for _, part := range parts {
		flat, left = append(flat, graph.Reshape(part, part.Shape().Size())), left-part.Shape().Size()
	}
	if left > 0 {
		flat = append(flat, graph.Zeros(flat[0].Graph(), shapes.Make(shape.DType, left)))
	}
	return graph.ReshapeWithShape(graph.Concatenate(flat, 0), shape)
}

// gaussianMix has a row for each direction, and a column for each of the sketch's buckets.
func gaussianMix(signs shapes.Shape) tensor.Tensor {
	mix, stream := make([]float64, directions*signs.Dim(1)), random.Stream(0, probing, 2)
	for i := range mix {
		mix[i] = stream.NormFloat64()
	}
	return tensor.FromFloats(shapes.Make(signs.DType, directions, signs.Dim(1)), mix...)
}

func distancesFromMean(vectors [][]float64) (distances []float64) {
	mean := make([]float64, len(vectors[0]))
	for _, vector := range vectors {
		stats.AddScaled(mean, 1/float64(len(vectors)), vector)
	}
	for _, vector := range vectors {
		stats.AddScaled(vector, -1, mean)
		distances = append(distances, math.Sqrt(stats.Dot(vector, vector)))
	}
	return distances
}

// Position returns the weights' sketch. The distance between two positions is that between the weights, to about 2%.
func (l *Lens) Position() []float64 {
	n := l.trainer.network
	signs := n.sketchSigns().Floats()
	sketch := make([]float64, min(n.parameterCount(), sketchSize))
	for i, weight := range flatten(l.variables[:n.trained]) {
		sketch[i%sketchSize] += signs[i] * weight
	}
	return sketch
}
