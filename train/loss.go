package train

import (
	"math"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/floats"

	"github.com/ballast/ballast/internal/handgrad"
)

// Loss is what training minimises.
type Loss string

// The losses.
const (
	CrossEntropy Loss = "cross-entropy"
	// MSE is the mean of the outputs' squared errors. Classes become one-hot targets.
	MSE Loss = "mse"
)

// perExample returns each row's loss. Outputs and targets are both [batch, outputs].
func (l Loss) perExample(outputs, targets *graph.Node) *graph.Node {
	if l == MSE {
		return graph.ReduceMean(graph.Square(graph.Sub(outputs, targets)), 1)
	}
	return crossEntropy(outputs, targets)
}

// crossEntropy is log Σ exp(sⱼ) − s_y, where s is the logits less their largest. It sums the wrong classes
// apart, so unlike −log softmax it keeps its digits when it is tiny, and a line search can still see it fall on a batch that is fitted.
func crossEntropy(logits, oneHot *graph.Node) *graph.Node {
	column := func(x *graph.Node) *graph.Node { return graph.InsertAxes(x, 1) }
	shifted := graph.Sub(logits, column(graph.StopGradient(graph.ReduceMax(logits, 1))))
	right := graph.ReduceSum(graph.Mul(shifted, oneHot), 1)
	wrong := graph.Mul(graph.Exp(shifted), graph.OneMinus(oneHot))
	allWrong := graph.ReduceSum(wrong, 1)
	totalLessOne := graph.Add(graph.Expm1(right), allWrong)
	return handgrad.With(graph.Sub(graph.Log1p(totalLessOne), right), nodes{logits}, func(delta *graph.Node) []*graph.Node {
		return nodes{graph.Mul(graph.Sub(wrong, graph.Mul(oneHot, column(allWrong))), column(graph.Div(delta, graph.OnePlus(totalLessOne))))}
	})
}

// softmax turns logits into probabilities, in place.
func softmax(values []float64) {
	total := floats.LogSumExp(values)
	for i, logit := range values {
		values[i] = math.Exp(logit - total)
	}
}
