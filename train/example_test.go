package train_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/models"
	"github.com/ballast/ballast/train"
)

// line has the points of y = 2x + 1, and one far off it.
func line() *data.Set {
	points := &data.Examples{Shape: []int{1}, Values: []float64{-2, -1, 0, 1, 2, 0}, Targets: []float64{-3, -1, 1, 3, 5, 31}}
	set, err := data.FromExamples("line", data.Schema{}, points, points)
	if err != nil {
		log.Fatal(err)
	}
	return set
}

func fit(recipe train.Recipe) {
	recipe.Model, recipe.Normalize, recipe.Steps = models.Linear(), train.NormalizeNone, 1000
	result, err := train.Train(context.Background(), line(), recipe, train.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("y = %.1fx + %.1f\n", result.Weights[0].Values[0], result.Weights[1].Values[0])
}

func ExampleTrain() {
	recipe := train.DefaultRecipe()
	recipe.Loss = train.MSE
	fit(recipe)
	// Output: y = 2.0x + 6.0
}

func ExampleRecipe_UseLoss() {
	recipe := train.DefaultRecipe()
	recipe.UseLoss("pseudo-huber", func(outputs, targets *graph.Node) *graph.Node {
		return graph.ReduceMean(graph.Sqrt(graph.AddScalar(graph.Square(graph.Sub(outputs, targets)), 0.01)), 1)
	})
	fit(recipe)
	// Output: y = 2.0x + 1.0
}

func ExampleRecipe_UseOptimizer() {
	recipe := train.DefaultRecipe()
	recipe.Loss, recipe.LearningRate = train.MSE, 0.5
	recipe.UseOptimizer("adagrad", 1, func(u *train.Update) (direction []*graph.Node) {
		squares := u.Memory[0]
		for i, gradient := range u.Gradient {
			squares[i] = graph.Add(squares[i], graph.Square(gradient))
			direction = append(direction, graph.Div(gradient, graph.Sqrt(graph.AddScalar(squares[i], 1e-10))))
		}
		return direction
	})
	fit(recipe)
	// Output: y = 2.0x + 6.0
}
