package audit

import (
	"math"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/train"
)

// stabilityRuns are a finished audit's records, and the estimates that can be made of them.
type stabilityRuns struct {
	plan      StabilityPlan
	records   []train.Record
	split     *data.Split
	snapshots []int
	layers    []string

	bases baseRuns
	byRun map[train.Run]*train.Record
}

func (s *stabilityRuns) index() {
	s.bases, s.byRun = usableBases(s.records), map[train.Run]*train.Record{}
	for i, record := range s.records {
		s.byRun[record.Run] = &s.records[i]
	}
}

// pair returns false if the run diverged.
func (s *stabilityRuns) pair(base *train.Record, change train.Change, draw int) (pair, bool) {
	run := s.byRun[train.Run{Seed: base.Run.Seed, Change: change, Draw: draw}]
	return pair{base, run}, run.Usable()
}

// estimate averages a measure over the runs of one change.
func (s *stabilityRuns) estimate(change train.Change, limits stats.Range, measure func(pair) float64) *Estimate {
	table := make(stats.Table, len(s.bases))
	for i, base := range s.bases {
		for draw := range s.plan.draws(change) {
			value := math.NaN()
			if p, ok := s.pair(base, change, draw); ok {
				value = measure(p)
			}
			table[i] = append(table[i], value)
		}
	}
	if change == train.Neighbor { // Every seed has the same neighbours.
		return stats.Crossed(table, limits, "neighbors")
	}
	return stats.Nested(table, limits, "draws")
}

func (s *stabilityRuns) distances(change train.Change, snapshot, layer int) Distances {
	return Distances{
		s.estimate(change, stats.NonNegative, func(p pair) float64 { return p.separation(snapshot, layer).Distance() }),
		s.estimate(change, stats.NonNegative, func(p pair) float64 { return p.separation(snapshot, layer).Normalized() }),
	}
}

func (s *stabilityRuns) compare(change train.Change) Comparison {
	end := len(s.snapshots) - 1
	c := Comparison{
		Distances:    s.distances(change, end, wholeModel),
		Disagreement: s.estimate(change, stats.Rate, pair.disagreement),
		LossChange:   s.estimate(change, stats.NonNegative, pair.lossChange),
	}
	for layer, name := range s.layers {
		c.Layers = append(c.Layers, LayerDistances{name, s.distances(change, end, layer)})
	}
	for snapshot, step := range s.snapshots {
		c.OverTime = append(c.OverTime, StepDistances{step, s.distances(change, snapshot, wholeModel)})
	}
	return c
}
