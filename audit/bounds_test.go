package audit

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/testkit"
	"github.com/ballast/ballast/models"
	"github.com/ballast/ballast/train"
)

func TestTheWorkedValuesComeOut(t *testing.T) {
	testkit.Near(t, "convex", convexBound(1000, 100, 1), 0.2, 1e-12)
	testkit.Near(t, "non-convex", nonConvexBound(1000, 1, 100, 1, 1, 1), 0.02831, 5e-6)
	testkit.Near(t, "Elisseeff's at β = 0", elisseeffBound(50_000, 0), 0.0283, 5e-5)
	testkit.Near(t, "Elisseeff's at β = 0.001", elisseeffBound(50_000, 0.001), 0.4907, 5e-5)
}

// twoClouds are overlapping classes in the plane.
func twoClouds(t *testing.T, rows int) *data.Set {
	stream, examples := rand.New(rand.NewPCG(5, 6)), &data.Examples{Shape: []int{2}}
	for row := range rows {
		examples.Values = append(examples.Values, stream.NormFloat64()+float64(2*(row%2)-1), stream.NormFloat64())
		examples.Labels = append(examples.Labels, int32(row%2))
	}
	set, err := data.FromExamples("clouds", data.Schema{}, examples, nil)
	testkit.Check(t, err)
	return set
}

func softmaxRecipe() train.Recipe {
	r := train.DefaultRecipe()
	r.Model, r.Normalize, r.DType, r.Optimizer, r.LearningRate, r.WeightDecay = models.Linear(), train.NormalizeUnit, train.Float64, train.SGD, 0.4, 1
	r.TrainSize, r.TestSize, r.BatchSize, r.Steps = 4000, 200, 4000, 30
	return r
}

func boundsOf(t *testing.T, set *data.Set, recipe train.Recipe, plan StabilityPlan) map[string]Bound {
	t.Helper()
	result, err := Stability(t.Context(), set, recipe, plan, train.Options{})
	testkit.Check(t, err)
	byName := map[string]Bound{}
	for _, b := range result.Bounds {
		if byName[b.Name] = b; b.Value != nil && b.Measured.Low != nil && *b.Measured.Low > *b.Value {
			t.Errorf("%s is %g, and %+v was measured", b.Name, *b.Value, *b.Measured)
		}
	}
	return byName
}

func TestEveryBoundAppliesSomewhereAndHolds(t *testing.T) {
	set, plan := twoClouds(t, 5000), StabilityPlan{Neighbors: 16, Seeds: 3}
	// Unit rows and the bias give L = √2·√2 and β = 1 + λ.
	const n, l, beta = 4000.0, 2.0, 2.0
	converged := boundsOf(t, set, softmaxRecipe(), plan)
	decaying := softmaxRecipe()
	decaying.Schedule, decaying.LearningRate, decaying.BatchSize, decaying.Steps = train.Schedule{Kind: train.Inverse}, 1/(1+beta), 1, 2000
	stochastic := boundsOf(t, set, decaying, plan)
	epsilon := 2 * l * l / n
	for _, c := range []struct {
		Bound
		want float64
	}{
		{converged["minimiser"], 2 * l / n}, {converged["hardt-convex-distance"], 2 * l * 12 / n}, {converged["hardt-convex"], 2 * l * l * 12 / n},
		{converged["hardt-strongly-convex"], epsilon}, {converged["bounded-differences"], epsilon + (2*epsilon+1/n)*math.Sqrt(n*math.Log(40)/2)},
		{stochastic["hardt-non-convex"], 2.5 / (n - 1) * math.Pow(8.0/3, 0.6) * math.Pow(2000, 0.4)},
	} {
		if c.Status != Informative || !c.Guarantee {
			t.Fatalf("%+v", c.Bound)
		}
		testkit.Near(t, c.Name, *c.Value, c.want, 1e-9)
	}
	if b := converged["elisseeff"]; b.Status != Informative || b.Guarantee {
		t.Errorf("%+v", b)
	}
	if b := stochastic["pl-rate"]; b.Value != nil || b.Guarantee || math.Abs(*b.Exponent-1.0/6) > 1e-9 {
		t.Errorf("%+v", b)
	}
	// The bound is no mere formality here: the distance comes within a small factor of it.
	testkit.Near(t, "distance over the minimiser's bound", converged["minimiser"].Measured.Mean / *converged["minimiser"].Value, 0.3, 0.2)
	if b := stochastic["minimiser"]; !strings.Contains(b.Reason, "not at the minimiser") {
		t.Errorf("%+v", b)
	}
}

func TestEstimatedConstantsGiveNoGuarantee(t *testing.T) {
	smooth := softmaxRecipe()
	smooth.Model, smooth.Activation, smooth.WeightDecay, smooth.Schedule = models.MLP(4), models.Tanh, 0, train.Schedule{Kind: train.Inverse}
	smooth.BatchSize, smooth.Steps = 1, 500
	if b := boundsOf(t, twoClouds(t, 5000), smooth, StabilityPlan{Neighbors: 4, Seeds: 1})["hardt-non-convex"]; b.Status != Informative || b.Guarantee {
		t.Errorf("%+v", b)
	}
	squared := ridgeRecipe(train.SGD)
	squared.LearningRate = 0.04
	ridge := boundsOf(t, testkit.Regression(t, 60), squared, StabilityPlan{Neighbors: 8, Seeds: 1})
	if !ridge["minimiser"].Guarantee || ridge["hardt-convex"].Guarantee || ridge["hardt-convex"].Status != Vacuous {
		t.Errorf("%+v", ridge)
	}
}

func TestABoundNamesTheAssumptionThatFails(t *testing.T) {
	set := twoClouds(t, 300)
	for want, change := range map[string]func(*train.Recipe){
		"momentum":    func(r *train.Recipe) { r.Optimizer = train.Momentum },
		"line search": func(r *train.Recipe) { r.Optimizer = train.Armijo },
		"ReLU":        func(r *train.Recipe) { r.Model = models.MLP(4) },
		"dropout":     func(r *train.Recipe) { r.Dropout = 0.5 },
		"above 2/β":   func(r *train.Recipe) { r.LearningRate = 1.1 },
	} {
		recipe := softmaxRecipe()
		recipe.TrainSize, recipe.TestSize, recipe.Steps = 100, 50, 3
		change(&recipe)
		bounds := boundsOf(t, set, recipe, StabilityPlan{Neighbors: 2, Seeds: 1})
		if b := bounds["hardt-convex"]; b.Status != NotApplicable || b.Value != nil || !strings.Contains(b.Reason+bounds["hardt-non-convex"].Reason, want) {
			t.Errorf("%s: %+v", want, b)
		}
	}
}
