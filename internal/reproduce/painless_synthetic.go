package reproduce

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/figure"
	"github.com/ballast/ballast/internal/random"
	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/models"
	"github.com/ballast/ballast/train"
)

// syntheticTasks are least-squares problems whose best fit is known.
type syntheticTasks struct {
	factorized map[int]*trial // By rank.
	floors     map[int]float64

	convex     *trial
	solution   []float64
	provenRate float64

	restarting, growing, decaying *trial
	leastLoss                     float64
}

var ranks = []int{1, 4, 10}

// linearData has 1,000 rows of y = Ax + noise, for normal x that may be scaled to length 1. It tests on the same rows.
func linearData(name string, a *mat.Dense, unitRows bool, noise float64, stream *rand.Rand) (set *data.Set, x, y *mat.Dense, err error) {
	const rows = 1000
	outputs, inputs := a.Dims()
	x, y = mat.NewDense(rows, inputs, nil), mat.NewDense(rows, outputs, nil)
	for i := range rows {
		row := x.RawRowView(i)
		for j := range row {
			row[j] = stream.NormFloat64()
		}
		if unitRows {
			floats.Scale(1/math.Sqrt(stats.Dot(row, row)), row)
		}
		for j := range outputs {
			y.Set(i, j, stats.Dot(a.RawRowView(j), row)+noise*stream.NormFloat64())
		}
	}
	examples := &data.Examples{Shape: []int{inputs}, Values: x.RawMatrix().Data, Targets: y.RawMatrix().Data}
	set, err = data.FromExamples(name, data.Schema{}, examples, examples)
	return set, x, y, err
}

func leastSquares(model models.Model, batchSize, steps int) train.Recipe {
	r := train.DefaultRecipe()
	r.Model, r.Loss, r.Normalize, r.Optimizer, r.BatchSize, r.Steps = model, train.MSE, train.NormalizeNone, train.Armijo, batchSize, steps
	return r
}

func newSyntheticTasks() (*syntheticTasks, error) {
	s, stream := &syntheticTasks{factorized: map[int]*trial{}, floors: map[int]float64{}}, random.Stream(0, "painless", 0)
	return s, errors.Join(s.addFactorization(stream), s.addStronglyConvex(stream), s.addNoisy(stream))
}

func (s *syntheticTasks) addFactorization(stream *rand.Rand) error {
	a, ramp := mat.NewDense(10, 6, nil), floats.Span(make([]float64, 10), 1, 1e-10)
	a.Apply(func(i, _ int, _ float64) float64 { return ramp[i] * stream.Float64() }, a)
	set, _, y, err := linearData("factorization", a, false, 0, stream)
	var svd mat.SVD
	svd.Factorize(y, mat.SVDNone)
	for _, rank := range ranks {
		s.factorized[rank] = newTrial(fmt.Sprint("rank-", rank), set, leastSquares(models.DeepLinear(rank), 100, 400), 5, 1)
		missed := svd.Values(nil)[rank:] // Eckart and Young.
		s.floors[rank] = stats.Dot(missed, missed) / float64(len(y.RawMatrix().Data))
	}
	return err
}

// addStronglyConvex sets up Theorem 1, with batches as its components: for c = 1/2,
// E‖w_T − w*‖² ≤ max(1 − μ̄/L_max, 1 − μ̄η_max)^T ‖w₀ − w*‖².
func (s *syntheticTasks) addStronglyConvex(stream *rand.Rand) error {
	const batchSize, steps, batches = 32, 40, 2000
	s.solution = []float64{1, -2, 3, -4}
	set, x, _, err := linearData("interpolation", mat.NewDense(1, 4, s.solution), true, 0, stream)
	recipe := leastSquares(models.Linear(), batchSize, steps)
	recipe.DType, recipe.Sampling, recipe.SearchC, recipe.Reset, recipe.FirstStep, recipe.MaxStep = train.Float64, train.Replacement, 0.5, train.ResetRestart, 10, 10
	s.convex = newTrial("strongly-convex", set, recipe, 20, 1)

	var meanConvexity float64
	for range batches {
		curvature := mat.NewSymDense(5, nil)
		for range batchSize {
			curvature.SymRankOne(curvature, 2.0/batchSize, mat.NewVecDense(5, append(mat.Row(nil, stream.IntN(set.Train.Len()), x), 1)))
		}
		var eigen mat.EigenSym
		eigen.Factorize(curvature, false)
		meanConvexity += eigen.Values(nil)[0] / batches
	}
	const mostCurvature = 4 // 2(‖x‖² + 1), of a batch that repeats one row.
	s.provenRate = rounded(1 - meanConvexity*min(1.0/mostCurvature, recipe.MaxStep))
	return err
}

// rounded keeps nine digits. gonum's last ones depend on where its matrices lie in memory.
func rounded(value float64) float64 {
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 9, 64), 64)
	return value
}

func (s *syntheticTasks) addNoisy(stream *rand.Rand) error {
	set, x, y, err := linearData("noisy", mat.NewDense(1, 4, []float64{1, -1, 1, -1}), false, 1, stream)
	recipe := leastSquares(models.Linear(), 1, 10_000)
	s.growing = newTrial("noisy-armijo", set, recipe, 5, 5)
	recipe.Reset = train.ResetRestart
	s.restarting = newTrial("noisy-armijo-restart", set, recipe, 5, 10)
	recipe.Optimizer, recipe.LearningRate, recipe.Schedule = train.SGD, 0.1, train.Schedule{Kind: train.InverseSqrt}
	s.decaying = newTrial("noisy-sgd", set, recipe, 5, 5)

	var design, best, residual mat.Dense
	design.Augment(x, mat.NewVecDense(set.Train.Len(), slices.Repeat([]float64{1}, set.Train.Len())))
	err = errors.Join(err, best.Solve(&design, y))
	residual.Mul(&design, &best)
	residual.Sub(&residual, y)
	s.leastLoss = stats.Dot(residual.RawMatrix().Data, residual.RawMatrix().Data) / float64(set.Train.Len())
	return err
}

func (s *syntheticTasks) trials() []*trial {
	return []*trial{s.restarting, s.growing, s.decaying, s.factorized[1], s.factorized[4], s.factorized[10], s.convex}
}

func (s *syntheticTasks) judge(l *lab) {
	const group = "synthetic"
	lossOver := func(t *trial, least float64) *stats.Estimate {
		return t.mean(stats.NonNegative, func(r *train.Result) float64 { return r.Train.Loss / rounded(least) })
	}
	var curves []figure.Series
	for _, rank := range ranks {
		t, name := s.factorized[rank], fmt.Sprint("factorization at rank ", rank)
		if curves = append(curves, t.lossCurve(fmt.Sprint("rank ", rank))); rank == 10 {
			l.checkIf(group, Claim{Name: name + ": loss", Published: new(1e-14), Accepts: atMost(1e-10)}, lossOver(t, 1))
		} else {
			l.checkIf(group, Claim{Name: name + ": loss over the least possible", Accepts: between(1, 10)}, lossOver(t, s.floors[rank]))
		}
	}
	shrunk := s.convex.mean(stats.NonNegative, func(r *train.Result) float64 {
		offset := floats.SubTo(make([]float64, len(s.solution)), r.Weights[0].Values, s.solution)
		return (stats.Dot(offset, offset) + stats.Dot(r.Weights[1].Values, r.Weights[1].Values)) / stats.Dot(s.solution, s.solution)
	})
	rate := shrunk.Mapped(func(share float64) float64 { return math.Pow(share, 1/float64(s.convex.recipe.Steps)) })
	l.checkIf(group, Claim{Name: "strongly convex: a step's factor on ‖w − w*‖²", Published: &s.provenRate, Accepts: atMost(s.provenRate)}, rate)
	l.checkIf(group, Claim{Name: "no interpolation: restarted Armijo's loss over the least", Accepts: atLeast(1.5)}, lossOver(s.restarting, s.leastLoss))
	l.checkIf(group, Claim{Name: "no interpolation: that of SGD at 0.1/√t", Accepts: atMost(1.05)}, lossOver(s.decaying, s.leastLoss))
	if l.includes(group) {
		l.note("The strongly convex problem and the one without interpolation are ballast's own. The first's published figure is the theorem's bound, with μ̄ estimated from 2,000 batches.")
		if e := lossOver(s.growing, s.leastLoss); e != nil {
			l.note(fmt.Sprintf("Both restart the search at every step, as the theory does. With the default reset, which grows the step slowly, "+
				"the loss without interpolation is %.2f [%.2f, %.2f] times the least.", e.Mean, *e.Low, *e.High))
		}
		l.plot(lossFigure("factorization", "Matrix factorization with Armijo", curves...),
			lossFigure("no-interpolation", "Noisy regression, one example a step",
				s.restarting.lossCurve("armijo, restarted"), s.growing.lossCurve("armijo, grown"), s.decaying.lossCurve("sgd at 0.1/√t")))
	}
}
