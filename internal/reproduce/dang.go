package reproduce

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/ballast/ballast/internal/figure"
	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/internal/tails"
	"github.com/ballast/ballast/train"
)

var dang = Paper{
	Name: "dang", Citation: "Dang et al. (2025), Algorithmic stability of stochastic gradient descent with momentum under heavy-tailed noise",
	About: "An adaptation: does momentum hurt stability under α-stable noise?", Takes: "2 minutes", run: runDang,
}

// dangSetting is one point of the experiment. Each factor is varied with the others at dangCentre.
type dangSetting struct {
	alpha    float64
	friction float64 // γ, or 0 for SGD without momentum.
	size     float64 // n
}

var dangCentre = dangSetting{1.5, 1, 400}

type dangFactor struct {
	name, label string
	values      []float64
	set         func(*dangSetting, float64)
}

var dangFactors = []dangFactor{
	{"alpha", "Stable index α", []float64{1.2, 1.5, 1.8, 2}, func(s *dangSetting, alpha float64) { s.alpha = alpha }},
	{"friction", "Friction γ", []float64{0.5, 1, 2}, func(s *dangSetting, friction float64) { s.friction = friction }},
	{"size", "Training rows n", []float64{100, 400, 1600}, func(s *dangSetting, size float64) { s.size = size }},
}

func (f dangFactor) at(value float64, momentum bool) dangSetting {
	s := dangCentre
	if f.set(&s, value); !momentum {
		s.friction = 0
	}
	return s
}

// dangStep is SGD's rate, and momentum's rate over 1 − μ.
const dangStep = 0.1

// recipe is the paper's V ← V − ηγV − η∇F + noise, Θ ← Θ + ηV with η = hγ: heavy ball with μ = 1 − ηγ and rate η².
func (s dangSetting) recipe(noiseScale float64, steps int) train.Recipe {
	r := train.DefaultRecipe()
	r.Optimizer, r.LearningRate, r.TrainSize, r.Steps = train.SGD, dangStep, int(s.size), steps
	r.Noise, r.NoiseScale = train.Noise{Kind: train.Stable, Tail: s.alpha}, noiseScale
	if eta := dangStep * s.friction; eta > 0 {
		r.Optimizer, r.LearningRate, r.Momentum = train.Momentum, eta*eta, new(1-eta*s.friction)
	}
	return r
}

// dangRepeats holds a gap and a coupled distance for each repeat. Both are infinite where it diverged.
// Repeat i has the same noise in every setting of one α.
type dangRepeats struct{ gaps, distances []float64 }

// dangProblem is the quadratic or the MLP.
type dangProblem struct {
	name, gap string
	part      func(name string, s dangSetting, into *dangRepeats) train.Part
	results   map[dangSetting]*dangRepeats
}

func (p *dangProblem) parts() (parts []train.Part) {
	p.results = map[dangSetting]*dangRepeats{}
	for _, f := range dangFactors {
		for _, value := range f.values {
			for _, s := range []dangSetting{f.at(value, true), f.at(value, false)} {
				if p.results[s] == nil {
					p.results[s] = &dangRepeats{}
					parts = append(parts, p.part(fmt.Sprintf("%s-alpha=%v,friction=%v,n=%v", p.name, s.alpha, s.friction, s.size), s, p.results[s]))
				}
			}
		}
	}
	return parts
}

func runDang(ctx context.Context, l *lab) error {
	l.note("This is an adaptation: the settings of the paper's experiment were not available. The paper bounds the gap by C/n, and finds the " +
		"bound on quadratics larger with momentum. A bound says nothing of what is attained, so a claim that fails here does not refute it.")
	l.note(fmt.Sprintf("The steps are matched by their total effect. SGD has the rate h = %v. Friction γ has η = hγ, which is momentum μ = 1 − hγ² at "+
		"the rate h(1 − μ), so both move equally far for each gradient. Both get the same α-stable noise, draw for draw, added to the gradient.", dangStep))
	l.note("Each figure is a median over repeats, as the means need not exist; comparisons are paired. Unless named, α = 1.5, γ = 1 and n = 400. " +
		"A claim is judged by its median, and is marked inconclusive if its interval lies on both sides of a limit.")
	quadratic := dangQuadratic(l)
	mlp, err := dangMLP(ctx, l)
	if err != nil {
		return err
	}
	if err := l.study.Do(ctx, slices.Concat(quadratic.parts(), mlp.parts())); err != nil {
		return err
	}
	for _, p := range []*dangProblem{quadratic, mlp} {
		p.judge(l)
		p.plot(l)
	}
	return nil
}

func median(values []float64) *stats.Estimate { return tails.Quantile(values, 0.5, "repeats") }

// pairedMedian leaves out the pairs that cannot be compared, as when both diverged.
func pairedMedian(a, b []float64, compare func(a, b float64) float64) *stats.Estimate {
	values := make([]float64, len(a))
	for i := range values {
		values[i] = compare(a[i], b[i])
	}
	return median(slices.DeleteFunc(values, math.IsNaN))
}

func (p *dangProblem) judge(l *lab) {
	alpha, friction, size := dangFactors[0], dangFactors[1], dangFactors[2]
	ratio := func(a, b float64) float64 { return a / b }
	check := func(claim Claim, e *stats.Estimate) {
		if tolerance := (&stats.Estimate{Low: claim.Accepts.Low, High: claim.Accepts.High}); e != nil && e.Overlaps(tolerance) &&
			(e.Low == nil || e.High == nil || !claim.Accepts.admits(*e.Low) || !claim.Accepts.admits(*e.High)) {
			claim.Name += " (inconclusive)"
		}
		l.check(claim, e)
	}
	ends := func(f dangFactor, momentum bool) (first, last []float64) {
		return p.results[f.at(f.values[0], momentum)].distances, p.results[f.at(f.values[len(f.values)-1], momentum)].distances
	}
	for i, method := range []string{"SGD", "momentum"} {
		small, large := ends(size, i == 1)
		check(Claim{Name: fmt.Sprintf("%s: slope of log distance on log n, %s", p.name, method), Published: new(-1.0), Accepts: within(-1, 0.25)},
			pairedMedian(small, large, func(a, b float64) float64 { return math.Log(b/a) / math.Log(size.values[2]/size.values[0]) }))
	}
	for _, value := range alpha.values[:3] { // The paper's α is below 2.
		with, without := p.results[alpha.at(value, true)], p.results[alpha.at(value, false)]
		check(Claim{Name: fmt.Sprintf("%s, α = %v: distance, momentum over SGD", p.name, value), Accepts: atLeast(1)}, pairedMedian(with.distances, without.distances, ratio))
		check(Claim{Name: fmt.Sprintf("%s, α = %v: gap, momentum minus SGD", p.name, value), Accepts: atLeast(0)},
			pairedMedian(with.gaps, without.gaps, func(a, b float64) float64 { return a - b }))
	}
	low, high := ends(friction, true)
	check(Claim{Name: p.name + ": distance, friction 0.5 over 2", Accepts: atLeast(1)}, pairedMedian(low, high, ratio))
}

func (p *dangProblem) plot(l *lab) {
	for _, f := range dangFactors {
		x := figure.Axis{Label: f.label, Log: f.name != "alpha"}
		gap := figure.Figure{Name: p.name + "-gap-" + f.name, Title: "Median gap, " + p.name, X: x, Y: figure.Axis{Label: p.gap}}
		distance := figure.Figure{Name: p.name + "-distance-" + f.name, Title: "Median coupled distance, " + p.name, X: x, Y: figure.Axis{Label: "‖w − w′‖", Log: true}}
		for i, method := range []string{"SGD", "momentum"} {
			gaps, distances := figure.Series{Name: method, Style: figure.Marked}, figure.Series{Name: method, Style: figure.Marked}
			for _, value := range f.values {
				repeats := p.results[f.at(value, i == 1)]
				gaps.AddEstimate(value, median(repeats.gaps))
				distances.AddEstimate(value, median(repeats.distances))
			}
			gap.Series, distance.Series = append(gap.Series, gaps), append(distance.Series, distances)
		}
		l.plot(gap, distance)
	}
}
