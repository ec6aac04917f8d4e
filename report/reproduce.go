package report

import (
	"fmt"

	"github.com/ballast/ballast/audit"
	"github.com/ballast/ballast/internal/reproduce"
	"github.com/ballast/ballast/train"
)

func claimsSummary(r *reproduce.Result) *page {
	p := blankPage()
	p.line("%s", r.Citation)
	p.line("\nClaim\tPublished\tAccepted\tMeasured\tRuns\tResult")
	counts := map[string]int{}
	for _, c := range r.Claims {
		format, outcome, runs := formatOf(c.Percent), "not run", "-"
		number := func(value *float64) string {
			if value == nil {
				return "-"
			}
			return format(&audit.Estimate{Mean: *value})
		}
		accepted := number(c.Accepts.Low) + " to " + number(c.Accepts.High)
		if c.Accepts.High == nil {
			accepted = "≥ " + number(c.Accepts.Low)
		} else if c.Accepts.Low == nil {
			accepted = "≤ " + number(c.Accepts.High)
		}
		if c.Holds != nil {
			outcome = map[bool]string{true: "holds", false: "FAILED"}[*c.Holds]
		}
		if c.Estimate != nil {
			runs = fmt.Sprint(c.Estimate.N)
		}
		counts[outcome]++
		p.line("%s\t%s\t%s\t%s\t%s\t%s", c.Name, number(c.Published), accepted, format(c.Estimate), runs, outcome)
	}
	p.line("\nHeld: %d. Failed: %d. Not run: %d.", counts["holds"], counts["FAILED"], counts["not run"])
	for _, note := range r.Notes {
		p.paragraph(note)
	}
	return p.finish(train.Header{Folder: r.Folder}, nil)
}

func claimsDigest(r *reproduce.Result) []audit.Finding {
	var checked int
	findings := make([]audit.Finding, 1)
	for _, c := range r.Claims {
		if c.Holds == nil {
			continue
		}
		if checked++; !*c.Holds {
			findings = append(findings, audit.Finding{Topic: "Failed", Text: fmt.Sprintf("%s: measured %s.", c.Name, formatOf(c.Percent)(c.Estimate))})
		}
	}
	findings[0] = audit.Finding{Topic: r.Paper, Text: fmt.Sprintf("%d of the %d claims that were run hold.", checked+1-len(findings), checked)}
	if r.Recipe.Quick {
		findings[0].Next = "This is a demonstration; without --quick it runs the full protocol."
	}
	return findings
}
