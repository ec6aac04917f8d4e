package reproduce

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"gonum.org/v1/gonum/mat"

	"github.com/ballast/ballast/internal/figure"
	"github.com/ballast/ballast/internal/random"
	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/internal/tails"
	"github.com/ballast/ballast/train"
)

var madden = Paper{
	Name: "madden", Citation: "Madden, Dall'Anese and Becker (2024), High probability convergence bounds for non-convex stochastic gradient descent with sub-Weibull noise",
	About: "SGD's unlucky runs grow like a power of log(1/δ): the nine slopes", Takes: "2 minutes", run: runMadden,
}

var (
	maddenThetas = []float64{2, 3, 4}
	maddenDeltas = [][2]float64{{0.1, 0.2}, {0.01, 0.1}, {0.001, 0.01}}
	maddenSlopes = [][]float64{{0.64, 0.85, 1.40}, {0.93, 1.56, 2.33}, {1.51, 2.38, 4.08}}
)

const maddenInputs, maddenWidth, maddenTeacherWidth, maddenRows = 10, 10, 20, 250

// geluNetwork is GELU(xᵀW)a, with W stored unit by unit and a fixed at ±1.
type geluNetwork struct{ weights, signs []float64 }

func newGELUNetwork(width int, stream *rand.Rand) (n geluNetwork) {
	for range width {
		for range maddenInputs {
			n.weights = append(n.weights, stream.NormFloat64()/math.Sqrt(float64(maddenInputs*width)))
		}
		n.signs = append(n.signs, float64(2*stream.IntN(2)-1))
	}
	return n
}

func (n geluNetwork) at(x []float64) (y float64) {
	for unit, sign := range n.signs {
		z := stats.Dot(x, n.weights[unit*maddenInputs:])
		y += sign * z * (1 + math.Erf(z/math.Sqrt2)) / 2
	}
	return y
}

// maddenNetworks also returns the stream that the inputs are then drawn from.
func maddenNetworks() (teacher, student geluNetwork, stream *rand.Rand) {
	stream = random.Stream(0, madeUp, 0)
	return newGELUNetwork(maddenTeacherWidth, stream), newGELUNetwork(maddenWidth, stream), stream
}

// maddenProblem returns half the sum of a student's squared errors on a teacher's labels, and the paper's steps for it.
func maddenProblem() (train.Objective, train.Recipe) {
	teacher, student, stream := maddenNetworks()
	objective := train.Objective{Name: "madden", Start: student.weights, Loss: func(weights, batch *graph.Node) *graph.Node {
		// The examples are columns, so that every row is long enough to fill the vector registers.
		columns := graph.Transpose(batch, 0, 1)
		x, y := graph.Slice(columns, graph.AxisRange(0, maddenInputs)), graph.Slice(columns, graph.AxisElem(maddenInputs))
		units := activation.Gelu(graph.MatMul(graph.Reshape(weights, maddenWidth, maddenInputs), x))
		signs := graph.InsertAxes(graph.ConstAsDType(batch.Graph(), batch.DType(), student.signs), -1)
		outputs := graph.ReduceAndKeep(graph.Mul(units, signs), graph.ReduceSum, 0)
		return graph.Reshape(graph.MulScalar(graph.Square(graph.Sub(outputs, y)), maddenRows/2), -1)
	}}
	inputs := mat.NewDense(maddenRows, maddenInputs, nil)
	for row := range maddenRows {
		x := inputs.RawRowView(row)
		for i := range x {
			x[i] = stream.NormFloat64()
		}
		length := math.Sqrt(stats.Dot(x, x))
		for i := range x {
			x[i] /= length
		}
		objective.Examples = append(objective.Examples, append(x[:maddenInputs:maddenInputs], teacher.at(x)))
	}
	var singular mat.SVD
	singular.Factorize(inputs, mat.SVDNone)
	spectralNorm := rounded(singular.Values(nil)[0])

	recipe := train.DefaultRecipe()
	recipe.Optimizer, recipe.LearningRate, recipe.Schedule = train.SGD, 1/(maddenWidth*spectralNorm*spectralNorm), train.Schedule{Kind: train.InverseSqrt}
	recipe.BatchSize, recipe.Steps, recipe.NoiseScale = maddenRows, 100, 1
	return objective, recipe
}

// maddenSeries is the trials of one θ under one protocol.
type maddenSeries struct {
	theta    int // Indexes maddenThetas.
	chained  bool
	smallest []float64 // Each trial's least ‖∇f‖².
}

func (s *maddenSeries) name() string {
	return fmt.Sprintf("%s, θ = %v", map[bool]string{true: "chained", false: "common start"}[s.chained], maddenThetas[s.theta])
}

func (s *maddenSeries) part(count int) train.Part {
	objective, recipe := maddenProblem()
	recipe.Noise = train.Noise{Kind: train.SubWeibull, Tail: maddenThetas[s.theta]}
	return solverPart(s.name(), count, 1, objective, recipe, func(ctx context.Context, solver *train.Solver) error {
		trials, solve := make([]train.Trial, count), solver.Solve
		for i := range trials {
			trials[i].Seed = uint64(s.theta*count + i)
		}
		if s.chained {
			solve = solver.Chain
		}
		outcomes, err := solve(ctx, trials)
		for _, outcome := range outcomes {
			s.smallest = append(s.smallest, outcome.LeastGradient)
		}
		return err
	})
}

func runMadden(ctx context.Context, l *lab) error {
	count := l.ifQuick(1000, 10_000)
	var all []*maddenSeries
	var parts []train.Part
	for _, chained := range []bool{true, false} { // A chain cannot share its work, so those start first.
		for theta := range maddenThetas {
			series := &maddenSeries{theta: theta, chained: chained}
			all, parts = append(all, series), append(parts, series.part(count))
		}
	}
	if err := l.study.Do(ctx, parts); err != nil {
		return err
	}
	l.note(fmt.Sprintf("Each figure is the slope of log((1 − δ)-quantile of the smallest ‖∇f‖² in 100 steps) on log log(1/δ), "+
		"from %d trials on one fresh draw of the data. The paper calls its slopes for δ below 0.01 unreliable, so those get twice the tolerance.", count))
	l.note("The authors' code starts each trial where the last one ended, and the published slopes depend on that. Chained trials are not " +
		"independent, so their intervals are too narrow. A common start has no published slopes: those are held to the theorem's power, 2θ.")
	if l.Quick {
		l.note("With a tenth of the trials, the tolerances are doubled and δ below 0.01 is left out.")
	}

	plot := figure.Figure{Name: "quantiles", Title: "Smallest squared gradient norm", X: figure.Axis{Label: "log(1/δ)", Log: true}, Y: figure.Axis{Label: "(1 − δ)-quantile", Log: true}}
	for _, s := range all {
		for i, deltas := range maddenDeltas[:l.ifQuick(2, 3)] {
			claim := Claim{Name: fmt.Sprintf("%s, δ from %v to %v", s.name(), deltas[0], deltas[1]), Accepts: between(0, 2*maddenThetas[s.theta])}
			if published := maddenSlopes[s.theta][i]; s.chained {
				share := []float64{0.2, 0.2, 0.4}[i] * float64(l.ifQuick(2, 1))
				claim.Published, claim.Accepts = &published, within(published, share*published)
			}
			l.check(claim, tails.QuantileSlope(s.smallest, deltas[0], deltas[1], "trials"))
		}
		curve := figure.Series{Name: s.name(), Style: map[bool]figure.Style{true: figure.Line, false: figure.Dashed}[s.chained]}
		for delta := 0.2; tails.CountFor(delta) <= count; delta *= 0.7 {
			curve.AddEstimate(-math.Log(delta), tails.Quantile(s.smallest, delta, "trials"))
		}
		plot.Series = append(plot.Series, curve)
	}
	l.plot(plot)
	return nil
}
