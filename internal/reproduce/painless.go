package reproduce

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/internal/figure"
	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/models"
	"github.com/ballast/ballast/train"
)

var painless = Paper{
	Name: "painless", Citation: "Vaswani, Mishkin, Laradji, Schmidt, Gidel and Lacoste-Julien (2019), Painless stochastic gradient",
	About: "Armijo's line search needs no tuning, if the model can interpolate", Takes: "3 minutes without resnet34, which needs a GPU",
	Models: []string{"synthetic", "mlp", "resnet34"}, Data: "mnist", run: runPainless,
}

// race sets Armijo against Adam and a grid of SGD rates on one task.
type race struct {
	name                string
	armijo, adam, tuned float64 // The published test accuracies.
	reach               float64 // Their tolerance.
	recipe              train.Recipe
	seeds               int
	cost                float64
}

func runPainless(ctx context.Context, l *lab) error {
	l.note("Published accuracies were read off the paper's plots. SGD's rate is chosen on validation rows, from 0.001, 0.01, 0.1 and 1. Armijo's step is capped at 10.")
	mlp := race{name: "mlp", armijo: 0.984, adam: 0.980, tuned: 0.983, reach: 0.005, recipe: train.DefaultRecipe(), seeds: 2, cost: 1000}
	mlp.recipe.Model, mlp.recipe.ValidationSize, mlp.recipe.Epochs = models.MLP(1000), 5000, 20
	resnet := race{name: "resnet34", armijo: 0.937, adam: 0.931, tuned: 0.930, reach: 0.015, recipe: mlp.recipe, seeds: 1, cost: 1e7}
	resnet.recipe.Model, resnet.recipe.Augment, resnet.recipe.Epochs = models.ResNet(34), train.Augment{Crop: true, Flip: true}, 200
	if l.Quick {
		l.note("It trains mlp:256 for 10 epochs on 5,000 MNIST digits, where accuracies within 5 points of the published ones pass.")
		mlp.recipe.Model, mlp.recipe.ValidationSize, mlp.recipe.Epochs, mlp.reach = models.MLP(256), 1000, 10, 0.05
		l.Models = []string{"synthetic", "mlp"}
	} else {
		l.note("The MLP trains for 20 epochs and ResNet-34 for 200, each on all but 5,000 of the training rows.")
	}

	var cifar *data.Set
	if slices.Equal(l.set.Shape, []int{3, 32, 32}) {
		cifar = l.set
	}
	if l.includes("mlp") && !slices.Equal(l.set.Shape, []int{1, 28, 28}) {
		return fault.Input("--data %s is not MNIST: put both sets under --data-dir, or pass CIFAR-10 with --models resnet34", l.Data)
	}
	if l.includes("resnet34") && cifar == nil {
		var err error
		if cifar, err = data.Load(ctx, data.Source{Data: "cifar10"}, l.DataOptions); err != nil {
			return err
		}
	}
	synthetic, err := newSyntheticTasks()
	if err != nil {
		return err
	}
	var trials []*trial
	entrants := map[string][]*trial{"resnet34": resnet.trials(cifar), "mlp": mlp.trials(l.set), "synthetic": synthetic.trials()}
	for _, name := range slices.Backward(l.Models) {
		trials = append(trials, entrants[name]...)
	}
	if err := l.train(ctx, trials...); err != nil {
		return err
	}
	mlp.judge(l, entrants["mlp"])
	resnet.judge(l, entrants["resnet34"])
	synthetic.judge(l)
	return nil
}

// trials returns Armijo's, Adam's and then SGD's.
func (r race) trials(set *data.Set) (trials []*trial) {
	add := func(name string, optimizer train.Optimizer, rate float64) {
		recipe := r.recipe
		recipe.Optimizer, recipe.LearningRate = optimizer, rate
		trials = append(trials, newTrial(r.name+"-"+name, set, recipe, r.seeds, r.cost))
	}
	add("armijo", train.Armijo, 0)
	add("adam", train.Adam, 0.001)
	for _, rate := range []float64{0.001, 0.01, 0.1, 1} {
		add(fmt.Sprint("sgd-", rate), train.SGD, rate)
	}
	return trials
}

func (r race) judge(l *lab, trials []*trial) {
	armijo, adam := trials[0], trials[1]
	tuned := slices.MaxFunc(trials[2:], func(a, b *trial) int {
		validation := func(t *trial) float64 {
			return cmp.Or(t.mean(stats.Rate, func(r *train.Result) float64 { return *r.Validation.Accuracy }), &stats.Estimate{}).Mean
		}
		return cmp.Compare(validation(a), validation(b))
	})
	accuracy := func(optimizer string, t *trial, published float64) {
		claim := Claim{Name: r.name + ": test accuracy of " + optimizer, Published: &published, Accepts: between(published-r.reach, min(1, published+r.reach)), Percent: true}
		l.checkIf(r.name, claim, t.mean(stats.Rate, func(r *train.Result) float64 { return *r.Test.Accuracy }))
	}
	accuracy("Armijo", armijo, r.armijo)
	accuracy("Adam", adam, r.adam)
	accuracy("tuned SGD", tuned, r.tuned)
	l.checkIf(r.name, Claim{Name: r.name + ": Armijo's trials for each step", Published: new(1.0), Accepts: between(0.8, 1.2)},
		armijo.mean(stats.NonNegative, func(r *train.Result) float64 { return float64(r.LineSearch.Trials) / float64(r.Steps) }))
	if l.includes(r.name) {
		l.note(fmt.Sprintf("For %s, SGD's best rate was %g.", r.name, tuned.recipe.LearningRate))
		var curves []figure.Series
		for _, t := range trials {
			curves = append(curves, t.lossCurve(strings.TrimPrefix(t.name, r.name+"-")))
		}
		l.plot(lossFigure(r.name, r.recipe.Model.String(), curves...))
	}
}
