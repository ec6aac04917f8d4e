package audit

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/train"
)

// measure is one figure of a result, with the values behind it.
type measure struct {
	name   string
	limits stats.Range
	// The table's rows are independent: seeds, or draws of the data. Its columns are shared neighbours, or it has one.
	table    stats.Table
	estimate func(stats.Level, stats.Table, stats.Range) *Estimate
	// Two measures of equal design have the same rows and columns, and so are paired.
	design string
}

// measured collects a result's measures.
type measured struct {
	header   train.Header
	measures []measure
	diverged int
	plan     any
}

// add takes a value for each row. nil stands for a run that lacks it.
func (m *measured) add(name string, limits stats.Range, rows string, values []*float64) {
	table := stats.Filled(len(values), 1, math.NaN())
	for i, value := range values {
		if value != nil {
			table[i][0] = *value
		}
	}
	m.addTable(name, limits, table, rows, func(level stats.Level, table stats.Table, limits stats.Range) *Estimate {
		return level.OverRows(rows, table, limits)
	})
}

func (m *measured) addTable(name string, limits stats.Range, table stats.Table, design string, estimate func(stats.Level, stats.Table, stats.Range) *Estimate) {
	if r := m.header.Recipe; !math.IsNaN(table.Mean()) {
		m.measures = append(m.measures, measure{name, limits, table, estimate, fmt.Sprint(m.header.Environment.DataSHA256, r.DataSeed, r.Seed, len(table), design)})
	}
}

// bySeed lines runs up by their seeds, and leaves nil for those that diverged.
func bySeed[Run any](first uint64, seeds int, runs []Run, of func(Run) (seed uint64, value *float64)) []*float64 {
	values := make([]*float64, seeds)
	for _, run := range runs {
		seed, value := of(run)
		values[seed-first] = value
	}
	return values
}

const testLoss, lossGap = "test.loss", "gap.loss"

func (m *measured) addBases(seeds int, bases []BaseRun) {
	add := func(name string, limits stats.Range, of func(b BaseRun, population train.Metrics) *float64) {
		m.add(name, limits, "seeds", bySeed(m.header.Recipe.Seed, seeds, bases, func(b BaseRun) (uint64, *float64) {
			return b.Seed, of(b, *cmp.Or(b.NoisyTest, &b.Test))
		}))
	}
	add(testLoss, stats.NonNegative, func(b BaseRun, _ train.Metrics) *float64 { return &b.Test.Loss })
	add("test.accuracy", stats.Rate, func(b BaseRun, _ train.Metrics) *float64 { return b.Test.Accuracy })
	add(lossGap, stats.Real, func(b BaseRun, population train.Metrics) *float64 { return new(population.Loss - b.Train.Loss) })
	add("gap.error", signedRate, func(b BaseRun, population train.Metrics) *float64 {
		if population.Accuracy == nil {
			return nil
		}
		return new(*b.Train.Accuracy - *population.Accuracy)
	})
}

func measuresOf(result train.Report) (m measured, err error) {
	defer fault.Recover(&err) // A result.json that was edited may not hang together.
	switch r := result.(type) {
	case *train.Result:
		m.header = r.Header
		m.addBases(1, []BaseRun{{Seed: r.Recipe.Seed, Performance: r.Performance}})
	case *StabilityResult:
		m.plan = r.Plan
		m.header, m.diverged = r.Header, len(r.Diverged)
		m.addStability(r)
	case *BatteryResult:
		m.header, m.plan, m.diverged = r.Header, r.Plan, len(r.Stability.Diverged)
		if m.addStability(r.Stability); r.Labels != nil {
			m.addLabels(&LabelsResult{Header: r.Header, Plan: r.Labels.Plan, Conditions: []Condition{*r.Labels.Condition(1, "")}})
			m.addMemorization(r.Memorization, false)
		}
	case *LabelsResult:
		m.plan = r.Plan
		m.header = r.Header
		m.addLabels(r)
	case *MemorizationResult:
		m.plan = r.Plan
		m.header, m.diverged = r.Header, len(r.Diverged)
		m.addMemorization(r, true)
	case *NoiseResult:
		m.plan = r.Plan
		m.header = r.Header
		last := r.Checkpoints[len(r.Checkpoints)-1]
		m.add("gradient_norm_squared", stats.NonNegative, "seeds", []*float64{&last.GradientNormSquared})
		m.add("trace_covariance", stats.NonNegative, "seeds", []*float64{&last.TraceCovariance})
		m.add("noise_scale", stats.NonNegative, "seeds", []*float64{last.NoiseScale})
		m.add("smoothness", stats.Real, "seeds", []*float64{&last.Smoothness.Objective})
	case *ConvergenceResult:
		m.plan = r.Plan
		m.header, m.diverged = r.Header, len(r.Diverged)
		m.add("loss", stats.NonNegative, "seeds", bySeed(r.Recipe.Seed, r.Plan.Seeds, r.Runs, func(run DescentRun) (uint64, *float64) { return run.Seed, run.Loss }))
		m.add("smallest_gradient_norm_squared", stats.NonNegative, "seeds",
			bySeed(r.Recipe.Seed, r.Plan.Seeds, r.Runs, func(run DescentRun) (uint64, *float64) { return run.Seed, run.SmallestGradient }))
	default:
		return m, errors.New("it is not the result of a training or of an audit")
	}
	return m, nil
}

func (m *measured) addStability(r *StabilityResult) {
	figures := []struct {
		name     string
		limits   stats.Range
		ofDraw   func(Headline) *Estimate
		neighbor func(NeighborRun) float64 // Nil for the base runs' figures.
	}{
		{testLoss, stats.NonNegative, func(h Headline) *Estimate { return h.Test.Loss }, nil},
		{"test.accuracy", stats.Rate, func(h Headline) *Estimate { return h.Test.Accuracy }, nil},
		{lossGap, stats.Real, func(h Headline) *Estimate { return h.Gap.Loss }, nil},
		{"gap.error", signedRate, func(h Headline) *Estimate { return h.Gap.Error }, nil},
		{"stability.distance", stats.NonNegative, func(h Headline) *Estimate { return h.Distance }, func(n NeighborRun) float64 { return n.Distance }},
		{"stability.disagreement", stats.Rate, func(h Headline) *Estimate { return h.Disagreement },
			func(n NeighborRun) float64 { return *cmp.Or(n.Disagreement, new(math.NaN())) }},
		{"stability.loss_change", stats.NonNegative, func(h Headline) *Estimate { return h.LossChange }, func(n NeighborRun) float64 { return n.LossChange }},
		{"stability.on_average", stats.Real, func(h Headline) *Estimate { return h.OnAverage },
			func(n NeighborRun) float64 { return r.Plan.onAverage(n.OnRemoved, n.OnAdded) }},
	}
	if r.Datasets == nil {
		m.addBases(r.Plan.Seeds, r.Bases)
	}
	for _, f := range figures {
		if r.Datasets != nil {
			values := make([]*float64, len(r.Datasets))
			for i, draw := range r.Datasets {
				if e := f.ofDraw(draw.Headline); e != nil {
					values[i] = &e.Mean
				}
			}
			m.add(f.name, f.limits, "datasets", values)
		} else if f.neighbor != nil {
			design := fmt.Sprint(r.Plan.Neighbors, r.Plan.samplesNeighbors(), r.Plan.Rows, r.Recipe.ValidationSize)
			m.addTable(f.name, f.limits, r.neighborTable(f.neighbor), design, r.Plan.overNeighbors)
		}
	}
}

func (m *measured) addLabels(r *LabelsResult) {
	for _, c := range r.Conditions {
		m.diverged += len(c.Diverged)
		add := func(name string, limits stats.Range, of func(ConditionRun) *float64) {
			m.add(c.Name+"."+name, limits, "seeds", bySeed(r.Recipe.Seed, r.Plan.Seeds, c.Runs, func(run ConditionRun) (uint64, *float64) { return run.Seed, of(run) }))
		}
		add("train_accuracy", stats.Rate, func(run ConditionRun) *float64 { return run.Train.Accuracy })
		add("test_accuracy", stats.Rate, func(run ConditionRun) *float64 { return run.Test.Accuracy })
		if c.StepsToFit != nil {
			add("steps_to_fit", stats.NonNegative, func(run ConditionRun) *float64 { return new(float64(*run.StepsToFit)) })
		}
	}
}

func (m *measured) addMemorization(r *MemorizationResult, withTest bool) {
	add := func(name string, limits stats.Range, of func(SubsetRun) *float64) {
		m.add(name, limits, "models", bySeed(r.Recipe.Seed, r.Plan.Models, r.Models, func(run SubsetRun) (uint64, *float64) { return run.Seed, of(run) }))
	}
	if withTest {
		add(testLoss, stats.NonNegative, func(run SubsetRun) *float64 { return &run.Test.Loss })
		add("test.accuracy", stats.Rate, func(run SubsetRun) *float64 { return run.Test.Accuracy })
	}
	add("memorization", signedRate, func(run SubsetRun) *float64 { return new(run.Seen - run.HeldOut) })
}
