package audit_test

import (
	"context"
	"fmt"
	"log"

	"github.com/ballast/ballast/audit"
	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/models"
	"github.com/ballast/ballast/train"
)

func ExampleStability() {
	ctx := context.Background()
	set, err := data.Load(ctx, data.Source{Data: "mnist-small"}, data.Options{})
	if err != nil {
		log.Fatal(err)
	}
	recipe := train.DefaultRecipe()
	recipe.Model, recipe.TrainSize = models.Linear(), 500

	result, err := audit.Stability(ctx, set, recipe, audit.DefaultStabilityPlan(), train.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Stability.Distance.N, "pairs; the distance is due to:", result.Verdict.Cause)
	// Output: 128 pairs; the distance is due to: data
}

func ExampleLabels() {
	set, err := data.Load(context.Background(), data.Source{Data: "mnist-small"}, data.Options{})
	if err != nil {
		log.Fatal(err)
	}
	recipe := train.DefaultRecipe()
	recipe.TrainSize, recipe.BatchSize, recipe.LearningRate, recipe.Epochs = 200, 50, 0.05, 40
	result, err := audit.Labels(context.Background(), set, recipe, audit.LabelsPlan{Corruption: []float64{1}, Seeds: 2, FitAt: 0.999}, train.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("capacity %.1f\n", result.Capacity.Mean)
	// Output: capacity 1.0
}

func ExampleVary() {
	set, err := data.Load(context.Background(), data.Source{Data: "mnist-small"}, data.Options{})
	if err != nil {
		log.Fatal(err)
	}
	grid := audit.Grid{Kind: "memorization", Varied: "epochs", Base: train.DefaultRecipe()}
	for _, epochs := range []int{2, 20} {
		recipe := grid.Base
		recipe.TrainSize, recipe.TestSize, recipe.BatchSize, recipe.Epochs = 200, 200, 20, epochs
		grid.Variants = append(grid.Variants, audit.Variant{Name: fmt.Sprint(epochs), Set: set, Recipe: recipe})
	}
	contrast, err := audit.Vary(context.Background(), grid, train.Options{},
		func(ctx context.Context, set *data.Set, recipe train.Recipe, options train.Options) (*audit.MemorizationResult, error) {
			return audit.Memorization(ctx, set, recipe, audit.MemorizationPlan{Models: 12, Subset: 0.7}, options)
		})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("with more epochs, test accuracy is", contrast.Difference("test.accuracy", 1).Outcome)
	// Output: with more epochs, test accuracy is higher
}
