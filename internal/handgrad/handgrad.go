// Package handgrad gives graph values gradients that are written by hand.
package handgrad

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/internal/backend"
)

// With gives a value a hand-written gradient. backward takes the gradient of the value and
// returns that of each input. The barrier only ties them together, and costs nothing on the Go backend.
func With(value *graph.Node, inputs []*graph.Node, backward func(delta *graph.Node) []*graph.Node) *graph.Node {
	var gradients []*graph.Node // The backward pass reaches the value before its inputs.
	tied := []*graph.Node{graph.StopGradient(value)}
	for i, input := range inputs {
		tied = append(tied, graph.IdentityWithCustomGradient(input, func(_, _ *graph.Node) *graph.Node { return gradients[i] }))
	}
	return graph.IdentityWithCustomGradient(graph.OptimizationBarriers(tied...)[0], func(_, delta *graph.Node) *graph.Node {
		gradients = backward(delta)
		return delta
	})
}

// IfFaster is With for a value whose automatic gradient is right too.
// XLA gets that one: it fuses operations itself, and the barrier would stop it.
func IfFaster(value *graph.Node, inputs []*graph.Node, backward func(delta *graph.Node) []*graph.Node) *graph.Node {
	if !backend.OnGo(value) {
		return value
	}
	return With(value, inputs, backward)
}
