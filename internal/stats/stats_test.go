package stats

import (
	"encoding/csv"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/ballast/ballast/internal/testkit"
)

func realLossChanges(t *testing.T) map[string][]float64 {
	file, err := os.Open("../../testdata/loss-changes.csv")
	testkit.Check(t, err)
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	testkit.Check(t, err)
	effects := map[string][]float64{}
	for _, row := range rows[1:] {
		removed, err := strconv.ParseFloat(row[0], 64)
		testkit.Check(t, err)
		added, err := strconv.ParseFloat(row[1], 64)
		testkit.Check(t, err)
		effects["removed"] = append(effects["removed"], removed)
		effects["both"] = append(effects["both"], (removed+added)/2)
	}
	return effects
}

// Run with -v for the figures in docs/method.md.
func TestCrossedIntervalsCoverRealSkewedEffects(t *testing.T) {
	effects := realLossChanges(t)
	for _, c := range []struct {
		effects           string
		neighbors, seeds  int
		seedSpread, noise float64 // Standard deviations, over the true mean.
		minCoverage       float64
	}{
		{"both", 32, 4, 0, 0, 0.92},
		{"both", 32, 4, 0.1, 0.1, 0.92},
		{"both", 32, 4, 0.5, 0.5, 0.92},
		{"removed", 32, 4, 0.1, 0.1, 0.92},
		{"both", 16, 1, 0, 0, 0.92},
		{"both", 8, 1, 0, 0, 0.85},
	} {
		const trials = 4000
		stream, population := rand.New(rand.NewPCG(5, 6)), effects[c.effects]
		truth, covered, widths := stat.Mean(population, nil), 0.0, []float64{}
		for range trials {
			neighbors := make([]float64, c.neighbors)
			for k := range neighbors {
				neighbors[k] = population[stream.IntN(len(population))]
			}
			table := make(Table, c.seeds)
			for r := range table {
				seed := c.seedSpread * truth * stream.NormFloat64()
				for _, neighbor := range neighbors {
					table[r] = append(table[r], neighbor+seed+c.noise*truth*stream.NormFloat64())
				}
			}
			e := Crossed(table, Real, "neighbors")
			if *e.Low <= truth && truth <= *e.High {
				covered += 1.0 / trials
			}
			widths = append(widths, (*e.High-*e.Low)/truth)
		}
		slices.Sort(widths)
		median := widths[trials/2]
		t.Logf("%+v: coverage %.1f%%, median width %.2f times the mean", c, 100*covered, median)
		if covered < c.minCoverage || math.IsInf(widths[trials-1], 0) || c.seeds > 1 && median >= 4 {
			t.Error("the intervals miss too often, or are too wide")
		}
	}
}

func TestCrossedIntervalsCoverWhenSeedsDominate(t *testing.T) {
	stream, covered := rand.New(rand.NewPCG(7, 8)), 0.0
	const trials = 4000
	for range trials {
		table := make(Table, 4)
		for r := range table {
			seed := stream.NormFloat64()
			for range 32 {
				table[r] = append(table[r], seed+0.1*stream.NormFloat64())
			}
		}
		if e := Crossed(table, Real, ""); *e.Low <= 0 && 0 <= *e.High {
			covered += 1.0 / trials
		}
	}
	testkit.Near(t, "coverage", covered, 0.95, 0.012)
}

func TestIntervalsMatchSciPy(t *testing.T) {
	values := []float64{0.1, 0.2, 0.15, 3, 0.4, 0.05}
	e := OverSeeds(values, Real) // scipy.stats.t.interval
	testkit.Near(t, "t, low", *e.Low, -0.564809580741, 1e-9)
	testkit.Near(t, "t, high", *e.High, 1.864809580741, 1e-9)
	// Hall's cubic, solved by scipy.optimize.brentq with scipy.stats.skew(bias=False).
	testkit.Near(t, "Hall, high", *Crossed(Table{values}, Real, "").High, 3.824752070151, 1e-9)
}

func TestValuesWithoutSpreadAreNotCertainty(t *testing.T) {
	zeros := Table{make([]float64, 16)}
	testkit.Near(t, "Clopper-Pearson limit for 0 of 16", *Crossed(zeros, Rate, "").High, 0.2059, 1e-4)
	if e := Crossed(zeros, NonNegative, ""); *e.Low != 0 || e.High != nil {
		t.Errorf("an unbounded quantity got %+v", e)
	}
}

func TestMissingValuesAreLeftOut(t *testing.T) {
	missing := math.NaN()
	table := Table{{1, missing, 3}, {missing, missing, missing}, {2, missing, 6}}
	for _, e := range []*Estimate{Crossed(table, Real, "units"), Nested(table, Real, "units")} {
		if e.Mean != 3 || e.N != 4 || e.Over != "units and seeds" || math.IsNaN(*e.Low+*e.High) {
			t.Errorf("got %+v", e)
		}
	}
	if Crossed(Table{{missing}}, Real, "") != nil || Nested(nil, Real, "") != nil || OverSeeds(nil, Real) != nil {
		t.Error("an estimate was made of nothing")
	}
}

func TestIntervalsFollowShiftsAndReflections(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		stream := rand.New(rand.NewPCG(rapid.Uint64().Draw(rt, "seed"), 0))
		seeds, units := rapid.IntRange(1, 5).Draw(rt, "seeds"), rapid.IntRange(2, 20).Draw(rt, "units")
		table, mirrored := make(Table, seeds), make(Table, seeds)
		for r := range seeds {
			for range units {
				value := math.Exp(stream.NormFloat64())
				table[r], mirrored[r] = append(table[r], value), append(mirrored[r], 7-2*value)
			}
		}
		e, m := Crossed(table, Real, ""), Crossed(mirrored, Real, "")
		if !(*e.Low < e.Mean && e.Mean < *e.High) || math.Abs(*m.Low-(7-2**e.High)) > 1e-6 || math.Abs(*m.High-(7-2**e.Low)) > 1e-6 {
			rt.Fatalf("[%g, %g] became [%g, %g]", *e.Low, *e.High, *m.Low, *m.High)
		}
	})
}

func TestExactTestsMatchSciPy(t *testing.T) {
	testkit.Near(t, "Fisher's p", Fisher(60, 42, 45, 40), 2.8222624407778387e-07, 1e-16)
	usual, joint := Proportion(3, 20, ""), Jointly(1000).Proportion(3, 20, "")
	for i, end := range []*float64{usual.Low, usual.High, joint.Low, joint.High} {
		testkit.Near(t, "a limit", *end, []float64{0.032070937185, 0.378926826545, 0.002832958779, 0.616405541124}[i], 1e-9)
	}
}
