package train

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ballast/ballast/internal/random"
	"github.com/ballast/ballast/internal/stats"
)

// probing keys the streams of a lens's own random choices.
const probing random.Purpose = "lens"

// Smoothness estimates the local smoothness of the mean objective over some rows: the largest curvature,
// of either sign. Lanczos iteration on differences of gradients finds a unit direction v, and the result
// is |v·(∇f(w + rv) − ∇f(w − rv))|/2r. That is a lower bound on any L for which f is L-smooth.
//
// Dense models and plain objectives are taken in float64, with r so small that no ReLU switches: the result is the Hessian's
// top eigenvalue. A float32 convolutional model has r = 0.0003‖w‖, and its switches count.
// It costs up to 15 gradients. It returns NaN if one is not finite.
func (l *Lens) Smoothness(ctx context.Context, rows []int32) (float64, error) {
	recipe, radius := l.trainer.recipe, 3e-4
	if !recipe.convolves() || recipe.DType == Float64 {
		recipe.DType, radius = Float64, 1e-10
	}
	m := l.modeFor(recipe.DType, rows)
	t, variables := l.in(m), flatten(l.variables)
	count, moved := t.network.parameterCount(), slices.Clone(variables)
	var err error
	gradientAt := func(distance float64, direction []float64) (at Gradient) {
		copy(moved, variables)
		stats.AddScaled(moved, distance, direction)
		if err == nil {
			at, err = l.gradient(ctx, m, t.network.unflatten(moved), rows, nil)
		}
		return at
	}
	here := gradientAt(0, nil)
	if err != nil || !isFinite(here.SquaredNorm) {
		return math.NaN(), err
	}
	radius *= math.Sqrt(max(1, stats.Dot(variables[:count], variables), math.Abs(here.Value)))

	// The gradient lies mostly along the steep directions; the rest guards against its missing them.
	start, stream := make([]float64, count), random.Stream(0, probing, 0)
	for i := range start {
		start[i] = stream.Float64() - 0.5
	}
	if normalize(start); here.SquaredNorm > 0 {
		stats.AddScaled(start, 1/math.Sqrt(here.SquaredNorm)/2, here.vector)
	}
	direction := topEigenvector(start, func(v []float64) []float64 {
		there := gradientAt(radius, v).vector
		if err != nil {
			return nil
		}
		stats.AddScaled(there, -1, here.vector)
		floats.Scale(1/radius, there)
		return there
	})
	above, below := gradientAt(radius, direction), gradientAt(-radius, direction)
	if err != nil || direction == nil {
		return math.NaN(), err
	}
	stats.AddScaled(above.vector, -1, below.vector)
	return math.Abs(stats.Dot(direction, above.vector)) / (2 * radius), nil
}

// topEigenvector is Lanczos iteration for the eigenvalue of largest size of a symmetric map. It stops after 12
// products, or once the residual is 0.2% of the eigenvalue. It returns nil if a product is nil or not finite.
func topEigenvector(v []float64, times func([]float64) []float64) []float64 {
	const most, tolerance = 12, 0.002
	var basis [][]float32
	var previous []float64
	projected, length := mat.NewSymDense(most+1, nil), 0.0
	normalize(v)
	for k := 0; ; k++ {
		basis = append(basis, make([]float32, len(v)))
		for i, value := range v {
			basis[k][i] = float32(value)
		}
		next := times(v)
		if next == nil {
			return nil
		}
		along := stats.Dot(v, next)
		stats.AddScaled(next, -along, v)
		stats.AddScaled(next, -length, previous)
		length, previous, v = normalize(next), v, next
		projected.SetSym(k, k, along)
		projected.SetSym(k, k+1, length)

		var eigen mat.EigenSym
		var vectors mat.Dense
		if !isFinite(length) || !eigen.Factorize(projected.SliceSym(0, k+1), true) {
			return nil
		}
		eigen.VectorsTo(&vectors)
		values, top := eigen.Values(nil), k
		if -values[0] > values[k] {
			top = 0
		}
		if k+1 == min(most, len(v)) || length*math.Abs(vectors.At(k, top)) <= tolerance*math.Abs(values[top]) {
			clear(v)
			for i, unit := range basis {
				stats.AddScaled(v, vectors.At(i, top), unit)
			}
			normalize(v)
			return v
		}
	}
}

// normalize scales a vector to length 1, unless it is zero, and returns the length that it had.
func normalize(vector []float64) float64 {
	length := math.Sqrt(stats.Dot(vector, vector))
	if length > 0 {
		floats.Scale(1/length, vector)
	}
	return length
}
