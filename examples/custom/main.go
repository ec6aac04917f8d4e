// This program audits a convolutional model of its own, on its own slices.
package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers"
	"github.com/gomlx/gomlx/ml/model"

	"github.com/ballast/ballast/audit"
	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/models"
	"github.com/ballast/ballast/report"
	"github.com/ballast/ballast/train"
)

func network(scope *model.Scope, x *graph.Node) *graph.Node {
	x = graph.TransposeAllAxes(x, 0, 2, 3, 1) // GoMLX's layers take the channels last.
	x = layers.Convolution(scope.In("conv"), x).Channels(8).KernelSize(3).Done()
	x = graph.Tanh(models.BatchNorm(scope.In("norm"), x))
	return layers.NewDense(scope.In("dense"), graph.Reshape(x, x.Shape().Dim(0), -1), 2).WithBias(true).Done()
}

func main() {
	set, err := data.FromExamples("stripes", data.Schema{Classes: []string{"across", "down"}}, stripes(600), nil)
	if err != nil {
		log.Fatal(err)
	}
	recipe := train.DefaultRecipe()
	recipe.Model, recipe.BatchSize = models.Custom("network", network), 32
	result, err := audit.Stability(context.Background(), set, recipe, audit.DefaultStabilityPlan(), train.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(report.Text(result))
}

// stripes stands for your data: noisy 8×8 images.
func stripes(count int) *data.Examples {
	examples, noise := &data.Examples{Shape: []int{1, 8, 8}}, rand.New(rand.NewPCG(1, 2))
	for row := range count {
		for pixel := range 64 {
			examples.Values = append(examples.Values, float64([]int{pixel / 8, pixel}[row%2]%2)+2*noise.NormFloat64())
		}
		examples.Labels = append(examples.Labels, int32(row%2))
	}
	return examples
}
