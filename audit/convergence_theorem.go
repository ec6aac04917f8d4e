package audit

import (
	"cmp"
	"math"

	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/internal/tails"
	"github.com/ballast/ballast/train"
)

// fitTheorem takes the worst of each constant that the runs showed. It returns nil without a curvature.
func fitTheorem(recipe train.Recipe, descents []descent) *Theorem {
	t := &Theorem{Theta: 0.5}
	var noises [][]float64
	for _, d := range descents {
		t.InitialGap = max(t.InitialGap, d[0].Value)
		for _, s := range d {
			if !stats.NotFinite(s.SquaredNorm) {
				t.Lipschitz = max(t.Lipschitz, math.Sqrt(s.SquaredNorm))
			}
			if s.smoothness != nil {
				t.Smoothness, noises = max(t.Smoothness, s.smoothness[0]), append(noises, s.noiseLengths)
				t.Theta = max(t.Theta, cmp.Or(tails.LengthTheta(s.noiseLengths, "batches"), &Estimate{}).Mean)
			}
		}
	}
	for _, lengths := range noises {
		t.NoiseSize = max(t.NoiseSize, tails.WeibullScale(lengths, t.Theta))
	}
	if t.Smoothness == 0 || stats.NotFinite(t.InitialGap+t.NoiseSize) {
		return nil
	}
	t.Rate = min(cmp.Or(recipe.LearningRate, math.Inf(1)), 1/t.Smoothness)

	unmet := notes{}
	unmet.addIf(recipe.Optimizer != train.SGD || recipe.Perturb > 0 || recipe.AverageFrom != nil, "--optimizer sgd, without jumps or averaging")
	unmet.addIf(recipe.Schedule.Kind != train.InverseSqrt || recipe.Warmup > 0, "--schedule inverse-sqrt, without warm-up")
	unmet.addIf(recipe.LearningRate > t.Rate, "--lr at most 1/L = %.3g", t.Rate)
	unmet.addIf(recipe.Sampling != train.Replacement && recipe.BatchSize < recipe.TrainSize, "--sampling replacement")
	unmet.addIf(recipe.Noise.Kind == train.Stable && recipe.Noise.Tail < 2, "sub-Weibull noise, which stable noise is not")
	unmet.addIf(!descents[0][0].trainsAsSeen, "no batch norm, dropout or augmentation")
	unmet.addIf(recipe.Model.Roughness(recipe.Activation) != "", "a smooth model, without ReLU or max-pooling")
	t.Unmet = unmet
	return t
}

// bound is the theorem's, on the smallest ‖∇f‖² of T steps, with δ₁ = δ₂ = δ₃ = δ/3. The theorem bounds
// Σ‖∇f(xₜ)‖²/√(t + 1), and the smallest is at most that over Σ1/√(t + 1). docs/convergence.md has the formula.
func (t *Theorem) bound(steps int, delta float64) float64 {
	theta, k, third := t.Theta, t.NoiseSize, delta/3
	g := 64 * k * k
	if theta > 1 {
		l := math.Pow(math.Log(2*float64(steps)/third), theta-1)
		moments := (math.Exp2(2*theta+1)+2)*math.Gamma(2*theta+1) + math.Exp2(3*theta)*math.Gamma(3*theta+1)/(3*l)
		g = 8 * max(2*l*k*t.Lipschitz, 4*moments*k*k)
	} else if theta > 0.5 {
		scaled := math.Pow(4*theta, theta) * math.E * k
		g = 8 * max(scaled*t.Lipschitz, 4*scaled*scaled)
	}
	noise := 4 * t.Smoothness * k * k * t.Rate * math.Pow(4*math.E*theta*math.Log(2/third), 2*theta) * math.Log(float64(steps+1))
	var weights float64
	for step := range steps {
		weights += 1 / math.Sqrt(float64(step+1))
	}
	return (4*t.InitialGap/t.Rate + g*math.Log(1/third) + noise) / weights
}
