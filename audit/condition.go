package audit

import (
	"math"
	"slices"

	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/train"
)

// summarize fills in all that the condition's own runs show.
func (c *Condition) summarize(records []train.Record, classes, trainSize int) {
	bases := usableBases(records)
	if c.Diverged, c.Runs, c.Curve = divergedRuns(records), []ConditionRun{}, []CurvePoint{}; bases == nil {
		return
	}
	c.TrainAccuracy = bases.overSeeds(stats.Rate, func(r *train.Record) *float64 { return &r.Fit.Accuracy })
	c.CorruptedAccuracy = bases.overSeeds(stats.Rate, func(r *train.Record) *float64 { return r.Fit.Corrupted })
	c.UntouchedAccuracy = bases.overSeeds(stats.Rate, func(r *train.Record) *float64 { return r.Fit.Untouched })
	examples := len(bases[0].TestScores.Wrong)
	c.TestAccuracy = bases.overExamples(testExamples, examples, stats.Rate, func(r *train.Record, i int) float64 { return float64(1 - r.TestScores.Wrong[i]) })
	c.NoisyTestAccuracy = bases.overExamples(testExamples, examples, stats.Rate, func(r *train.Record, i int) float64 {
		return float64(1 - r.PopulationScores().Wrong[i])
	})
	c.Gap = bases.gap()
	// A bound on stability is about every draw of the labels, and by luck one draw is easier to fit than another.
	fitted := int(math.Round(c.TrainAccuracy.Mean * float64(trainSize)))
	c.Gap.Error = c.Gap.Error.Widened(stats.Proportion(fitted, trainSize, "training examples"), signedRate)

	for _, base := range bases {
		run := ConditionRun{BaseRun: newBaseRun(base), Steps: base.Epochs[len(base.Epochs)-1].Step}
		if epoch := base.FittedAt(); epoch != nil {
			run.StepsToFit = &epoch.Step
			c.Fitted++
		}
		c.Runs = append(c.Runs, run)
	}
	if c.Fitted == len(records) { // The mean of those that fitted would flatter the recipe.
		c.StepsToFit = bases.overSeeds(stats.NonNegative, func(r *train.Record) *float64 { return new(float64(r.FittedAt().Step)) })
	}
	c.followCurve(bases, classes)
}

// compareWith sets the slowdown against the true labels.
func (c *Condition) compareWith(truth Condition) {
	if c.StepsToFit == nil || truth.StepsToFit == nil {
		return
	}
	ratios := make([]float64, len(c.Runs))
	for i, run := range c.Runs {
		ratios[i] = float64(*run.StepsToFit) / float64(*truth.Runs[i].StepsToFit)
	}
	c.Slowdown = stats.OverSeeds(ratios, stats.NonNegative)
}

// The wrong labels are being learned once they are predicted this much more often than unseen wrong labels are.
const memorizingMargin = 0.1

func (c *Condition) followCurve(bases baseRuns, classes int) {
	longest := slices.MaxFunc(bases, func(a, b *train.Record) int { return len(a.Epochs) - len(b.Epochs) })
	at := func(entry int, limits stats.Range, of func(*train.CurvePoint) *float64) *Estimate {
		return bases.overSeeds(limits, func(r *train.Record) *float64 {
			if point := r.Epochs[min(entry, len(r.Epochs)-1)].Curve; point != nil {
				return of(point)
			}
			return nil
		})
	}
	best, bestAccuracy := 0, -1.0
	for i, epoch := range longest.Epochs {
		point := CurvePoint{
			Epoch: epoch.Epoch, Step: epoch.Step,
			TrainLoss:         at(i, stats.NonNegative, func(p *train.CurvePoint) *float64 { return &p.Train.Loss }),
			TrainAccuracy:     at(i, stats.Rate, func(p *train.CurvePoint) *float64 { return &p.Train.Accuracy }),
			CorruptedAccuracy: at(i, stats.Rate, func(p *train.CurvePoint) *float64 { return p.Train.Corrupted }),
			UntouchedAccuracy: at(i, stats.Rate, func(p *train.CurvePoint) *float64 { return p.Train.Untouched }),
			TestAccuracy:      at(i, stats.Rate, func(p *train.CurvePoint) *float64 { return &p.Test }),
			NoisyTestAccuracy: at(i, stats.Rate, func(p *train.CurvePoint) *float64 { return &p.NoisyTest }),
		}
		if point.TrainLoss == nil {
			continue
		}
		c.Curve = append(c.Curve, point)
		// A model that has not seen a wrong label hits it by erring, and then once in classes − 1 times.
		if unseen := (1 - point.TestAccuracy.Mean) / float64(classes-1); point.CorruptedAccuracy == nil || point.CorruptedAccuracy.Mean < unseen+memorizingMargin {
			c.MemorizingFrom = nil
		} else if c.MemorizingFrom == nil {
			c.MemorizingFrom = new(epoch.Epoch)
		}
		if accuracy := at(i, stats.Rate, func(p *train.CurvePoint) *float64 { return &p.Choosing }).Mean; accuracy >= bestAccuracy {
			best, bestAccuracy = i, accuracy
		}
	}
	c.EarlyStop = &EarlyStop{longest.Epochs[best].Epoch, bases.overSeeds(signedRate, func(r *train.Record) *float64 {
		there, end := r.Epochs[min(best, len(r.Epochs)-1)].Curve, r.Epochs[len(r.Epochs)-1].Curve
		if there == nil || end == nil {
			return nil
		}
		return new(there.Test - end.Test)
	})}
}
