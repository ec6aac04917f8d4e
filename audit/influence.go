package audit

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/ballast/ballast/internal/stats"
)

// Influence is how much more often a test example is right among the models that saw a training example.
type Influence struct {
	Row       int32  `json:"row"`
	Label     string `json:"label"`
	TestRow   int32  `json:"test_row"`
	TestLabel string `json:"test_label"`
	// Influence has an interval that holds for all the pairs searched at once, so being the largest does not bias it.
	Influence *Estimate `json:"influence"`
	// AdjustedP is Fisher's exact p-value times the pairs searched. Below 0.05 the pair is Detected.
	AdjustedP float64 `json:"adjusted_p"`
	Detected  bool    `json:"detected"`
}

// candidate is a pair of places in the split's lists, and the size of their correlation over the models.
type candidate struct {
	train, test      int
	strength, chance float64
}

// influences searches the pairs in which both examples vary between models. It keeps only the
// strongest so far, so memory does not grow with the pairs.
func (s *subsetRuns) influences(ctx context.Context) (found []Influence, searched int64, err error) {
	const kept = 10 * listed
	models := float64(len(s.models))
	type column struct {
		models        modelSet
		place         int
		share, spread float64 // The spread is one over the standard deviation.
	}
	varying := func(sets []modelSet) (columns []column) {
		for place, set := range sets {
			if share := float64(set.size()) / models; share > 0 && share < 1 {
				columns = append(columns, column{set, place, share, 1 / math.Sqrt(share*(1-share))})
			}
		}
		return columns
	}
	rows, tests := varying(s.saw), varying(s.rightOnTest)
	var best []candidate
	var least float64
	prune := func() {
		if slices.SortStableFunc(best, func(a, b candidate) int { return cmp.Compare(b.strength, a.strength) }); len(best) > kept {
			best, least = best[:kept], best[kept].strength
		}
	}
	for _, row := range rows {
		for i := range tests {
			test := &tests[i]
			if strength := math.Abs(float64(row.models.shared(test.models))-models*row.share*test.share) * row.spread * test.spread; strength > least {
				best = append(best, candidate{train: row.place, test: test.place, strength: strength})
			}
		}
		if len(best) > 2*kept {
			prune()
		}
		if ctx.Err() != nil {
			return nil, 0, ctx.Err()
		}
	}
	prune()

	searched, found = int64(len(rows))*int64(len(tests)), []Influence{}
	for i, pair := range best {
		c := countsOf(s.saw[pair.train], s.rightOnTest[pair.test])
		best[i].chance = stats.Fisher(len(s.models), c.saw, c.right, c.both)
	}
	slices.SortStableFunc(best, func(a, b candidate) int { return cmp.Compare(a.chance, b.chance) })
	for _, pair := range best[:min(len(best), listed)] {
		row, testRow, p := s.split.Train[pair.train], s.split.Test[pair.test], min(1, pair.chance*float64(searched))
		found = append(found, Influence{
			Row: row, Label: s.classes[s.labels[row]], TestRow: testRow, TestLabel: s.classes[s.testLabels[testRow]],
			Influence: countsOf(s.saw[pair.train], s.rightOnTest[pair.test]).effect(stats.Jointly(float64(searched)), len(s.models)),
			AdjustedP: p, Detected: p < 0.05,
		})
	}
	return found, searched, nil
}
