package audit

import (
	"cmp"
	"slices"

	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/train"
)

// StepFigures are what the audit would have found had training stopped after some steps. But for
// the last, the losses and the gap are from samples of the rows. Under label noise, Test is noisy too.
type StepFigures struct {
	Step      int         `json:"step"`
	Train     Performance `json:"train"`
	Test      Performance `json:"test"`
	Gap       Gap         `json:"gap"`
	Distance  *Estimate   `json:"distance"`
	OnAverage *Estimate   `json:"on_average"`
}

func (s *stabilityRuns) alongTraining(result *StabilityResult) (path []StepFigures) {
	sampled := slices.DeleteFunc(slices.Clone(s.bases), func(base *train.Record) bool { return base.Along == nil })
	for i, step := range s.snapshots {
		at := StepFigures{Step: step, Distance: result.Stability.OverTime[i].Distance, OnAverage: s.onAverageAt(i)}
		if i == len(s.snapshots)-1 {
			at.Train, at.Test, at.Gap = result.Train, *cmp.Or(result.NoisyTest, &result.Test), result.Gap
		} else if len(sampled) > 0 {
			at.Train = sampled.onSample("training examples", func(base *train.Record) train.Scores { return base.Along[i].Train })
			at.Test = sampled.onSample(testExamples, func(base *train.Record) train.Scores { return base.Along[i].Test })
			at.Gap = Gap{at.Test.Loss.Minus(at.Train.Loss, stats.Real), at.Train.Accuracy.Minus(at.Test.Accuracy, signedRate)}
			for _, e := range []*Estimate{at.Gap.Loss, at.Gap.Error} {
				if e != nil {
					e.N, e.Over = len(sampled), "training examples, "+at.Test.Loss.Over
				}
			}
		}
		path = append(path, at)
	}
	return path
}

func (b baseRuns) onSample(examples string, of func(*train.Record) train.Scores) (p Performance) {
	for _, base := range b {
		if !allFinite(of(base).Losses) {
			return p
		}
	}
	count := len(of(b[0]).Losses)
	p.Loss = b.overExamples(examples, count, stats.NonNegative, func(base *train.Record, i int) float64 { return of(base).Losses[i] })
	if of(b[0]).Wrong != nil {
		p.Accuracy = b.overExamples(examples, count, stats.Rate, func(base *train.Record, i int) float64 { return float64(1 - of(base).Wrong[i]) })
	}
	return p
}
