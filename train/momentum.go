package train

import (
	"math"
	"slices"

	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/internal/factored"
	"github.com/ballast/ballast/internal/tensor"
)

// heavyBall is torch.optim.SGD's momentum, v ← μv + g. The direction is v or, for Nesterov's, g + μv.
type heavyBall struct {
	momentum  float64
	lookAhead bool
}

func (heavyBall) start(weights, _ []tensor.Tensor) []tensor.Tensor { return zerosLike(weights) }

func (h heavyBall) apply(u *update, velocity nodes) nodes {
	gradient, momentum := u.direction, constant(u.here.loss, h.momentum)
	velocity = gradient.plus(momentum, velocity)
	if u.direction = velocity; h.lookAhead {
		u.direction = gradient.plus(momentum, velocity)
	}
	return velocity
}

// adam is torch.optim.Adam with its default β₁, β₂ and ε.
type adam struct{}

func (adam) start(weights, _ []tensor.Tensor) []tensor.Tensor {
	return slices.Concat(zerosLike(weights), zerosLike(weights))
}

func (adam) apply(u *update, memory nodes) nodes {
	const beta1, beta2, epsilon = 0.9, 0.999, 1e-8
	count := len(u.direction)
	debias := func(beta float64) *graph.Node { // 1/(1 − βᵗ)
		decayed := graph.Exp(graph.MulScalar(graph.OnePlus(u.draws.number(drawnStep)), math.Log(beta)))
		return like(u.here.loss, graph.Reciprocal(graph.OneMinus(decayed)))
	}
	direction, moments := make(nodes, count), make(nodes, 2*count)
	for i, g := range u.direction {
		mean := graph.Add(graph.MulScalar(memory[i], beta1), graph.MulScalar(g, 1-beta1))
		square := graph.Add(graph.MulScalar(memory[count+i], beta2), graph.MulScalar(graph.Square(g), 1-beta2))
		direction[i] = graph.Div(factored.Scaled(mean, debias(beta1)), graph.AddScalar(graph.Sqrt(factored.Scaled(square, debias(beta2))), epsilon))
		moments[i], moments[count+i] = mean, square
	}
	u.direction = direction
	return moments
}

// ifMoved is 1 if the step rule took a step, and otherwise 0: a failed search moves nothing at all.
func (u *update) ifMoved() *graph.Node { return graph.Sign(u.stepSize) }

// polyak adds μ(wₖ − wₖ₋₁) to a line search's step (Vaswani et al. 2019).
type polyak struct{ momentum float64 }

func (polyak) start(weights, _ []tensor.Tensor) []tensor.Tensor { return weights }

func (p polyak) apply(u *update, previous nodes) nodes {
	u.next = u.next.plus(graph.MulScalar(u.ifMoved(), p.momentum), u.here.weights.minus(previous))
	return u.here.weights
}

// fista extrapolates from a line search's last two results y: w = yₖ + (λ − 1)/λ′·(yₖ − yₖ₋₁), with
// λ′ = (1 + √(1 + 4λ²))/2. Left alone it oscillates, so λ restarts at 1 whenever yₖ − yₖ₋₁ points
// uphill (O'Donoghue and Candès 2015).
type fista struct{}

func (fista) start(weights, _ []tensor.Tensor) []tensor.Tensor {
	return append(slices.Clone(weights), tensor.FromFloats(shapes.Make(weights[0].Shape.DType), 1))
}

func (fista) apply(u *update, memory nodes) nodes {
	last := len(memory) - 1
	result := u.next
	change := result.minus(memory[:last])
	uphill := graph.GreaterThan(u.f.dot(u.here.gradient, change), constant(u.here.loss, 0))
	lambda := graph.Where(uphill, constant(u.here.loss, 1), memory[last])
	nextLambda := graph.DivScalar(graph.OnePlus(graph.Sqrt(graph.OnePlus(graph.MulScalar(graph.Square(lambda), 4)))), 2)
	u.next = result.plus(graph.Mul(u.ifMoved(), graph.Div(graph.MinusOne(lambda), nextLambda)), change)
	return append(slices.Clone(result), nextLambda)
}

func zerosLike(tensors []tensor.Tensor) []tensor.Tensor {
	zeros := make([]tensor.Tensor, len(tensors))
	for i, t := range tensors {
		zeros[i] = tensor.Zeros(t.Shape)
	}
	return zeros
}
