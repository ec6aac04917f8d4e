package audit

import (
	"math"

	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/train"
)

// baseRuns are runs of one recipe on one training set, under several seeds. None has diverged.
type baseRuns []*train.Record

func usableBases(records []train.Record) (bases baseRuns) {
	for i := range records {
		if record := &records[i]; record.Run.Change == train.Base && record.Usable() {
			bases = append(bases, record)
		}
	}
	return bases
}

func newBaseRun(base *train.Record) BaseRun {
	return BaseRun{Seed: base.Run.Seed, Performance: base.Performance, OptimizerReport: base.OptimizerReport, WeightsSHA256: base.WeightsSHA256}
}

func divergedRuns(records []train.Record) []DivergedRun {
	runs := []DivergedRun{}
	for _, record := range records {
		if record.Diverged != nil {
			runs = append(runs, DivergedRun{record.Run, *record.Diverged})
		}
	}
	return runs
}

// seedRuns lists the base runs of so many seeds, counting up from the first.
func seedRuns(first uint64, seeds int) (runs []train.Run, err error) {
	if first > math.MaxUint64-uint64(seeds) {
		return nil, fault.Input("--seed %d is too large to count %d seeds up from", first, seeds)
	}
	for seed := range uint64(seeds) {
		runs = append(runs, train.Run{Seed: first + seed, Change: train.Base})
	}
	return runs, nil
}

// overSeeds estimates the mean of a figure, which is nil for a run that lacks it.
func (b baseRuns) overSeeds(limits stats.Range, of func(*train.Record) *float64) *Estimate {
	var values []float64
	for _, base := range b {
		if value := of(base); value != nil {
			values = append(values, *value)
		}
	}
	return stats.OverSeeds(values, limits)
}

const testExamples = "test examples"

// overExamples treats the examples as a sample too, for a figure of the population that they come from.
func (b baseRuns) overExamples(examples string, count int, limits stats.Range, at func(base *train.Record, example int) float64) *Estimate {
	table := make(stats.Table, len(b))
	for i, base := range b {
		for example := range count {
			table[i] = append(table[i], at(base, example))
		}
	}
	e := stats.Crossed(table, limits, examples)
	if e != nil {
		e.N = len(b)
	}
	return e
}

// performance returns nil for a set that the recipe does not have.
func (b baseRuns) performance(on func(*train.Record) *train.Metrics) *Performance {
	if on(b[0]) == nil {
		return nil
	}
	return &Performance{
		b.overSeeds(stats.NonNegative, func(base *train.Record) *float64 { return &on(base).Loss }),
		b.overSeeds(stats.Rate, func(base *train.Record) *float64 { return on(base).Accuracy }),
	}
}

var signedRate = stats.Range{Min: -1, Max: 1}

func (b baseRuns) gap() Gap {
	examples := len(b[0].TestScores.Losses)
	gap := Gap{Loss: b.overExamples(testExamples, examples, stats.Real, func(base *train.Record, example int) float64 {
		return base.PopulationScores().Losses[example] - base.Train.Loss
	})}
	if b[0].Train.Accuracy != nil {
		gap.Error = b.overExamples(testExamples, examples, signedRate, func(base *train.Record, example int) float64 {
			return float64(base.PopulationScores().Wrong[example]) - (1 - *base.Train.Accuracy)
		})
	}
	return gap
}
