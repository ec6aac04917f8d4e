package train

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/internal/testkit"
	"github.com/ballast/ballast/models"
)

func lensAt(t *testing.T, set *data.Set, recipe Recipe, backend string, step int) *Lens {
	s := baseStepwise(t, set, recipe, backend).to(step)
	return &Lens{Step: step, trainer: s.trainer, variables: s.variables}
}

func largestEigenvalue(t *testing.T, m *mat.SymDense) float64 {
	var eigen mat.EigenSym
	if !eigen.Factorize(m, false) {
		t.Fatal("no eigenvalues")
	}
	values := eigen.Values(nil)
	return max(-values[0], values[len(values)-1])
}

func TestLensMatchesRidgeRegression(t *testing.T) {
	testkit.OnEachBackend(t, func(t *testing.T, backend string) {
		set, recipe := testkit.Regression(t, 1300), exactRecipe(SGD)
		recipe.Loss, recipe.WeightDecay = MSE, 0.3
		lens := lensAt(t, set, recipe, backend, 3)
		rows, w := lens.Rows(), mat.NewVecDense(4, flatten(lens.variables))
		n := float64(len(rows))
		mean, hessian, second := mat.NewVecDense(4, nil), mat.NewSymDense(4, nil), 0.0
		var norms []float64
		for _, row := range rows { // g = 2(w·x − y)x + λw
			x, g := mat.NewVecDense(4, append(slices.Clone(set.Train.Values[3*row:][:3]), 1)), mat.NewVecDense(4, nil)
			g.ScaleVec(0.3, w)
			g.AddScaledVec(g, 2*(mat.Dot(w, x)-set.Train.Targets[row]), x)
			mean.AddScaledVec(mean, 1/n, g)
			hessian.SymRankOne(hessian, 2/n, x)
			norms, second = append(norms, mat.Dot(g, g)), second+mat.Dot(g, g)/n
		}
		trace := second - mat.Dot(mean, mean)

		m, err := lens.Moments(t.Context(), 10, nil)
		testkit.Check(t, err)
		testkit.Near(t, "‖∇f‖²", m.SquaredNorm, mat.Dot(mean, mean), 1e-10)
		testkit.Near(t, "tr Σ", stats.Mean(m.Deviations), trace, 1e-10)
		testkit.Near(t, "the penalty", m.Value-m.Loss, 0.15*mat.Dot(w, w), 1e-12)
		for i, norm := range norms {
			testkit.Near(t, "an example's ‖g‖²", m.SquaredNorms[i], norm, 1e-9)
		}
		smoothness, err := lens.Smoothness(t.Context(), rows)
		testkit.Check(t, err)
		testkit.Near(t, "L", smoothness, largestEigenvalue(t, hessian)+0.3, 0.01)
		x := set.Train.Values[3*rows[0]:][:3]
		smoothness, err = lens.Smoothness(t.Context(), rows[:1])
		testkit.Check(t, err)
		testkit.Near(t, "one row's L", smoothness, 2*(stats.Dot(x, x)+1)+0.3, 1e-4)

		for _, size := range []int{1, 16, 780} {
			batches, err := lens.Batches(t.Context(), size, 500)
			testkit.Check(t, err)
			want := trace / float64(size) * (n - float64(size)) / (n - 1)
			testkit.Near(t, "a batch's variance", stats.Mean(batches.Variances), want, 0.15*want)
			testkit.Near(t, "the mean squared length", stats.Dot(batches.Lengths, batches.Lengths)/1000, want, 0.15*want)
		}
	})
}

func TestDenseShortcutMatchesEachRowsOwnGradient(t *testing.T) {
	testkit.OnEachBackend(t, func(t *testing.T, backend string) {
		recipe := quickRecipe()
		recipe.Model, recipe.WeightDecay, recipe.Dropout = models.MLP(8, 5), 0.1, 0.2
		lens := lensAt(t, smallMNIST(t), recipe, backend, 5)
		m, err := lens.Moments(t.Context(), 10, nil)
		testkit.Check(t, err)
		norms, deviations, err := lens.oneByOne(t.Context(), lens.Rows(), m.vector)
		testkit.Check(t, err)
		for i, norm := range norms {
			testkit.Near(t, "an example's ‖g‖²", m.SquaredNorms[i], norm, 1e-5*norm)
		}
		testkit.Near(t, "tr Σ", m.Deviations[0], stats.Mean(deviations), 1e-5*m.Deviations[0])
		size := math.Sqrt(squaredNormOf(lens.variables))
		testkit.Near(t, "the position's length", normalize(lens.Position()), size, 0.07*size)
	})
}

func TestSmoothnessMatchesTheHessianOfAFloat32Network(t *testing.T) {
	testkit.OnEachBackend(t, func(t *testing.T, backend string) {
		set, recipe := blobs(t), exactRecipe(SGD)
		recipe.Model, recipe.DType = models.MLP(4), Float32
		lens := lensAt(t, set, recipe, backend, 5)
		weights := flatten(lens.variables)
		hessian := mat.NewSymDense(len(weights), nil)
		fd.Hessian(hessian, func(w []float64) float64 {
			return plainLoss(set.Train, []int{4, set.Outputs()}, CrossEntropy, w)
		}, weights, &fd.Settings{Formula: fd.Central, Step: 1e-5})
		got, err := lens.Smoothness(t.Context(), lens.Rows())
		testkit.Check(t, err)
		want := largestEigenvalue(t, hessian)
		testkit.Near(t, "L", got, want, 0.002*want)
	})
}

func TestSmoothnessOfSmoothActivationsMatchesWideDifferences(t *testing.T) {
	for _, activation := range []models.Activation{models.GELU, models.Softplus, models.Tanh} {
		recipe := exactRecipe(SGD)
		recipe.Model, recipe.Activation = models.MLP(4), activation
		lens := lensAt(t, blobs(t), recipe, "go", 5)
		weights := flatten(lens.variables)
		jacobian, hessian := mat.NewDense(len(weights), len(weights), nil), mat.NewSymDense(len(weights), nil)
		fd.Jacobian(jacobian, func(into, w []float64) {
			g, err := lens.gradient(t.Context(), mode{dtype: Float64}, lens.trainer.network.unflatten(w), lens.Rows(), nil)
			testkit.Check(t, err)
			copy(into, g.vector)
		}, weights, &fd.JacobianSettings{Formula: fd.Central, Step: 1e-3})
		copy(hessian.RawSymmetric().Data, jacobian.RawMatrix().Data)
		got, err := lens.Smoothness(t.Context(), lens.Rows())
		testkit.Check(t, err)
		want := largestEigenvalue(t, hessian)
		testkit.Near(t, string(activation), got, want, 0.002*want)
	}
}

func TestBatchesSeeInjectedNoise(t *testing.T) {
	recipe := quickRecipe()
	recipe.Model, recipe.Noise, recipe.NoiseScale = models.MLP(2), Noise{Kind: Gaussian}, 10
	lens := lensAt(t, smallMNIST(t), recipe, "go", 0)
	batches, err := lens.Batches(t.Context(), 32, 20)
	testkit.Check(t, err)
	want := 100 * float64(lens.trainer.network.parameterCount())
	testkit.Near(t, "the variance", stats.Mean(batches.Variances), want, 0.03*want)
}

// Three rows make three batches of two, and a step at rate 1 shows the gradient that training gets from each.
func TestBatchesHaveBatchNormInTrainingMode(t *testing.T) {
	recipe := quickRecipe()
	recipe.Model, recipe.Crop, recipe.TrainSize, recipe.BatchSize = models.ResNet(8), 8, 3, 2
	recipe.Optimizer, recipe.LearningRate = SGD, 1
	run := baseStepwise(t, smallMNIST(t), recipe, "go")
	var ends [][]float64
	for out := range 3 {
		rows := slices.Delete(slices.Clone(run.split.Train), out, out+1)
		end, err := run.advance(t.Context(), run.state, chance{order: batchOrder{rows: rows, batchSize: 2}}, 1)
		testkit.Check(t, err)
		ends = append(ends, flatten(end.variables[:run.network.trained]))
	}
	lens := &Lens{trainer: run.trainer, variables: run.variables}
	g, err := lens.Gradient(t.Context(), lens.Rows()[1:])
	testkit.Check(t, err)
	testkit.Near(t, "a batch's ‖∇f‖", math.Sqrt(g.SquaredNorm), floats.Distance(run.weights(), ends[0], 2), 1e-4*math.Sqrt(g.SquaredNorm))
	batches, err := lens.Batches(t.Context(), 2, 20)
	testkit.Check(t, err)
	for i := range ends {
		want := math.Pow(floats.Distance(ends[i], ends[(i+1)%3], 2), 2) / 2
		if !slices.ContainsFunc(batches.Variances, func(got float64) bool { return math.Abs(got/want-1) < 1e-3 }) {
			t.Errorf("%g is not among %v", want, batches.Variances)
		}
	}
}

func TestLensOnAConvolutionalModelRepeatsOnAnyCores(t *testing.T) {
	testkit.OnEachBackend(t, func(t *testing.T, backend string) {
		recipe := quickRecipe()
		recipe.Model, recipe.Crop, recipe.TrainSize, recipe.BatchSize, recipe.Augment = models.ResNet(8), 8, 12, 4, Augment{Crop: true}
		lens := lensAt(t, smallMNIST(t), recipe, backend, 1)
		look := func(cores int64) (Moments, Batches, float64) {
			lens.trainer.freeCores.Store(cores)
			m, err := lens.Moments(t.Context(), 8, nil)
			testkit.Check(t, err)
			batches, err := lens.Batches(t.Context(), 2, 6)
			testkit.Check(t, err)
			smoothness, err := lens.Smoothness(t.Context(), lens.Rows()[:2])
			testkit.Check(t, err)
			return m, batches, smoothness
		}
		m, batches, smoothness := look(0)
		if m2, batches2, smoothness2 := look(2); !reflect.DeepEqual(m, m2) || !reflect.DeepEqual(batches, batches2) || smoothness != smoothness2 {
			t.Error("more cores give other bits")
		}
		if lens.TrainsAsSeen() || len(m.Deviations) != 8 || !(smoothness > 0) {
			t.Errorf("got deviations %v and L = %g", m.Deviations, smoothness)
		}
	})
}
