package reproduce

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/ballast/ballast/audit"
	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/figure"
	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/models"
	"github.com/ballast/ballast/train"
)

var hardt = Paper{
	Name: "hardt", Citation: "Hardt, Recht and Singer (2016), Train faster, generalize better: stability of stochastic gradient descent",
	About: "Coupled runs drift apart slowly, and sooner with larger steps and earlier swaps", Takes: "2 minutes", Data: "mnist", run: runHardt,
}

// auditPart is a stability audit whose result goes into a slot.
func auditPart(name string, set *data.Set, recipe train.Recipe, plan audit.StabilityPlan, into **audit.StabilityResult) train.Part {
	return train.Part{Name: name, Runs: plan.Runs(), Cost: float64(recipe.Epochs), Do: func(ctx context.Context, options train.Options) (err error) {
		*into, err = audit.Stability(ctx, set, recipe, plan, options)
		return err
	}}
}

func runHardt(ctx context.Context, l *lab) error {
	recipe, plan := train.DefaultRecipe(), audit.StabilityPlan{Neighbors: 16, Seeds: 3}
	recipe.Model, recipe.Optimizer, recipe.TrainSize, recipe.TestSize, recipe.BatchSize, recipe.Epochs = models.LeNet(), train.SGD, 2000, 2000, 50, 10
	if l.Quick {
		recipe.Model, recipe.TrainSize = models.MLP(64, 64), 1000
	}
	l.note(fmt.Sprintf("The paper shows directions in plots, on larger networks and whole datasets. This is %s on %d rows of %s, with plain SGD in batches of %d for %d epochs. "+
		"Early and late swaps are at the two ends of the first epoch, and are measured after the second.", recipe.Model, recipe.TrainSize, l.Data, recipe.BatchSize, recipe.Epochs))
	rates, times := []float64{0.025, 0.05, 0.1}, []train.SwapTime{train.Early, train.Late}
	byRate, byTime := make([]*audit.StabilityResult, len(rates)), make([]*audit.StabilityResult, len(times))
	var parts []train.Part
	for i, rate := range rates {
		recipe.LearningRate = rate
		parts = append(parts, auditPart(fmt.Sprint("lr-", rate), l.set, recipe, plan, &byRate[i]))
	}
	recipe.LearningRate, recipe.Epochs = rates[1], 2
	for i, at := range times {
		plan.At = at
		parts = append(parts, auditPart(string(at), l.set, recipe, plan, &byTime[i]))
	}
	if err := l.study.Do(ctx, parts); err != nil {
		return err
	}

	slow, middle, fast := byRate[0], byRate[1], byRate[2]
	path := middle.AlongTraining
	half, end := path[len(path)/2], path[len(path)-1]
	l.check(Claim{Name: "sublinear: distance at the end over that halfway", Accepts: atMost(2)}, ratio(end.Distance, half.Distance))
	l.check(Claim{Name: "distance at step size 0.1 over that at 0.025", Accepts: atLeast(1)}, ratio(fast.Stability.Distance, slow.Stability.Distance))
	l.check(Claim{Name: "gap at step size 0.1 minus that at 0.025", Accepts: atLeast(0)}, fast.Gap.Loss.Minus(slow.Gap.Loss, stats.Real))
	l.check(Claim{Name: "gap at the end minus that at the start", Accepts: atLeast(0)}, end.Gap.Loss.Minus(path[0].Gap.Loss, stats.Real))
	l.check(Claim{Name: "distance after an early swap over a late one", Accepts: atLeast(1)}, ratio(byTime[0].Stability.Distance, byTime[1].Stability.Distance))

	gaps := figure.Series{Name: "gap in loss", Style: figure.Marked}
	onAverage := figure.Series{Name: "on-average stability", Style: figure.Marked}
	for i, rate := range rates {
		gaps.AddEstimate(rate, byRate[i].Gap.Loss)
		onAverage.AddEstimate(rate, byRate[i].Stability.OnAverage)
	}
	timing := figure.Figure{Name: "early-late", Title: "Early and late swaps", X: figure.Axis{Label: "Steps"}, Y: figure.Axis{Label: "Distance"}}
	for i, at := range times {
		series := figure.Series{Name: string(at)}
		for _, point := range byTime[i].Stability.OverTime {
			series.AddEstimate(float64(point.Step), point.Distance)
		}
		timing.Series = append(timing.Series, series)
	}
	l.plot(named(middle.Figures(), "layers"), timing,
		figure.Figure{Name: "step-size", Title: "The gap against the step size", X: figure.Axis{Label: "Step size"}, Y: figure.Axis{Label: "Loss"}, Series: []figure.Series{gaps, onAverage}})
	return nil
}

// ratio treats two positive estimates as independent, which is cautious for coupled runs.
func ratio(above, below *stats.Estimate) *stats.Estimate {
	return above.Mapped(math.Log).Minus(below.Mapped(math.Log), stats.Real).Mapped(math.Exp)
}

func named(figures []figure.Figure, name string) figure.Figure {
	return figures[slices.IndexFunc(figures, func(f figure.Figure) bool { return f.Name == name })]
}
