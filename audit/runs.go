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
	swaps     []train.Swap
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
		return s.plan.overNeighbors(stats.Usual, table, limits)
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
		distances := LayerDistances{Layer: name, Distances: s.distances(change, end, layer)}
		if change == train.Neighbor {
			distances.OverTime = s.overTime(change, layer)
		}
		c.Layers = append(c.Layers, distances)
	}
	c.OverTime = s.overTime(change, wholeModel)
	return c
}

func (s *stabilityRuns) overTime(change train.Change, layer int) (path []StepDistances) {
	for snapshot, step := range s.snapshots {
		path = append(path, StepDistances{step, s.distances(change, snapshot, layer)})
	}
	return path
}

// onAverage uses both swapped examples where, by symmetry, they have the same mean.
func (p StabilityPlan) onAverage(onRemoved, onAdded float64) float64 {
	if p.Kind == "" {
		return (onRemoved + onAdded) / 2
	}
	return onRemoved
}

// onAverageAt is on-average stability at a snapshot.
func (s *stabilityRuns) onAverageAt(snapshot int) *Estimate {
	return s.estimate(train.Neighbor, stats.Real, func(p pair) float64 {
		losses := p.run.Swapped
		if snapshot < len(p.run.SwappedPath) {
			losses = &p.run.SwappedPath[snapshot]
		} else if snapshot < len(s.snapshots)-1 {
			return math.NaN()
		}
		return s.plan.onAverage(losses.NeighborOnRemoved-losses.BaseOnRemoved, losses.BaseOnAdded-losses.NeighborOnAdded)
	})
}
