package train

import (
	"cmp"
	"math"
	"slices"

	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/internal/random"
	"github.com/ballast/ballast/internal/tensor"
	"github.com/ballast/ballast/models"
)

// Objective is a plain stochastic objective: the mean, over some examples, of a loss of one vector of weights.
type Objective struct {
	Name     string      // For results and messages.
	Start    []float64   // The initial weights.
	Examples [][]float64 // All of one length.
	// Loss takes the weights and a batch, [examples, length], and returns each example's loss, [examples].
	// It must work in either float type. The audits assume that it is never negative.
	Loss func(weights, batch *graph.Node) *graph.Node
}

// asSet checks the objective, and returns its examples as a regression whose targets are never read.
func (o Objective) asSet() (*data.Set, error) {
	name := cmp.Or(o.Name, "the objective")
	switch {
	case o.Loss == nil || len(o.Start) == 0 || len(o.Examples) == 0:
		return nil, fault.Input("%s needs a Loss, a Start and at least one example", name)
	case slices.ContainsFunc(o.Examples, func(example []float64) bool { return len(example) != len(o.Examples[0]) }):
		return nil, fault.Input("%s has examples of different lengths", name)
	}
	examples := &data.Examples{Shape: []int{len(o.Examples[0])}, Values: slices.Concat(o.Examples...), Targets: make([]float64, len(o.Examples))}
	return data.FromExamples(name, data.Schema{}, examples, examples)
}

// newPlainTrainer is newTrainer for an objective, which stands in for the recipe's model and loss.
func newPlainTrainer(o Objective, set *data.Set, recipe Recipe) (t *trainer, err error) {
	if err := recipe.Check(); err != nil {
		return nil, err
	}
	if recipe.Dropout > 0 || recipe.Augment != (Augment{}) || recipe.Crop > 0 || recipe.Init != "" || recipe.LabelNoise > 0 ||
		recipe.ValidationSize > 0 || recipe.Precision != Full {
		return nil, fault.Input("an objective takes no dropout, augmentation, crop, initial file, label noise, validation rows or lower precision")
	}
	// Heavy-tailed noise may take an objective far away and back, so only overflow ends a run.
	t = &trainer{lossScale: 1e300}
	if t.split, err = set.Split(data.Sizes{Train: recipe.TrainSize, Test: 1, Seed: recipe.DataSeed}); err != nil {
		return nil, err
	}
	if recipe, err = recipe.resolve(len(t.split.Train), len(t.split.Test)); err != nil {
		return nil, err
	}
	t.split.Validation = random.Sequence(len(o.Examples)) // So all are loaded, for trials with rows of their own.
	recipe.Model, recipe.Activation, recipe.Loss, recipe.Normalize, recipe.TestSize = models.Model{}, "", "", NormalizeNone, 0
	recipe.objective, t.stages = &Objective{Loss: o.Loss}, append([]stage{leastGradient{}}, stagesOf(recipe)...)

	const valuesPerFeature = 20 // A guess at what the loss computes.
	batchBytes := float64(8 * recipe.BatchSize * len(o.Examples[0]))
	t.scorer = &scorer{recipe: recipe, inputs: preprocessing{Schema: set.Schema}, network: &network{
		variables: []variable{{"/weights", "weights", "weights", shapes.Make(graphTypes[recipe.DType], len(o.Start))}}, trained: 1,
		activationBytes: valuesPerFeature * batchBytes, largestActivation: batchBytes,
	}}
	return t, nil
}

// plainLosses is lossesOn for an objective.
func (t *trainer) plainLosses(examples, rows *graph.Node) func(variables nodes) (*graph.Node, nodes) {
	batch := graph.ConvertDType(graph.Gather(examples, graph.InsertAxes(rows, -1)), graphTypes[t.recipe.DType])
	return func(weights nodes) (*graph.Node, nodes) {
		losses := t.recipe.objective.Loss(weights[0], batch)
		if want := shapes.Make(batch.DType(), rows.Shape().Size()); !losses.Shape().Equal(want) {
			panic(fault.Input("the objective's Loss returns %s, and must return one loss for each example: %s", losses.Shape(), want))
		}
		return losses, nil
	}
}

// leastGradient keeps the smallest ‖∇f‖² of any step's batch, before noise is added. It never affects training.
type leastGradient struct{}

func (leastGradient) start(weights, _ []tensor.Tensor) []tensor.Tensor {
	return []tensor.Tensor{tensor.FromFloats(shapes.Make(weights[0].Shape.DType), math.Inf(1))}
}

func (leastGradient) apply(u *update, least nodes) nodes {
	own := u.f.squaredNorm(u.here.gradient)
	return nodes{graph.Where(graph.LessThan(own, least[0]), own, least[0])}
}
