package reproduce

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/integrate/quad"

	"github.com/ballast/ballast/internal/figure"
	"github.com/ballast/ballast/internal/noisemodel"
	"github.com/ballast/ballast/internal/random"
	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/train"
)

var patel = Paper{
	Name: "patel", Citation: "Patel (2023), Counterexamples for noise models of stochastic gradients",
	About: "A bounded objective whose gradient noise breaks the usual assumptions", Takes: "10 seconds", run: runPatel,
}

// patelGaps are the values of 1 − 2 ln θ on the way from θ = 1 to √e. Each of the later ones is half the last.
var patelGaps = []float64{1, 0.64, 0.32, 0.16, 0.08, 0.04, 0.02}

const patelNodes = 400

// patelMoment is E[g^p] for g = Xθ^(X − 1) and X ~ Exp(1). It holds for p < 1/ln θ.
func patelMoment(theta, p float64) float64 {
	return math.Gamma(p+1) / (math.Pow(theta, p) * math.Pow(1-p*math.Log(theta), p+1))
}

// patelPart takes the moments of f = θ^X at each θ, over some values of X. Without chances they are equally likely.
func patelPart(name string, values, chances, thetas []float64, take func(theta float64, m train.Moments, chances []float64)) train.Part {
	objective := train.Objective{Name: "patel", Start: []float64{1}, Examples: slices.Collect(slices.Chunk(values, 1)), Loss: func(theta, x *graph.Node) *graph.Node {
		return graph.Exp(graph.Mul(graph.Reshape(x, -1), graph.Log(theta)))
	}}
	recipe := train.DefaultRecipe()
	recipe.DType = train.Float64
	return solverPart(name, 0, float64(len(values)*len(thetas)), objective, recipe, func(ctx context.Context, solver *train.Solver) (err error) {
		for i := 0; i < len(thetas) && err == nil; i++ {
			err = solver.Look(train.Trial{Start: thetas[i : i+1]}, func(lens *train.Lens) error {
				var ofRows []float64
				for _, row := range lens.Rows()[:len(chances)] {
					ofRows = append(ofRows, chances[row])
				}
				m, err := lens.Moments(ctx, len(values), ofRows)
				if err == nil {
					take(thetas[i], m, ofRows)
				}
				return err
			})
		}
		return err
	})
}

// patelIntegrals lists the points for X ~ Exp(1) below a limit. Its examples are Gauss-Legendre nodes.
func patelIntegrals(name string, limit float64, thetas []float64, points *[]noisemodel.Point) train.Part {
	nodes, chances := make([]float64, patelNodes), make([]float64, patelNodes)
	quad.Legendre{}.FixedLocations(nodes, chances, 0, limit)
	for i, x := range nodes {
		chances[i] *= math.Exp(-x) / -math.Expm1(-limit)
	}
	return patelPart(name, nodes, chances, thetas, func(theta float64, m train.Moments, chances []float64) {
		point := noisemodel.PointOf(m, chances)
		point.Distance = theta - 1
		*points = append(*points, point)
	})
}

func runPatel(ctx context.Context, l *lab) error {
	var thetas []float64
	for _, gap := range patelGaps {
		thetas = append(thetas, math.Exp((1-gap)/2))
	}
	past, tailThetas := []float64{math.Exp(0.6)}, []float64{math.Exp(0.45), math.Exp(0.6), math.Exp(0.8)}
	draws, stream := make([]float64, l.ifQuick(100_000, 400_000)), random.Stream(0, madeUp, 1)
	for i := range draws {
		draws[i] = stream.ExpFloat64()
	}
	var first, control, second, cutAt20, cutAt40 []noisemodel.Point
	var indices []*stats.Estimate
	err := l.study.Do(ctx, []train.Part{
		patelPart("tails", draws, nil, tailThetas, func(_ float64, m train.Moments, _ []float64) {
			indices = append(indices, noisemodel.TailIndex(m.SquaredNorms, len(draws)/2))
		}),
		// The limits are as far as g² stays within float64.
		patelIntegrals("first", 680, thetas, &first), patelIntegrals("second", 560, past, &second), patelIntegrals("control", 4, thetas, &control),
		patelIntegrals("cut-20", 20, past, &cutAt20), patelIntegrals("cut-40", 40, past, &cutAt40),
	})
	if err != nil {
		return err
	}
	l.note(fmt.Sprintf("The objective is f = θ^X with X ~ Exp(1), and g is its gradient. The moments come from values of X that no sample would hold, "+
		"so they are sums over %d quadrature nodes, and have no interval. The tail indices are from %d random draws.", patelNodes, len(draws)))
	checkTowardsRootE(l, thetas, first, control)

	near := func(name string, want, got float64) {
		l.check(Claim{Name: "past √e, ln θ = 0.6: " + name, Published: &want, Accepts: within(want, want/1000)}, exactly(got, patelNodes))
	}
	near("F", 1/(1-0.6), second[0].Objective)
	near("F′", patelMoment(past[0], 1), math.Sqrt(second[0].GradientNormSquared))
	near("E g^1.5, so A6 holds", patelMoment(past[0], noisemodel.LowerOrder), second[0].LowerMoment)
	l.check(Claim{Name: "past √e: M₂ for X < 40 over M₂ for X < 20", Accepts: atLeast(100)}, exactly(cutAt40[0].SecondMoment()/cutAt20[0].SecondMoment(), patelNodes))
	for i, theta := range tailThetas {
		index := 1 / math.Log(theta)
		l.check(Claim{Name: fmt.Sprintf("tail index of g at ln θ = %.2g", 1/index), Published: &index, Accepts: within(index, index/10)}, indices[i])
	}
	return nil
}

// checkTowardsRootE judges the first counterexample and its control, whose X is below 4.
func checkTowardsRootE(l *lab, thetas []float64, points, control []noisemodel.Point) {
	check := func(name string, published *float64, accepts Tolerance, value float64) {
		l.check(Claim{Name: name, Published: published, Accepts: accepts}, exactly(value, patelNodes))
	}
	models, controlModels, last := noisemodel.Fit(points), noisemodel.Fit(control), len(points)-1
	var worst, largestValue, largestSlope, slack float64
	for i, p := range points {
		slope := math.Sqrt(p.GradientNormSquared)
		for _, ratio := range []float64{
			p.Objective * (1 - math.Log(thetas[i])), slope / patelMoment(thetas[i], 1),
			p.LowerMoment / patelMoment(thetas[i], noisemodel.LowerOrder), p.SecondMoment() / patelMoment(thetas[i], 2),
		} {
			worst = max(worst, math.Abs(ratio-1))
		}
		largestValue, largestSlope, slack = max(largestValue, p.Objective), max(largestSlope, slope), max(slack, models[4].Needs[i]/p.SecondMoment())
	}
	check("largest relative error of F, F′, E g^1.5 and M₂", nil, atMost(0.001), worst)
	check("largest F", new(2.0), atMost(2), largestValue)
	check("largest F′", new(4/math.SqrtE), atMost(4/math.SqrtE), largestSlope)

	plot := figure.Figure{Name: "constants", Title: "Towards √e", X: figure.Axis{Label: "1/(1 − 2 ln θ)", Log: true}, Y: figure.Axis{Label: "Least constant", Log: true}}
	along := func(name string, style figure.Style, of func(point int) float64) (values string) {
		series, texts := figure.Series{Name: name, Style: style}, []string{}
		for i, gap := range patelGaps {
			series.Add(1/gap, of(i))
			texts = append(texts, fmt.Sprintf("%.3g", of(i)))
		}
		plot.Series = append(plot.Series, series)
		return name + ": " + strings.Join(texts, ", ")
	}
	var lines []string
	for _, m := range models[:4] { // M₂ grows like the gap's inverse cube.
		check(m.Name+": growth as the gap to √e halves", new(8.0), within(8, 1), m.Needs[last]/m.Needs[last-1])
		lines = append(lines, along(m.Name, figure.Marked, func(i int) float64 { return m.Needs[i] }))
	}
	check("A5 holds: the least H over M₂ itself", new(1.0), within(1, 1e-9), slack)
	bounded := controlModels[0].Needs
	check("control: its variance rises", nil, atLeast(3), bounded[last]/bounded[0])
	for _, m := range controlModels[:4] {
		check("control, "+m.Name+": growth as the gap halves", nil, atMost(1.1), m.Needs[last]/m.Needs[last-1])
	}
	lines = append(lines,
		along("A1 of the control", figure.Marked, func(i int) float64 { return bounded[i] }),
		along("F", figure.Dashed, func(i int) float64 { return points[i].Objective }),
		along("F′", figure.Dashed, func(i int) float64 { return math.Sqrt(points[i].GradientNormSquared) }))
	l.note(fmt.Sprintf("The least constants as the gap 1 − 2 ln θ goes through %v. The control keeps X below 4.\n%s", patelGaps, strings.Join(lines, "\n")))
	l.plot(plot)
}
