package audit

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/internal/figure"
	"github.com/ballast/ballast/internal/runfolder"
	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/train"
)

// Entry is a result under a name: a *train.Result, or an audit's.
type Entry struct {
	Name   string       `json:"name"`
	Result train.Report `json:"-"`
	// Compare fills these in. Differs names the settings that are not the first entry's.
	train.Header
	Plan    json.RawMessage `json:"plan,omitempty"`
	Differs string          `json:"differs"`
}

// Contrast sets results side by side, each against the first.
type Contrast struct {
	train.StudyHeader
	Entries  []Entry          `json:"entries"`
	Measures []ContrastFigure `json:"figures"`
	// FalseWins tell of smaller gaps that came with no better test loss.
	FalseWins []string `json:"false_wins"`
	// Diverged names the variants of a grid that gave no result.
	Diverged []string `json:"diverged,omitempty"`
	Warnings []string `json:"warnings"`
}

// ContrastFigure is one figure that the first entry has. Its lists follow the entries.
type ContrastFigure struct {
	Name string `json:"name"`
	// Values are nil for an entry that lacks the figure.
	Values []*Estimate `json:"values"`
	// Differences are nil for those too, and for the first entry.
	Differences []*Difference `json:"differences"`
	IsShare     bool          `json:"is_share"` // A fraction, best shown as a percentage.
}

// Difference is an entry's figure minus the first entry's.
type Difference struct {
	*Estimate
	// Paired is set if both have the same data, seeds and neighbours, whose effects then cancel.
	Paired  bool    `json:"paired"`
	Outcome Outcome `json:"outcome"`
}

// Outcome is what a difference shows. Higher and Lower allow for the number of figures compared:
// two results of one recipe get either, in any of their figures, at most 5% of the time.
type Outcome string

// The outcomes.
const (
	Higher      Outcome = "higher"
	Lower       Outcome = "lower"
	Suggestive  Outcome = "suggestive" // Its own interval leaves out 0, but that can happen by chance in so many figures.
	NotDetected Outcome = "not detected"
	TooFewSeeds Outcome = "too few seeds" // One seed cannot tell a recipe's effect from its own.
)

const compareKind = "compare"

// Compare sets two or more results against the first.
func Compare(entries ...Entry) (*Contrast, error) {
	if len(entries) < 2 {
		return nil, fault.Input("a comparison needs two results or more")
	}
	return contrast(entries)
}

func contrast(entries []Entry) (*Contrast, error) {
	c := &Contrast{StudyHeader: train.StudyHeader{Format: runfolder.Format, Kind: compareKind}, FalseWins: []string{}}
	var all []measured
	warnings := notes{}
	for i, entry := range entries {
		m, err := measuresOf(entry.Result)
		if err != nil {
			return nil, fault.Input("%s cannot be compared: %w", entry.Name, err)
		}
		all = append(all, m)
		first := all[0]
		if i > 0 && m.sharedWith(first) == 0 {
			return nil, fault.Input("%s (%s) and %s (%s) have no figure in common", entries[0].Name, first.header.Kind, entry.Name, m.header.Kind)
		}
		entry.Header, entry.Differs = m.header, runfolder.SettingDifference(m.header.Recipe, first.header.Recipe)
		if entry.Plan, err = json.Marshal(m.plan); err != nil {
			return nil, err
		}
		c.Entries = append(c.Entries, entry)
		a, b := first.header, m.header
		warnings.addIf(a.Environment.DataSHA256 != b.Environment.DataSHA256 || a.Recipe.DataSeed != b.Recipe.DataSeed,
			"%s has other data than %s, or another draw of it, and its differences include that of the data", entry.Name, entries[0].Name)
		warnings.addIf(a.Recipe.Loss != b.Recipe.Loss, "%s has another --loss than %s, so their losses are not in the same units", entry.Name, entries[0].Name)
		warnings.addIf(m.diverged > 0, "%d runs of %s diverged and are in no figure", m.diverged, entry.Name)
	}
	for _, first := range all[0].measures {
		f := ContrastFigure{Name: first.name, IsShare: first.limits.Max == 1}
		for i, m := range all {
			var value *Estimate
			var difference *Difference
			if own := m.find(first.name); own != nil {
				if value = own.estimate(stats.Usual, own.table, own.limits); i > 0 {
					difference = own.minus(first, m.sharedWith(all[0]))
				}
			}
			f.Values, f.Differences = append(f.Values, value), append(f.Differences, difference)
		}
		c.Measures = append(c.Measures, f)
	}
	c.findFalseWins()
	c.Warnings = warnings
	return c, nil
}

func (m measured) find(name string) *measure {
	if at := slices.IndexFunc(m.measures, func(f measure) bool { return f.name == name }); at >= 0 {
		return &m.measures[at]
	}
	return nil
}

func (m measured) sharedWith(other measured) (figures int) {
	for _, f := range m.measures {
		if other.find(f.name) != nil {
			figures++
		}
	}
	return figures
}

// minus returns one of so many differences.
func (m measure) minus(first measure, figures int) *Difference {
	reach := m.limits.Max - m.limits.Min
	limits, rows := stats.Range{Min: -reach, Max: reach}, min(m.table.Rows(), first.table.Rows())
	d, at := &Difference{}, func(level stats.Level) *Estimate {
		return m.estimate(level, m.table, m.limits).Minus(first.estimate(level, first.table, first.limits), limits)
	}
	if m.design == first.design {
		if differences := m.table.Plus(-1, first.table); differences.Rows() > 0 {
			d.Paired, rows, at = true, differences.Rows(), func(level stats.Level) *Estimate { return m.estimate(level, differences, limits) }
		}
	}
	d.Estimate, d.Outcome = at(stats.Usual), []Outcome{Lower, NotDetected, Higher}[1+at(stats.Jointly(float64(figures))).Sign()]
	if rows < 2 {
		d.Low, d.High, d.Outcome = nil, nil, TooFewSeeds
	} else if d.Outcome == NotDetected && d.Sign() != 0 {
		d.Outcome = Suggestive
	}
	return d
}

// Difference returns an entry's difference from the first in a figure, or nil.
func (c *Contrast) Difference(figure string, entry int) *Difference {
	for _, f := range c.Measures {
		if f.Name == figure {
			return f.Differences[entry]
		}
	}
	return nil
}

func (c *Contrast) findFalseWins() {
	for i, entry := range c.Entries {
		gap, test := c.Difference(lossGap, i), c.Difference(testLoss, i)
		if gap == nil || test == nil || gap.Sign() == 0 || test.Sign() == gap.Sign() {
			continue
		}
		smaller, other := entry.Name, c.Entries[0].Name
		if gap.Sign() > 0 {
			smaller, other = other, smaller
		}
		how := map[bool]string{true: "is not seen to be lower", false: "is higher"}[test.Sign() == 0]
		c.FalseWins = append(c.FalseWins, fmt.Sprintf("%s has a smaller gap than %s, but its test loss %s: the gap may only have closed from the training side.", smaller, other, how))
	}
}

func (c *Contrast) table() train.Table {
	rows := [][]string{{"figure", "entry", "mean", "low", "high", "n", "difference", "difference_low", "difference_high", "difference_n", "paired", "outcome"}}
	for _, f := range c.Measures {
		for i, entry := range c.Entries {
			d := cmp.Or(f.Differences[i], &Difference{})
			rows = append(rows, slices.Concat([]string{f.Name, runfolder.Text(entry.Name)}, estimateCells(f.Values[i]), estimateCells(d.Estimate),
				[]string{fmt.Sprint(d.Paired), string(d.Outcome)}))
		}
	}
	return train.Table{Name: "comparison.csv", Rows: rows}
}

// Figures returns a plot of the entries for each figure.
func (c *Contrast) Figures() (figures []Figure) {
	for _, f := range c.Measures {
		plot := Figure{Name: f.Name, Title: f.Name, Y: figure.Axis{Label: "Mean and 95% interval"}, X: figure.Axis{Label: "Recipe"}, Series: []figure.Series{{Style: figure.Dots}}}
		for i, entry := range c.Entries {
			plot.X.Names = append(plot.X.Names, entry.Name)
			plot.Series[0].AddEstimate(float64(i), f.Values[i])
		}
		figures = append(figures, plot)
	}
	return figures
}

// Save writes the comparison into a folder of its own.
func (c *Contrast) Save(folder string) (err error) {
	study, err := train.NewStudy(train.Subject{Kind: compareKind}, train.Options{Folder: folder})
	if err != nil {
		return err
	}
	c.Folder = folder
	return errors.Join(study.Save(c, c.table()), study.Close())
}
