package reproduce

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/figure"
	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/train"
)

// trial is a recipe under some seeds, each trained by train.Train.
type trial struct {
	name    string
	set     *data.Set
	recipe  train.Recipe
	cost    float64
	results []*train.Result // Nil where the run diverged.
}

func newTrial(name string, set *data.Set, recipe train.Recipe, seeds int, cost float64) *trial {
	return &trial{name, set, recipe, cost, make([]*train.Result, seeds)}
}

func (l *lab) train(ctx context.Context, trials ...*trial) error {
	var parts []train.Part
	for _, t := range trials {
		for seed := range t.results {
			recipe := t.recipe
			recipe.Seed = uint64(seed)
			parts = append(parts, train.Part{Name: fmt.Sprint(t.name, "-seed-", seed), Runs: 1, Cost: t.cost, Do: func(ctx context.Context, options train.Options) (err error) {
				t.results[seed], err = train.Train(ctx, t.set, recipe, options)
				return unlessDiverged(err)
			}})
		}
	}
	return l.study.Do(ctx, parts)
}

func unlessDiverged(err error) error {
	if _, diverged := errors.AsType[*train.Divergence](err); diverged {
		return nil
	}
	return err
}

// mean is nil if any of the runs diverged.
func (t *trial) mean(limits stats.Range, of func(*train.Result) float64) *stats.Estimate {
	if slices.Contains(t.results, nil) {
		return nil
	}
	var values []float64
	for _, result := range t.results {
		values = append(values, of(result))
	}
	return stats.OverSeeds(values, limits)
}

// lossCurve is the mean loss of each epoch's batches.
func (t *trial) lossCurve(name string) figure.Series {
	series := figure.Series{Name: name}
	for i := 0; t.results[0] != nil && i < len(t.results[0].Epochs); i++ {
		series.AddEstimate(float64(t.results[0].Epochs[i].Epoch), t.mean(stats.NonNegative, func(r *train.Result) float64 {
			var before train.Epoch
			if i > 0 {
				before = r.Epochs[i-1]
			}
			return (r.Epochs[i].LossSum - before.LossSum) / float64(r.Epochs[i].Step-before.Step)
		}))
	}
	return series
}

func lossFigure(name, title string, curves ...figure.Series) figure.Figure {
	return figure.Figure{Name: name, Title: title, X: figure.Axis{Label: "Epoch"}, Y: figure.Axis{Label: "Training loss", Log: true}, Series: curves}
}
