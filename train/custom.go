package train

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/internal/tensor"
)

const customPrefix = "custom:"

// LossFunc returns each example's loss, [batch], from the outputs and the targets, both [batch, outputs].
// A class is a one-hot target. The loss must never be negative.
type LossFunc func(outputs, targets *graph.Node) *graph.Node

// UseLoss gives the recipe a loss of your own. Results and folders know it by its name.
// Before it is trained on, ballast checks that its gradient is right.
func (r *Recipe) UseLoss(name string, loss LossFunc) {
	r.Loss, r.customLoss = Loss(customPrefix+name), &loss
}

// Update is what an optimizer of your own sees of a step. Its lists have one value for each weight tensor.
type Update struct {
	Weights []*graph.Node
	// Gradient includes any weight decay and injected noise.
	Gradient []*graph.Node
	// Memory has as many lists as UseOptimizer asked for. They start at zero. What is left in them is carried to the next step.
	Memory [][]*graph.Node
	// Loss is the batch's, and Step counts from 1. Both are scalars of the weights' type.
	Loss, Step *graph.Node
}

// Rule returns the direction of a step, for each weight tensor. The weights move against it by the learning rate.
type Rule func(*Update) (direction []*graph.Node)

// UseOptimizer gives the recipe an optimizer of your own, which keeps so many values for each weight.
// It follows the recipe's LearningRate and Schedule. Results and folders know it by its name.
func (r *Recipe) UseOptimizer(name string, memory int, rule Rule) {
	r.Optimizer, r.customRule = Optimizer(customPrefix+name), &customRule{memory, rule}
}

// IsCustom reports whether the loss was set by UseLoss.
func (l Loss) IsCustom() bool { return strings.HasPrefix(string(l), customPrefix) }

// IsCustom reports whether the optimizer was set by UseOptimizer.
func (o Optimizer) IsCustom() bool { return strings.HasPrefix(string(o), customPrefix) }

func (r Recipe) isCustom() bool {
	return r.Model.IsCustom() || r.Loss.IsCustom() || r.Optimizer.IsCustom()
}

func (r Recipe) checkLossAndOptimizer() error {
	var onLoss, onOptimizer error
	if !r.Loss.IsCustom() {
		onLoss = oneOf("loss", r.Loss, CrossEntropy, MSE)
	} else if r.customLoss == nil || *r.customLoss == nil {
		onLoss = fault.Input("the loss %s needs its function, from a Go program's call of UseLoss", r.Loss)
	}
	if !r.Optimizer.IsCustom() {
		onOptimizer = oneOf("optimizer", r.Optimizer, Optimizers()...)
	} else if r.customRule == nil || r.customRule.rule == nil || r.customRule.memory < 0 {
		onOptimizer = fault.Input("the optimizer %s needs its rule and a memory of at least 0, from a Go program's call of UseOptimizer", r.Optimizer)
	}
	return cmp.Or(onLoss, onOptimizer)
}

func (r Recipe) perExampleLoss(outputs, targets *graph.Node) *graph.Node {
	if !r.Loss.IsCustom() {
		return r.Loss.perExample(outputs, targets)
	}
	losses := (*r.customLoss)(outputs, targets)
	if want := shapes.Make(outputs.DType(), outputs.Shape().Dim(0)); !losses.Shape().Equal(want) {
		panic(fault.Input("the loss %s returns %s, and must return one loss for each example: %s", r.Loss, losses.Shape(), want))
	}
	return losses
}

func (r Recipe) optimizerSpec() optimizerSpec {
	if !r.Optimizer.IsCustom() {
		return optimizers[r.Optimizer]
	}
	return optimizerSpec{optimizers[SGD].defaults, func(r Recipe) []stage { return []stage{r.customRule, scheduledStep{}} }}
}

type customRule struct {
	memory int
	rule   Rule
}

func (c *customRule) start(weights, _ []tensor.Tensor) (memory []tensor.Tensor) {
	return slices.Repeat(zerosLike(weights), c.memory)
}

func (c *customRule) apply(u *update, memory nodes) nodes {
	own := &Update{
		Weights: slices.Clone(u.here.weights), Gradient: slices.Clone(u.direction),
		Memory: slices.Collect(slices.Chunk(slices.Clone([]*graph.Node(memory)), len(u.direction))),
		Loss:   u.here.loss, Step: like(u.here.loss, graph.OnePlus(u.draws.number(drawnStep))),
	}
	u.direction = c.rule(own)
	sameShape := func(a, b *graph.Node) bool { return a != nil && a.Shape().Equal(b.Shape()) }
	next := nodes(slices.Concat(own.Memory...))
	if !slices.EqualFunc(u.direction, u.here.weights, sameShape) || !slices.EqualFunc(next, memory, sameShape) {
		panic(fault.Input("the optimizer's direction and memory must keep the weights' shapes"))
	}
	return next
}
