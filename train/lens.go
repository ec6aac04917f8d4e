package train

import (
	"context"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/internal/backend"
	"github.com/ballast/ballast/internal/tensor"
)

// Lens looks at a run's weights at one step. It is valid only during the call that is given it.
//
// It sees the objective f, the loss plus (λ/2)‖w‖², without dropout or augmentation; only Batches has those.
// Batch norm uses each batch's own statistics, as in training, except where single examples are
// measured: those get the running ones. Early in a run the two are very different functions.
// No result depends on the worker count.
type Lens struct {
	Run  Run
	Step int

	trainer   *trainer
	variables []tensor.Tensor
}

// Recipe returns the recipe as it runs, with its actual sizes and steps.
func (l *Lens) Recipe() Recipe { return l.trainer.recipe }

// Rows returns the training rows. They are in random order, so the first few are a sample.
func (l *Lens) Rows() []int32 { return slices.Clone(l.trainer.split.Train) }

// TrainsAsSeen reports whether the mean of training's gradients is the gradient of f.
// It is not under batch norm, dropout or augmentation.
func (l *Lens) TrainsAsSeen() bool {
	t := l.trainer
	return !l.HasBatchNorm() && !t.network.drawsMasks() && t.recipe.Augment == Augment{}
}

// HasBatchNorm reports whether an example's loss in training depends on the rest of its batch.
func (l *Lens) HasBatchNorm() bool { return l.trainer.network.trained < len(l.variables) }

// Cost is roughly the seconds that one core needs for the gradient of a batch. It depends on the model alone.
func (l *Lens) Cost(batchSize int) float64 {
	const perCall, perWeight, perProduct, perActivationByte = 3e-5, 6e-10, 1.5e-11, 5e-10
	t := l.trainer
	weights := float64(t.network.parameterCount())
	perRow := perProduct*weights + perActivationByte*t.network.activationBytes/float64(t.recipe.BatchSize)
	return perCall + perWeight*weights + perRow*float64(batchSize)
}

// A lensGraph is a kind of program.
type lensGraph struct{ name string }

func (l *Lens) program(kind *lensGraph, batchSize int, build func(*graph.Graph) []*graph.Node) *backend.Program {
	return l.trainer.program(scorerKey{lens: kind, batchSize: batchSize}, kind.name, build)
}

// runAll runs a program count times, on the examples, the held tensors and each call's own inputs.
// Cores that no run is using help. take gets the results one at a time and in order, so sums repeat.
func (l *Lens) runAll(ctx context.Context, program *backend.Program, held []tensor.Tensor, count int,
	inputs func(call int) []tensor.Tensor, take func(call int, results []tensor.Tensor),
) error {
	t := l.trainer
	resident, err := t.backend.Upload(held...)
	if err != nil {
		return err
	}
	defer resident.Free()

	mayTake := make([]*promise[struct{}], count+1)
	for call := range mayTake {
		mayTake[call] = newPromise[struct{}]()
	}
	mayTake[0].keep(struct{}{}, nil)
	return t.shareOut(ctx, count, func(ctx context.Context, call int) error {
		results, err := program.Run(slices.Concat(t.train.buffers, resident), inputs(call)...)
		if err == nil {
			_, err = mayTake[call].wait(ctx)
		}
		if err == nil {
			take(call, results)
			mayTake[call+1].keep(struct{}{}, nil)
		}
		return err
	})
}

// withRecipe returns a trainer of the same data and model under another batch size, type or dropout.
// It only builds graphs and draws their inputs.
func (t *trainer) withRecipe(recipe Recipe) *trainer {
	view, network := *t, *t.network
	view.scorer = &scorer{recipe: recipe, inputs: t.inputs, network: &network, backend: t.backend}
	network.config.BFloat16 = network.config.BFloat16 && recipe.DType == Float32
	network.config.Dropout, network.variables = recipe.Dropout, slices.Clone(network.variables)
	for i := range network.variables {
		network.variables[i].shape.DType = graphTypes[recipe.DType]
	}
	return &view
}
