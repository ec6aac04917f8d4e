package reproduce

import (
	"context"
	"fmt"

	"github.com/ballast/ballast/audit"
	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/internal/figure"
	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/models"
	"github.com/ballast/ballast/train"
)

var panigrahi = Paper{
	Name: "panigrahi", Citation: "Panigrahi, Somani, Goyal and Netrapalli (2019), Non-Gaussianity of stochastic gradient noise",
	About: "Gradient noise is Gaussian only for large batches, or early on; with an MLP", Takes: "about a minute", Data: "cifar10", run: runPanigrahi,
}

func runPanigrahi(ctx context.Context, l *lab) error {
	plan := audit.NoisePlan{BatchSizes: []int{32, 256, 4096}, Checkpoints: l.ifQuick(3, 5), Draws: 512}
	recipe := train.DefaultRecipe()
	recipe.Model, recipe.TrainSize, recipe.BatchSize, recipe.Epochs, recipe.Sampling = models.MLP(128), 10_000, 256, 60, train.Replacement
	if l.Quick {
		recipe.Model, recipe.TrainSize, recipe.Crop, recipe.LearningRate, recipe.Epochs = models.MLP(32), 6000, 20, 0.05, 40
	} else if l.set.Train.Len() < recipe.TrainSize || l.set.IsRegression() {
		return fault.Input("--data %s must have classes, and at least %d training rows", l.Data, recipe.TrainSize)
	}
	var result *audit.NoiseResult
	err := l.study.Do(ctx, []train.Part{{Name: "noise", Runs: 1, Do: func(ctx context.Context, options train.Options) (err error) {
		if result, err = audit.Noise(ctx, l.set, recipe, plan, options); err == nil && result.Diverged != nil {
			return result.Diverged
		}
		return err
	}}})
	if err != nil {
		return err
	}
	l.note(fmt.Sprintf("The paper's model is ResNet-18; this is %s on %d rows, for %d epochs of batches of 256 drawn with replacement. All three batch "+
		"sizes are measured on that one run. For the paper's own model, on a GPU: ballast audit noise --data cifar10 --model resnet18 "+
		"--batch-sizes 32,256,4096 --draws 1000.", recipe.Model, recipe.TrainSize, recipe.Epochs))
	l.note(fmt.Sprintf("Each figure is the share of random directions in which %d batches pass Shapiro-Wilk at 5%%; Gaussian noise gives about 95%%. "+
		"The directions share their batches, so a share has no interval. The paper gives no numbers: 80%% counts as Gaussian, and 50%% as not.", plan.Draws))

	plot := figure.Figure{Name: "gaussianity", Title: "Gaussianity of the noise", X: figure.Axis{Label: "Epoch"}, Y: figure.Axis{Label: "Share of directions that pass Shapiro-Wilk"}}
	for i, size := range plan.BatchSizes {
		curve, twin := figure.Series{Name: fmt.Sprint("batches of ", size), Style: figure.Marked}, figure.Series{Name: "their Gaussian twin", Style: figure.Dashed}
		for at, c := range result.Checkpoints {
			var share *stats.Estimate
			epoch := c.Step * recipe.BatchSize / recipe.TrainSize
			if shape := c.Batches[i].NoiseShape; shape != nil {
				share = exactly(shape.GaussianShare, plan.Draws)
				curve.Add(float64(epoch), shape.GaussianShare)
				twin.Add(float64(epoch), shape.Gaussian.GaussianShare)
			}
			claim := Claim{Name: fmt.Sprintf("batch %d, epoch %d: ", size, epoch), Percent: true}
			switch {
			case size == 4096 || size == 256 && at == 0:
				claim.Name, claim.Accepts = claim.Name+"Gaussian", atLeast(0.8)
			case size == 32 || at == len(result.Checkpoints)-1:
				claim.Name, claim.Accepts = claim.Name+"not Gaussian", atMost(0.5)
			default: // The paper does not say when batches of 256 cease to be Gaussian.
				continue
			}
			l.check(claim, share)
		}
		if plot.Series = append(plot.Series, curve); i == len(plan.BatchSizes)-1 {
			plot.Series = append(plot.Series, twin)
		}
	}
	l.plot(plot)
	return nil
}
