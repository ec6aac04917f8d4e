package train_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/train"
)

// The point nearest to three others, in the mean square, is their centre.
func ExampleSolver() {
	objective := train.Objective{
		Start:    []float64{0, 0},
		Examples: [][]float64{{0, 3}, {3, 0}, {3, 6}},
		Loss: func(weights, batch *graph.Node) *graph.Node {
			return graph.ReduceSum(graph.Square(graph.Sub(batch, graph.InsertAxes(weights, 0))), 1)
		},
	}
	recipe := train.DefaultRecipe()
	recipe.Optimizer, recipe.Steps = train.Armijo, 100
	solver, err := train.NewSolver(context.Background(), objective, recipe, train.Job{}, train.Options{})
	if err != nil {
		log.Fatal(err)
	}
	outcomes, err := solver.Solve(context.Background(), []train.Trial{{Seed: 1}})
	if err := errors.Join(err, solver.Close()); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f\n", outcomes[0].Weights)
	// Output: [2.00 3.00]
}
