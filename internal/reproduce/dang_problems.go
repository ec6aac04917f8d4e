package reproduce

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/audit"
	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/random"
	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/internal/tensor"
	"github.com/ballast/ballast/models"
	"github.com/ballast/ballast/train"
)

func newDangRepeats(count int) dangRepeats {
	diverged := []float64{math.Inf(1)}
	return dangRepeats{slices.Repeat(diverged, count), slices.Repeat(diverged, count)}
}

func squaredProduct(theta, batch *graph.Node) *graph.Node {
	return graph.Square(graph.Reshape(graph.Einsum("oi,bi->ob", graph.InsertAxes(theta, 0), batch), -1))
}

// dangQuadratic follows Raj et al. (2023): the loss is (θ·x)², and the gap is measured with |θ·x|, which has a mean.
func dangQuadratic(l *lab) *dangProblem {
	const dimensions, population, steps, noiseScale = 20, 10_000, 400, 0.1
	repeats, stream := l.ifQuick(20, 200), random.Stream(0, madeUp, 2)
	l.note(fmt.Sprintf("The quadratic is (θ·x)² in %d dimensions, with x uniform and of unit variance: %d full-batch steps from 0, noise of scale %v, "+
		"and %d repeats that each draw their rows from a population of %d. Its gap is in |θ·x|.", dimensions, steps, noiseScale, repeats, population))
	objective := train.Objective{Name: "quadratic", Start: make([]float64, dimensions), Loss: squaredProduct}
	for range population {
		x := make([]float64, dimensions)
		for i := range x {
			x[i] = math.Sqrt(12) * (stream.Float64() - 0.5)
		}
		objective.Examples = append(objective.Examples, x)
	}
	risk := func(theta []float64, rows []int32) (sum float64) {
		for _, row := range rows {
			sum += math.Abs(stats.Dot(theta, objective.Examples[row]))
		}
		return sum / float64(len(rows))
	}
	return &dangProblem{name: "quadratic", gap: "Population minus training mean of |θ·x|", part: func(name string, s dangSetting, into *dangRepeats) train.Part {
		recipe := s.recipe(noiseScale, steps)
		recipe.BatchSize = recipe.TrainSize
		return solverPart(name, 2*repeats, 1, objective, recipe, func(ctx context.Context, solver *train.Solver) error {
			var trials []train.Trial
			for repeat := range repeats { // The neighbour has the next row in place of the first.
				rows := random.Permutation(random.Stream(1, madeUp, repeat), population)[:recipe.TrainSize+1]
				trials = append(trials, train.Trial{Seed: uint64(repeat), Rows: rows[:recipe.TrainSize]},
					train.Trial{Seed: uint64(repeat), Rows: slices.Concat(rows[recipe.TrainSize:], rows[1:recipe.TrainSize])})
			}
			outcomes, err := solver.Solve(ctx, trials)
			*into = newDangRepeats(repeats)
			for i := range len(outcomes) / 2 {
				if base, neighbor := outcomes[2*i].Weights, outcomes[2*i+1].Weights; base != nil && neighbor != nil {
					squared, _ := tensor.Compare(tensor.Of(base), tensor.Of(neighbor))
					into.gaps[i], into.distances[i] = risk(base, random.Sequence(population))-risk(base, trials[2*i].Rows), math.Sqrt(squared)
				}
			}
			return err
		})
	}}
}

// dangMLP is the stability audit of a small smooth network. A repeat is a seed, with the mean distance of its neighbours.
func dangMLP(ctx context.Context, l *lab) (*dangProblem, error) {
	const noiseScale = 0.005
	steps := l.ifQuick(200, 400)
	plan := audit.StabilityPlan{Neighbors: l.ifQuick(1, 2), Seeds: l.ifQuick(6, 20)}
	l.note(fmt.Sprintf("The MLP is mlp:16 with tanh, on the central 20×20 pixels of MNIST: %d steps of 50 rows, noise of scale %v, and one training set "+
		"for each n. Seeds: %d. Neighbours of each: %d. Its gap is in the error rate.", steps, noiseScale, plan.Seeds, plan.Neighbors))
	set, err := data.Load(ctx, data.Source{Data: "mnist-small"}, l.DataOptions)
	return &dangProblem{name: "mlp", gap: "Test minus training error", part: func(name string, s dangSetting, into *dangRepeats) train.Part {
		recipe := s.recipe(noiseScale, steps)
		recipe.Model, recipe.Activation, recipe.Crop, recipe.BatchSize = models.MLP(16), models.Tanh, 20, 50
		return train.Part{Name: name, Runs: plan.Seeds * (1 + plan.Neighbors), Cost: 5, Do: func(ctx context.Context, options train.Options) error {
			*into = newDangRepeats(plan.Seeds)
			result, err := audit.Stability(ctx, set, recipe, plan, options)
			if err != nil {
				return unlessDiverged(err)
			}
			distances := make([][]float64, plan.Seeds)
			for _, neighbor := range result.Neighbors {
				distances[neighbor.Seed] = append(distances[neighbor.Seed], neighbor.Distance)
			}
			for _, base := range result.Bases {
				if own := distances[base.Seed]; len(own) == plan.Neighbors {
					into.gaps[base.Seed], into.distances[base.Seed] = *base.Train.Accuracy-*base.Test.Accuracy, stats.Mean(own)
				}
			}
			return nil
		}}
	}}, err
}
