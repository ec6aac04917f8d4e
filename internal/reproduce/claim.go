package reproduce

import (
	"math"
	"strconv"

	"github.com/ballast/ballast/internal/runfolder"
	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/train"
)

// Claim is one published figure, the values that would bear it out, and what was measured.
type Claim struct {
	Name string `json:"name"`
	// Published is nil where the paper gives a direction and no number.
	Published *float64  `json:"published"`
	Accepts   Tolerance `json:"accepts"`
	// Measured is nil if the runs were left out, or gave no such figure. Estimate adds its interval and count.
	Measured *float64        `json:"measured"`
	Estimate *stats.Estimate `json:"estimate"`
	// Holds is nil if the runs were left out.
	Holds *bool `json:"holds"`
	// Percent prints the fractions as percentages.
	Percent bool `json:"is_share"`
}

// Tolerance is fixed before anything is measured. A nil end is open.
type Tolerance struct {
	Low  *float64 `json:"low"`
	High *float64 `json:"high"`
}

func between(low, high float64) Tolerance { return Tolerance{&low, &high} }

func within(centre, reach float64) Tolerance { return between(centre-reach, centre+reach) }

func atLeast(low float64) Tolerance { return Tolerance{Low: &low} }

func atMost(high float64) Tolerance { return Tolerance{High: &high} }

func (t Tolerance) admits(value float64) bool {
	return (t.Low == nil || value >= *t.Low) && (t.High == nil || value <= *t.High)
}

// check adds a claim with its measurement. It fails if that is nil or not finite.
func (l *lab) check(claim Claim, measured *stats.Estimate) {
	if claim.Holds = new(false); measured != nil && !math.IsNaN(measured.Mean) && !math.IsInf(measured.Mean, 0) {
		claim.Measured, claim.Estimate, claim.Holds = &measured.Mean, measured, new(claim.Accepts.admits(measured.Mean))
	}
	l.result.Claims = append(l.result.Claims, claim)
}

// checkIf is check for a model that was run. Otherwise it adds the claim as left out.
func (l *lab) checkIf(model string, claim Claim, measured *stats.Estimate) {
	if l.includes(model) {
		l.check(claim, measured)
	} else {
		l.result.Claims = append(l.result.Claims, claim)
	}
}

func (r *Result) claimTable() train.Table {
	cell := runfolder.Cell
	rows := [][]string{{"name", "published", "accepts_low", "accepts_high", "measured", "low", "high", "n", "holds"}}
	for _, c := range r.Claims {
		row := []string{c.Name, cell(c.Published), cell(c.Accepts.Low), cell(c.Accepts.High), cell(c.Measured), "", "", "", ""}
		if e := c.Estimate; e != nil {
			row[5], row[6], row[7] = cell(e.Low), cell(e.High), strconv.Itoa(e.N)
		}
		if c.Holds != nil {
			row[8] = strconv.FormatBool(*c.Holds)
		}
		rows = append(rows, row)
	}
	return train.Table{Name: "claims.csv", Rows: rows}
}
