package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"
	gomlxtrain "github.com/gomlx/gomlx/ml/train"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/fault"
)

// traceCustom calls a custom model, and refuses what training would silently ignore.
func (n *network) traceCustom(store *model.Store, x *graph.Node) (err error) {
	defer func() {
		var paths []string
		for v := range store.IterVariables() {
			paths = append(paths, v.Path())
		}
		if err != nil {
			err = fault.Input("the model %s cannot be used: %w%s", n.model, err, batchNormCure(paths))
		}
	}()
	defer fault.Recover(&err)
	outputs, want := n.model.Build(store.RootScope(), x, n.config), shapes.Make(x.DType(), x.Shape().Dim(0), n.config.Outputs)
	switch {
	case outputs == nil || !outputs.Shape().Equal(want):
		return fmt.Errorf("for an input of %s it must return %s", x.Shape(), want)
	case gomlxtrain.TotalLoss(x.Graph()) != nil:
		return errors.New("it adds a loss or a regularizer of its own, which would be ignored: use the recipe's WeightDecay or UseLoss")
	}
	return nil
}

func (n *network) checkVariables() error {
	for _, v := range n.variables {
		if v.shape.DType != n.batch.DType {
			return fault.Input("the model %s has the variable %s of type %s: give it the input's type, x.DType(), as its gradient is checked in float64", n.model, v.name, v.shape.DType)
		}
	}
	if n.trained == 0 {
		return fault.Input("the model %s has no variable to train", n.model)
	}
	return nil
}

func batchNormCure(variables []string) string {
	if !slices.ContainsFunc(variables, func(path string) bool { return strings.HasSuffix(path, "avg_weight") }) {
		return ""
	}
	return "; GoMLX's norm.BatchNorm has a wrong gradient, or none: use ballast's models.BatchNorm in its place"
}

func (n *network) paths() (paths []string) {
	for _, v := range n.variables {
		paths = append(paths, v.path)
	}
	return paths
}

// cure names the faulty GoMLX layers that the model seems to use.
func (n *network) cure() (text string) {
	for _, v := range n.variables {
		if v.shape.Rank() > 2 {
			text = "; GoMLX's convolutions have a wrong gradient for kernels of even size, and for padded ones of size 1: use an odd size, or ballast's models.Conv"
		}
	}
	return cmp.Or(batchNormCure(n.paths()), text, "; look for StopGradient, a custom gradient, or a step that is not differentiable")
}

// vet proves what a Go program brought, on a few rows: that it repeats, and that its gradient is right.
func vet(ctx context.Context, set *data.Set, recipe Recipe, options Options) error {
	const rows, tolerance = 4, 1e-4
	recipe.TrainSize, recipe.TestSize, recipe.ValidationSize, recipe.BatchSize = min(rows, set.Train.Len()-1), 1, 0, rows
	options = Options{Backend: options.Backend, Workers: 1}
	var hashes [2]string
	for i := range hashes {
		short := recipe
		short.Steps, short.AverageFrom, short.ChooseIterate = 2, nil, 0
		e, err := NewExecutor(ctx, set, short, Job{isVetting: true}, options)
		if err != nil {
			return err
		}
		if hashes[i], err = e.trainer.numerics(ctx); err == nil {
			var start state
			var scores Scores
			if start, err = e.trainer.start(Run{Change: Base}); err == nil {
				scores, err = e.trainer.score(ctx, start.variables, e.trainer.train, e.Split().Train)
			}
			hashes[i] += fmt.Sprint(scores.Losses)
		}
		if err = errors.Join(err, e.Close()); err != nil {
			return cmp.Or(ctx.Err(), fault.Input("%s with %s and %s cannot be trained and scored: %w%s", recipe.Model, recipe.Loss, recipe.Optimizer, err, batchNormCure(e.trainer.network.paths())))
		}
	}
	if hashes[0] != hashes[1] {
		return fault.Input("%s with %s and %s does not repeat, so no audit of it would mean anything: "+
			"draw every random number from the scope, and none from Go's generators, the clock or a map's order", recipe.Model, recipe.Loss, recipe.Optimizer)
	}
	if !recipe.Model.IsCustom() && !recipe.Loss.IsCustom() {
		return nil
	}
	var relative float64
	var n *network
	for range 2 { // Once, the difference may cross a kink.
		var err error
		if relative, n, err = gradientError(ctx, set, recipe, options, true); err != nil || relative < tolerance {
			return err
		}
		recipe.Seed++
	}
	return fault.Input("the gradient of %s under %s is wrong, by %.2g of its length against finite differences%s", recipe.Model, recipe.Loss, relative, n.cure())
}

// vetOnce is for an executor that has its pool's turn.
func (e *Executor) vetOnce(ctx context.Context, set *data.Set) error {
	r := e.trainer.recipe
	key := fmt.Sprint(r.Model, r.Loss, r.Optimizer)
	if !r.isCustom() || e.job.isVetting || e.pool.vetted[key] {
		return nil
	}
	err := vet(ctx, set, r, e.options)
	e.pool.vetted[key] = err == nil
	return err
}
