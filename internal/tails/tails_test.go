package tails

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"

	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/internal/testkit"
)

func newStream() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func sample(n int, draw func() float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = draw()
	}
	return values
}

func samples(directions, n int, draw func() float64) (all [][]float64) {
	for range directions {
		all = append(all, sample(n, draw))
	}
	return all
}

func covers(e *stats.Estimate, value float64) bool {
	return e.Overlaps(&stats.Estimate{Low: &value, High: &value})
}

// share returns how often a trial succeeds.
func share(trials int, trial func() bool) float64 {
	var count float64
	for range trials {
		if trial() {
			count++
		}
	}
	return count / float64(trials)
}

func TestNormalityTestsMatchSciPy(t *testing.T) {
	var cases []struct {
		Name               string
		W, P, A2, Critical float64
		Values             []float64
	}
	text, err := os.ReadFile("testdata/scipy.json")
	testkit.Check(t, err)
	testkit.Check(t, json.Unmarshal(text, &cases))
	for _, c := range cases {
		z := standardize(c.Values)
		w, p := newShapiroWilk(len(z)).test(z)
		statistic, critical := andersonDarling(z)
		t.Logf("%s: W off by %.1e, p by %.1e of itself, A² by %.1e", c.Name, w-c.W, p/c.P-1, statistic-c.A2)
		testkit.Near(t, c.Name+": W", w, c.W, 1e-12)
		testkit.Near(t, c.Name+": p", p, c.P, 1e-8*c.P+1e-15)
		testkit.Near(t, c.Name+": A²", statistic, c.A2, 1e-9)
		testkit.Near(t, c.Name+": critical A²", critical, c.Critical, 5e-4)
	}
}

func TestStableAlphaIsRecovered(t *testing.T) {
	for _, alpha := range []float64{1.2, 1.5, 1.8, 2} {
		for _, skew := range []float64{0, 1} {
			law := distuv.AlphaStable{Alpha: alpha, Beta: skew, C: 3, Mu: 100, Src: newStream()}
			e := Describe(samples(1, MaxDraws, law.Rand), "").StableAlpha
			t.Logf("α %g, skew %g: %.3f [%.3f, %.3f]", alpha, skew, e.Mean, *e.Low, *e.High)
			testkit.Near(t, "α", e.Mean, alpha, 0.1)
			if covered := share(100, func() bool { return covers(stableAlpha(samples(1, 500, law.Rand), ""), alpha) }); covered < 0.88 {
				t.Errorf("α %g, skew %g: the interval covers %g of the time", alpha, skew, covered)
			}
		}
	}
}

func TestWeibullThetaIsRecovered(t *testing.T) {
	stream := newStream()
	for _, theta := range []float64{0.5, 1, 2} {
		length := func() float64 { return math.Pow(stream.ExpFloat64(), theta) }
		signed := func() float64 { return math.Copysign(length(), stream.NormFloat64()) }
		if theta == 0.5 {
			testkit.Near(t, "a signed Weibull's θ", weibullTheta(samples(4, MaxDraws, signed), "").Mean, theta, 0.2)
			signed = stream.NormFloat64
		}
		e, ofLength := Describe(samples(4, MaxDraws, signed), "").WeibullTheta, LengthTheta(sample(4*MaxDraws, length), "")
		covered := share(200, func() bool { return covers(weibullTheta(samples(1, 1000, signed), ""), theta) })
		t.Logf("θ %g: %.3f [%.3f, %.3f], of the length %.3f; coverage %g", theta, e.Mean, *e.Low, *e.High, ofLength.Mean, covered)
		testkit.Near(t, "θ", e.Mean, theta, 0.2)
		testkit.Near(t, "the length's θ", ofLength.Mean, theta, 0.2)
		testkit.Near(t, "coverage", covered, 0.95, 0.05)
	}
}

// projected returns projections of Gaussian vectors whose coordinates' scales fall by a factor.
func projected(stream *rand.Rand, directions, n, dimensions int, factor float64) [][]float64 {
	all := samples(directions, n, func() float64 { return 7 })
	for i := range dimensions {
		coordinate := sample(n, stream.NormFloat64)
		for _, values := range all {
			stats.AddScaled(values, math.Pow(factor, float64(i))*stream.NormFloat64(), coordinate)
		}
	}
	return all
}

func TestGaussianNoiseIsSeldomHeavyTailed(t *testing.T) {
	stream := newStream()
	for _, n := range []int{MinDraws, 500} {
		for _, factor := range []float64{1, 0.5, 0.001} {
			const trials = 200
			var passed float64
			called := share(trials, func() bool {
				f := figuresOf(projected(stream, 8, n, 12, factor), "")
				passed += (f.GaussianShare + f.AndersonShare) / 2 / trials
				return f.heavyTailed()
			})
			t.Logf("%d draws, scales falling by %g: heavy-tailed %g, Gaussian share %.3f", n, factor, called, passed)
			if called > 0.08 || math.Abs(passed-0.95) > 0.04 {
				t.Errorf("%d draws, scales falling by %g: heavy-tailed %g of the time, Gaussian share %g", n, factor, called, passed)
			}
		}
	}
}

func TestHeavyTailsAreToldFromTheirGaussianTwin(t *testing.T) {
	stream := newStream()
	directions := samples(8, 1000, distuv.Laplace{Scale: 1, Src: stream}.Rand)
	stats.AddScaled(directions[1], 3, directions[0])
	s := Describe(directions, "")
	if !s.HeavyTailed || s.GaussianShare > 0 || s.Gaussian.heavyTailed() || s.Gaussian.GaussianShare < 0.7 {
		t.Errorf("got %+v", s)
	}
	twin := gaussianTwin(directions)
	testkit.Near(t, "the twin's correlation", stat.Correlation(twin[0], twin[1], nil), 3/math.Sqrt(10), 0.02)
}

func TestShapeIgnoresEachDirectionsScaleAndCentre(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		stream := rand.New(rand.NewPCG(rapid.Uint64().Draw(r, "seed"), 0))
		directions := samples(2, rapid.IntRange(MinDraws, 150).Draw(r, "draws"), stream.ExpFloat64)
		want, scale := figuresOf(directions, ""), math.Pow(10, rapid.Float64Range(-30, 30).Draw(r, "scale"))
		for i, value := range directions[0] {
			directions[0][i] = scale * (5 - value)
		}
		got := figuresOf(directions, "")
		if got.GaussianShare != want.GaussianShare || math.Abs(got.WeibullTheta.Mean-want.WeibullTheta.Mean) > 1e-9 ||
			math.Abs(*got.StableAlpha.Low-*want.StableAlpha.Low) > 1e-6 {
			r.Fatalf("got %+v, want %+v", got, want)
		}
	})
}

func TestDegenerateDrawsGiveValidJSON(t *testing.T) {
	stream := newStream()
	if s := Describe(samples(2, 100, func() float64 { return 1 }), ""); s != nil {
		t.Errorf("a constant has the shape %+v", s)
	}
	for _, chance := range []float64{0.02, 0.5} {
		values := sample(256, distuv.Bernoulli{P: chance, Src: stream}.Rand)
		_, err := json.Marshal([]any{
			Describe([][]float64{values}, ""), LengthTheta(values, ""), Index(values, 64, ""),
			QuantileGrowth(values, ""), QuantileSlope(values, 0, 0.6, ""),
		})
		testkit.Check(t, err)
	}
}

func TestWeibullScaleMatchesItsClosedForm(t *testing.T) {
	stream := newStream() // E exp(E/c) = 2 at c = 2, so K = 2^θ.
	lengths := sample(20000, func() float64 { return math.Sqrt(stream.ExpFloat64()) })
	testkit.Near(t, "K", WeibullScale(lengths, 0.5), math.Sqrt2, 0.05)
	testkit.Near(t, "a constant's K", WeibullScale([]float64{3, 3}, 2), 3/(math.Ln2*math.Ln2), 1e-9)
}

func TestIndexAllowsForALogarithmicFactor(t *testing.T) {
	stream := newStream()
	for _, power := range []float64{0, 1} {
		covered := share(100, func() bool {
			return covers(Index(sample(10000, func() float64 {
				x := stream.ExpFloat64()
				return math.Pow(x, power) * math.Exp(x/1.5)
			}), 5000, ""), 1.5)
		})
		testkit.Near(t, "coverage", covered, 0.95, 0.06)
	}
	if found := share(100, func() bool { return Index(sample(2000, stream.ExpFloat64), 500, "") != nil }); found > 0.06 {
		t.Errorf("exponential values show a power law %g of the time", found)
	}
}

func TestQuantileIntervals(t *testing.T) {
	ranks := make([]float64, 100)
	for i := range ranks {
		ranks[i] = float64(100 - i)
	}
	// scipy.stats.quantile_test(range(1, 101), p=1-delta).confidence_interval()
	for delta, want := range map[float64]string{0.5: "50 40 61", 0.1: "90 84 96", 0.05: "95 90 100"} {
		if e := Quantile(ranks, delta, ""); fmt.Sprint(e.Mean, *e.Low, *e.High) != want {
			t.Errorf("δ %g: got %v [%v, %v], want %s", delta, e.Mean, *e.Low, *e.High, want)
		}
	}
	if ranks[0] = math.Inf(1); Quantile(ranks, 0.05, "").High != nil || Quantile(ranks, 0.001, "") != nil {
		t.Error("an infinite value is shown")
	}
	rapid.Check(t, func(r *rapid.T) {
		delta := rapid.Float64Range(0.005, 0.45).Draw(r, "δ")
		enough := make([]float64, CountFor(delta))
		if Quantile(enough, delta, "").High == nil || Quantile(enough[1:], delta, "").High != nil {
			r.Fatalf("%d values are not the fewest", len(enough))
		}
	})
}

func TestQuantileGrowthTellsLogarithmsFromPowers(t *testing.T) {
	stream := newStream()
	for exponent, draw := range []func() float64{
		func() float64 { return 50 + stream.ExpFloat64() },
		func() float64 { return 50 + 1/stream.Float64() },
	} {
		var covered float64
		told := share(200, func() bool {
			e := QuantileGrowth(sample(100, draw), "")
			if covers(e, float64(exponent)) {
				covered += 1.0 / 200
			}
			return !covers(e, float64(1-exponent))
		})
		t.Logf("ξ %d: coverage %.3f, told apart %g", exponent, covered, told)
		if covered < 0.9 || told < 0.95 {
			t.Errorf("ξ %d: coverage %g, told apart %g", exponent, covered, told)
		}
	}
	covered := share(200, func() bool {
		return covers(QuantileSlope(sample(2000, func() float64 { return math.Pow(stream.ExpFloat64(), 3) }), 0.01, 0.1, ""), 3)
	})
	testkit.Near(t, "the slope's coverage", covered, 0.95, 0.05)
}
