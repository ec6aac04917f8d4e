package train

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/random"
	"github.com/ballast/ballast/internal/tensor"
)

// GradientError returns the relative error of the gradient that the recipe's model and loss give
// on its first batch, against a central difference in float64 along a random direction.
// It is under 1e-5 for a right gradient. Keep the batch and the images small.
func GradientError(ctx context.Context, set *data.Set, recipe Recipe, options Options) (float64, error) {
	relative, _, err := gradientError(ctx, set, recipe, options, false)
	return relative, err
}

// gradientError can move the initial weights a little first, since a layer that starts at zero hides the gradients before it.
func gradientError(ctx context.Context, set *data.Set, recipe Recipe, options Options, moved bool) (_ float64, _ *network, err error) {
	plain := DefaultRecipe()
	plain.Model, plain.Activation, plain.Dropout, plain.Loss = recipe.Model, recipe.Activation, recipe.Dropout, recipe.Loss
	plain.Crop, plain.Normalize, plain.BatchSize = recipe.Crop, recipe.Normalize, recipe.BatchSize
	plain.customLoss, plain.TrainSize, plain.TestSize = recipe.customLoss, recipe.TrainSize, recipe.TestSize
	plain.DType, plain.Optimizer, plain.LearningRate = Float64, SGD, 1
	e, err := NewExecutor(ctx, set, plain, Job{isVetting: true}, Options{Backend: options.Backend, Stack: options.Stack})
	if err != nil {
		return 0, nil, err
	}
	defer func() { err = errors.Join(err, e.Close()) }()
	t, base := e.trainer, Run{Change: Base}
	start, err := t.start(base)
	if err != nil {
		return 0, nil, err
	}
	// The first step, at a rate of 1, shows the loss and the gradient wherever it starts.
	stepFrom := func(weights []float64) (loss float64, next []float64) {
		variables := slices.Concat(t.network.unflatten(weights), start.variables[t.network.trained:])
		s, stepErr := t.advance(ctx, t.startAt(variables), t.chanceOf(base), 1)
		err = errors.Join(err, stepErr)
		return s.watch.value(watchLast), flatten(s.variables[:t.network.trained])
	}
	weights := flatten(start.variables[:t.network.trained])
	direction, stream := make([]float64, len(weights)), random.Stream(recipe.Seed, random.Nudge, 0)
	for i := range direction {
		if direction[i] = stream.NormFloat64(); moved {
			weights[i] += 0.01 * stream.NormFloat64()
		}
	}
	const h = 1e-8 // Small enough that hardly any ReLU switches.
	_, next := stepFrom(weights)
	above, _ := stepFrom(floats.AddScaledTo(make([]float64, len(weights)), weights, h, direction))
	below, _ := stepFrom(floats.AddScaledTo(make([]float64, len(weights)), weights, -h, direction))
	gradient := floats.SubTo(next, weights, next)
	return math.Abs(floats.Dot(gradient, direction)-(above-below)/(2*h)) / floats.Norm(gradient, 2), t.network, err
}

func flatten(tensors []tensor.Tensor) (values []float64) {
	for _, t := range tensors {
		values = append(values, t.Floats()...)
	}
	return values
}
