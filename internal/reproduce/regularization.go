package reproduce

import (
	"context"
	"fmt"
	"math"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/audit"
	"github.com/ballast/ballast/internal/figure"
	"github.com/ballast/ballast/internal/random"
	"github.com/ballast/ballast/models"
	"github.com/ballast/ballast/train"
)

var regularization = Paper{
	Name: "regularization", Citation: "Shalev-Shwartz, Shamir, Srebro and Sridharan (2010), Learnability, stability and uniform convergence",
	About: "A strongly convex penalty cures an unstable learner", Takes: "10 seconds", Data: "mnist", run: runRegularization,
}

func runRegularization(ctx context.Context, l *lab) error {
	l.note("The linear learner has w in [−1, 1] and the losses w, −2w, 2w, −2w, …; its neighbour turns one 2w into −2w. " +
		"The penalty (α/2)w² has α = 1, and G = 4. Softmax regression has rows of length 1 and a weight decay of 0.1. The published figures are the theory's.")
	recipe, plan := train.DefaultRecipe(), audit.StabilityPlan{Neighbors: 16, Seeds: 1, Sizes: []int{250, 500, 1000, 2000, 4000}}
	recipe.Model, recipe.Normalize, recipe.WeightDecay, recipe.TestSize = models.Linear(), train.NormalizeUnit, 0.1, 1000
	recipe.Optimizer, recipe.LearningRate, recipe.BatchSize, recipe.Epochs = train.SGD, 0.9, 4000, 100
	if l.Quick {
		plan.Sizes = plan.Sizes[:3]
	}
	var softmax *audit.StabilityResult
	parts := []train.Part{auditPart("softmax", l.set, recipe, plan, &softmax)}
	sizes, decays := []int{11, 101, 1001}, []float64{0, 1}
	moves := [2][3]float64{}
	for i, decay := range decays {
		for j, n := range sizes {
			parts = append(parts, linearLearner(n, decay, &moves[i][j]))
		}
	}
	if err := l.study.Do(ctx, parts); err != nil {
		return err
	}

	series := []figure.Series{{Name: "no penalty", Style: figure.Marked}, {Name: "with the penalty", Style: figure.Dots}, {Name: "G/(nα)", Style: figure.Dashed}}
	for j, n := range sizes {
		bound := 4 / float64(n)
		l.check(Claim{Name: fmt.Sprint("no penalty: the move at n = ", n), Published: new(2.0), Accepts: within(2, 1e-6)}, exactly(moves[0][j], 1))
		l.check(Claim{Name: fmt.Sprint("penalty: the move at n = ", n), Published: &bound, Accepts: atMost(bound * (1 + 1e-6))}, exactly(moves[1][j], 1))
		for i, value := range []float64{moves[0][j], moves[1][j], bound} {
			series[i].Add(float64(n), value)
		}
	}
	l.check(Claim{Name: "softmax regression: slope of log distance on log n", Published: new(-1.0), Accepts: within(-1, 0.05)}, softmax.Scaling.Slope)
	minimiser := softmax.Bounds[0]
	l.check(Claim{Name: fmt.Sprint("softmax regression: distance at n = ", softmax.Recipe.TrainSize), Published: minimiser.Value, Accepts: Tolerance{High: minimiser.Value}}, minimiser.Measured)
	l.plot(named(softmax.Figures(), "scaling"), figure.Figure{
		Name: "linear-learner", Title: "The linear learner", X: figure.Axis{Label: "Training set's size n", Log: true}, Y: figure.Axis{Label: "Move of the minimiser", Log: true}, Series: series,
	})
	return nil
}

// linearLearner minimises both objectives by gradient descent, for an odd n, and sets how far apart they end.
func linearLearner(n int, decay float64, move *float64) train.Part {
	objective := train.Objective{Name: "the linear learner", Start: []float64{0}, Examples: [][]float64{{1}}, Loss: func(w, slopes *graph.Node) *graph.Node {
		return graph.AddScalar(graph.Mul(graph.Reshape(slopes, -1), graph.ClipScalar(w, -1, 1)), 2)
	}}
	for row := range n { // The last row is the spare −2.
		objective.Examples = append(objective.Examples, []float64{float64(4*(row%2) - 2)})
	}
	recipe := train.DefaultRecipe()
	recipe.Optimizer, recipe.DType, recipe.WeightDecay, recipe.LearningRate = train.SGD, train.Float64, decay, 0.5
	if recipe.TrainSize, recipe.BatchSize, recipe.Steps = n, n, 100; decay == 0 {
		recipe.LearningRate = 0.07 * float64(n) // The mean slope is 1/n.
	}
	swapped := random.Sequence(n)
	swapped[n-1] = int32(n)
	return solverPart("linear", 2, 1, objective, recipe, func(ctx context.Context, solver *train.Solver) error {
		outcomes, err := solver.Solve(ctx, []train.Trial{{Rows: random.Sequence(n)}, {Rows: swapped}})
		if err == nil {
			clipped := func(o train.Outcome) float64 { return min(max(o.Weights[0], -1), 1) }
			*move = math.Abs(clipped(outcomes[0]) - clipped(outcomes[1]))
		}
		return err
	})
}
