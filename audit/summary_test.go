package audit

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/random"
	"github.com/ballast/ballast/internal/testkit"
	"github.com/ballast/ballast/train"
)

const testPoints = 50

// simulate makes records whose test losses differ from their base's by change.
func simulate(plan StabilityPlan, change func(run train.Run, point int) float64) *stabilityRuns {
	rows := random.Sequence(testPoints)
	s := &stabilityRuns{plan: plan, split: &data.Split{Train: rows, Spare: rows, Test: rows}, snapshots: []int{1}, layers: []string{"fc"}}
	for k := range plan.Neighbors {
		s.swaps = append(s.swaps, train.Swap{Swap: s.split.Swap(k)})
	}
	runs, _ := plan.runs(0)
	for _, run := range runs {
		record := train.Record{
			Run: run, Performance: train.Performance{Train: &train.Metrics{}}, Swapped: &train.SwappedLosses{},
			Path: [][]train.Separation{{{}}}, TestScores: train.Scores{Losses: make([]float64, testPoints)},
		}
		if run.Change != train.Base {
			for point := range testPoints {
				record.TestScores.Losses[point] = change(run, point)
			}
		}
		s.records = append(s.records, record)
	}
	return s
}

func summarize(t *testing.T, s *stabilityRuns) *StabilityResult {
	t.Helper()
	result, err := s.summarize(train.Header{}, nil)
	testkit.Check(t, err)
	return result
}

func TestUniformStabilityIsNotInflatedByNoise(t *testing.T) {
	// The largest of these 400 means of four noises is about 1.5, and the truth is 0.
	stream := rand.New(rand.NewPCG(3, 4))
	const trials = 400
	var mean, covered float64
	for range trials {
		s := simulate(StabilityPlan{Neighbors: 8, Seeds: 4, Controls: 0}, func(train.Run, int) float64 { return stream.NormFloat64() })
		s.index()
		e, _ := s.uniform(unclipped)
		if mean += e.Mean / trials; *e.Low <= 0 && 0 <= *e.High {
			covered += 1.0 / trials
		}
	}
	testkit.Near(t, "mean estimate", mean, 0, 0.12)
	testkit.Near(t, "coverage", covered, 0.95, 0.035)
}

func TestUniformStabilityFindsAFallInLoss(t *testing.T) {
	result := summarize(t, simulate(StabilityPlan{Neighbors: 8, Seeds: 4, Controls: 0}, func(run train.Run, point int) float64 {
		if run.Draw == 5 && point == 17 {
			return -2 - float64(run.Seed)
		}
		return 1
	}))
	testkit.Near(t, "the mean over seeds 2 and 3", result.Stability.Uniform.Mean, 4.5, 0)
	if at := *result.Stability.UniformAt; at.Neighbor != 5 || at.Point != "test" || at.Row != 17 || at.Sign != -1 {
		t.Errorf("chosen: %+v", at)
	}
}

func noChange(train.Run, int) float64 { return 0 }

func TestOneSeedSaysWhatItCannotShow(t *testing.T) {
	result := summarize(t, simulate(StabilityPlan{Neighbors: 16, Seeds: 1, Controls: 0}, noChange))
	warnings := strings.Join(result.Warnings, "\n")
	if result.Stability.Uniform != nil || result.Test.Loss.Low != nil ||
		!strings.Contains(warnings, "that seed only") || !strings.Contains(warnings, "needs 2 seeds") {
		t.Errorf("uniform %+v, test loss %+v, warnings %q", result.Stability.Uniform, result.Test.Loss, warnings)
	}
}

func TestARetrainingThatDiffersFailsTheAudit(t *testing.T) {
	s := simulate(StabilityPlan{Neighbors: 2, Seeds: 2, Controls: 1}, noChange)
	for i, record := range s.records {
		if record.Run.Change == train.Identical && record.Run.Seed == 1 {
			s.records[i].WeightsSHA256 = "other"
		}
	}
	if _, err := s.summarize(train.Header{}, nil); err == nil || !strings.Contains(err.Error(), "seed 1") {
		t.Errorf("got %v", err)
	}
}

func TestASeedWhoseBaseDivergedIsLeftOutWhole(t *testing.T) {
	s := simulate(StabilityPlan{Neighbors: 4, Seeds: 3, Controls: 1}, noChange)
	for i, record := range s.records {
		if record.Run.Seed == 1 {
			s.records[i] = train.Record{Run: record.Run, BaseDiverged: true}
		}
	}
	s.records[1] = train.Record{Run: s.records[1].Run, Diverged: &train.Divergence{Step: 9}}
	result := summarize(t, s)
	if result.Stability.Distance.N != 8 || result.Test.Loss.N != 2 || len(result.Diverged) != 1 ||
		!strings.Contains(strings.Join(result.Warnings, "\n"), "1 of 3 seeds") {
		t.Errorf("%d pairs, %d bases, warnings %q", result.Stability.Distance.N, result.Test.Loss.N, result.Warnings)
	}
}

func TestVerdict(t *testing.T) {
	within := func(mean, reach float64) *Estimate {
		return &Estimate{Mean: mean, Low: new(mean - reach), High: new(mean + reach)}
	}
	for name, c := range map[string]struct {
		neighbors, nudges *Estimate
		want              Cause
	}{
		"the nudge stays small":      {within(0.08, 0.02), within(1e-4, 1e-5), Data},
		"the nudge ends as far":      {within(0.08, 0.02), within(0.07, 0.02), Chaos},
		"a third as far":             {within(0.08, 0.02), within(0.027, 0.01), Inconclusive},
		"as far, but barely known":   {within(0.08, 0.02), within(0.07, 0.07), Inconclusive},
		"neither moves":              {within(1e-5, 1e-6), within(1e-4, 1e-6), Inconclusive},
		"one nudge gives no verdict": {within(0.08, 0.02), &Estimate{Mean: 1e-4}, Inconclusive},
	} {
		start := []StepDistances{{Distances: Distances{Distance: within(1e-4, 0)}}}
		controls := &Controls{Nudge: Comparison{Distances: Distances{Distance: c.nudges}, OverTime: start}}
		if got := judge(c.neighbors, controls).Cause; got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
