package audit

import (
	"fmt"
	"math"

	"github.com/ballast/ballast/train"
)

func (s *stabilityRuns) summarize(header train.Header, trainingWarnings []string) (*StabilityResult, error) {
	s.index()
	result := &StabilityResult{Header: header, Plan: s.plan, Diverged: divergedRuns(s.records)}
	if err := s.checkIdentical(); err != nil {
		return nil, err
	}
	if result.Neighbors = s.neighborRuns(); result.Neighbors == nil {
		first := &result.Diverged[0]
		return nil, fmt.Errorf("no pair of runs is left to compare; in run %s, %w", first.Run, &first.Divergence)
	}
	for _, base := range s.bases {
		result.Bases = append(result.Bases, newBaseRun(base))
	}

	result.Train = *s.bases.performance(func(base *train.Record) *train.Metrics { return base.Train })
	result.Test = *s.bases.performance(func(base *train.Record) *train.Metrics { return &base.Test })
	result.Validation = s.bases.performance(func(base *train.Record) *train.Metrics { return base.Validation })
	result.NoisyTest = s.bases.performance(func(base *train.Record) *train.Metrics { return base.NoisyTest })
	result.Gap = s.bases.gap()
	result.Stability = StabilityFigures{
		Comparison: s.compare(train.Neighbor),
		OnAverage:  s.onAverageAt(len(s.snapshots) - 1),
	}
	result.Stability.Uniform, result.Stability.UniformAt = s.uniform(unclipped)
	result.AlongTraining = s.alongTraining(result)
	if s.plan.Controls > 0 {
		result.Controls = &Controls{s.compare(train.Identical), s.compare(train.Nudge), s.compare(train.Reorder), s.compare(train.Reseed)}
	}
	result.Verdict = judge(result.Stability.Distance, result.Controls)
	result.Warnings = s.appendWarnings(trainingWarnings, result)
	return result, nil
}

func (s *stabilityRuns) checkIdentical() error {
	for _, base := range s.bases {
		for draw := range s.plan.draws(train.Identical) {
			if p, _ := s.pair(base, train.Identical, draw); p.run.WeightsSHA256 != base.WeightsSHA256 {
				return fmt.Errorf("training seed %d again gave other weights, so no distance can be trusted: "+
					"this backend does not repeat; try --backend go", base.Run.Seed)
			}
		}
	}
	return nil
}

func (s *stabilityRuns) neighborRuns() (runs []NeighborRun) {
	for _, base := range s.bases {
		for k := range s.plan.Neighbors {
			p, ok := s.pair(base, train.Neighbor, k)
			if !ok {
				continue
			}
			run := NeighborRun{
				Neighbor: k, Seed: base.Run.Seed, Swap: s.swaps[k].Swap, AddedLabel: s.swaps[k].AddedLabel,
				Distance: p.final().Distance(), NormalizedDistance: p.final().Normalized(), LossChange: p.lossChange(),
				OnRemoved: p.onRemoved(), OnAdded: p.onAdded(), WeightsSHA256: p.run.WeightsSHA256,
			}
			if disagreement := p.disagreement(); !math.IsNaN(disagreement) {
				run.Disagreement = &disagreement
			}
			runs = append(runs, run)
		}
	}
	return runs
}

// Below this many neighbours, intervals cover much less often than 95%.
const fewNeighbors = 16

func (s *stabilityRuns) appendWarnings(warnings notes, result *StabilityResult) []string {
	warn := warnings.addIf
	if len(result.Diverged) > 0 {
		first := result.Diverged[0]
		warn(true, "%d of %d runs diverged and are in no figure, so the figures understate the instability; in run %s, %v",
			len(result.Diverged), len(s.records), first.Run, &first.Divergence)
	}
	seeds := len(s.bases)
	warn(seeds < s.plan.Seeds, "%d of %d seeds are left out whole, as their base runs diverged", s.plan.Seeds-seeds, s.plan.Seeds)
	warn(seeds == 1, "with one seed, the result holds for that seed only")
	warn(seeds == 1, "uniform stability needs 2 seeds for an estimate and 3 for an interval")
	warn(seeds == 2, "uniform stability needs 3 seeds for an interval")
	warn(s.plan.samplesNeighbors() && s.plan.Neighbors < fewNeighbors, "with fewer than %d neighbors, intervals over neighbors can be too narrow", fewNeighbors)
	warn(s.plan.Kind == "" && s.plan.Neighbors > len(s.split.Spare), "the %d neighbors share %d spare rows, and the figures hold for those rows only",
		s.plan.Neighbors, len(s.split.Spare))
	return warnings
}
