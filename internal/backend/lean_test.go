package backend

import (
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/internal/tensor"
)

// Without its identities, this loop returns one value twice, and the program returns its own input.
func TestDroppedOperationsLeaveValuesApart(t *testing.T) {
	host, err := Host()
	if err != nil {
		t.Fatal(err)
	}
	input := tensor.Of([]float32{1, 2})
	program := host.NewProgram("lean", func(g *graph.Graph) []*graph.Node {
		x := graph.Parameter(g, "x", input.Shape)
		closure := func(build func(a, b *graph.Node) []*graph.Node) *graph.Function {
			return graph.NewClosure(g, func(g *graph.Graph) []*graph.Node {
				return build(graph.Parameter(g, "a", x.Shape()), graph.Parameter(g, "b", x.Shape()))
			})
		}
		end := graph.While(closure(func(a, _ *graph.Node) []*graph.Node {
			return []*graph.Node{graph.LessThan(graph.ReduceAllMax(a), graph.Scalar(g, a.DType(), 10))}
		}), closure(func(a, b *graph.Node) []*graph.Node {
			sum := graph.Add(a, b)
			return []*graph.Node{sum, graph.Identity(sum)}
		}), x, graph.Identity(x))
		return append(end, graph.Reshape(graph.Reshape(x, 2, 1), 2))
	})
	want := [][]float64{{8, 16}, {8, 16}, {1, 2}}
	for range 2 {
		outputs, err := program.Run(nil, input)
		if err != nil {
			t.Fatal(err)
		}
		if !slices.EqualFunc(outputs, want, func(got tensor.Tensor, want []float64) bool { return slices.Equal(got.Floats(), want) }) ||
			!slices.Equal(input.Floats(), []float64{1, 2}) {
			t.Errorf("got %v from %v", outputs, input)
		}
		input = outputs[2] // Its buffer is lent to the next call, which must leave it as it is.
	}
}
