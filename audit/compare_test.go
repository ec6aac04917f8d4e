package audit

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ballast/ballast/internal/testkit"
	"github.com/ballast/ballast/train"
)

// simulatedAudit has skewed neighbour effects and normal seed effects, both fixed by their numbers,
// and noise of its own. It adds the shifts to its training and test losses.
func simulatedAudit(world, firstSeed uint64, noise *rand.Rand, trainShift, testShift float64) Entry {
	r := &StabilityResult{Plan: StabilityPlan{Neighbors: 16, Seeds: 4}}
	r.Recipe.Seed = firstSeed
	for seed := firstSeed; seed < firstSeed+4; seed++ {
		luck := rand.New(rand.NewPCG(world, seed)).NormFloat64()
		around := func(mean float64) float64 { return mean * (1 + 0.1*luck + 0.01*noise.NormFloat64()) }
		r.Bases = append(r.Bases, BaseRun{Seed: seed, Performance: train.Performance{
			Train: &train.Metrics{Loss: around(0.1) + trainShift, Accuracy: new(around(0.6))}, Test: train.Metrics{Loss: around(1) + testShift, Accuracy: new(around(0.5))},
		}})
		for k := range 16 {
			effect := math.Exp(rand.New(rand.NewPCG(world, 1000+uint64(k))).NormFloat64())
			r.Neighbors = append(r.Neighbors, NeighborRun{
				Neighbor: k, Seed: seed, Distance: around(effect), Disagreement: new(around(effect / 100)), LossChange: around(effect), OnRemoved: around(effect),
			})
		}
	}
	return Entry{Name: fmt.Sprint(trainShift, testShift), Result: r}
}

func TestARecipeRarelyDiffersFromItself(t *testing.T) {
	const trials = 1000
	noise := rand.New(rand.NewPCG(11, 12))
	for _, otherSeed := range []uint64{0, 2, 4} { // Paired, overlapping and apart.
		var found int
		for world := range uint64(trials) {
			c, err := Compare(simulatedAudit(world, 0, noise, 0, 0), simulatedAudit(world, otherSeed, noise, 0, 0))
			testkit.Check(t, err)
			if slices.ContainsFunc(c.Measures, func(f ContrastFigure) bool {
				return f.Differences[1].Outcome == Higher || f.Differences[1].Outcome == Lower
			}) {
				found++
			}
			if len(c.Measures) != 8 || c.Measures[0].Differences[1].Paired != (otherSeed == 0) {
				t.Fatalf("%+v", c.Measures)
			}
		}
		if t.Logf("seeds from %d: a difference in %d of %d", otherSeed, found, trials); found > trials/20 {
			t.Fail()
		}
	}
}

func TestASmallerGapWithNoBetterTestLossIsAFalseWin(t *testing.T) {
	noise := rand.New(rand.NewPCG(13, 14))
	// A shift of 0.15 is far smaller than the seeds' spread would let an unpaired test see.
	base, underfitted, better := simulatedAudit(1, 0, noise, 0, 0), simulatedAudit(1, 0, noise, 0.15, 0), simulatedAudit(1, 0, noise, 0, -0.15)
	c, err := Compare(base, underfitted, better)
	testkit.Check(t, err)
	if len(c.FalseWins) != 1 || !strings.HasPrefix(c.FalseWins[0], underfitted.Name) || c.Difference(testLoss, 2).Outcome != Lower {
		t.Errorf("%q, %+v", c.FalseWins, c.Difference(testLoss, 2))
	}
	testkit.Near(t, "the gap's difference", c.Difference(lossGap, 1).Mean, -0.15, 0.02)
	if c, _ = Compare(underfitted, base); len(c.FalseWins) != 1 || !strings.HasPrefix(c.FalseWins[0], underfitted.Name) {
		t.Errorf("in the other order: %q", c.FalseWins)
	}
}
