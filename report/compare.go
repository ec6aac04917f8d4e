package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ballast/ballast/audit"
	"github.com/ballast/ballast/train"
)

var outcomeMarks = map[audit.Outcome]string{audit.Higher: "▲ higher", audit.Lower: "▼ lower", audit.Suggestive: "~ suggestive", audit.NotDetected: "~", audit.TooFewSeeds: "? one seed"}

func contrastSummary(c *audit.Contrast) *page {
	p, first := blankPage(), c.Entries[0]
	p.line("%s: %s, %s on %s", first.Name, first.Recipe.Model, first.Recipe.Optimizer, first.Recipe.Data)
	for _, entry := range c.Entries[1:] {
		p.line("%s: %s", entry.Name, cmp.Or(entry.Differs, "the same recipe"))
	}
	p.line("\nFigure\tMean and 95%% interval\tDifference from %s\t\t", first.Name)
	for _, f := range c.Measures {
		format := formatOf(f.IsShare)
		p.line("%s\t\t\t\t", f.Name)
		for i, entry := range c.Entries {
			difference := "\t\t"
			if d := f.Differences[i]; d != nil {
				difference = fmt.Sprintf("%s\t%s\t%s", format(d.Estimate), outcomeMarks[d.Outcome], map[bool]string{false: "unpaired"}[d.Paired])
			}
			p.line("  %s\t%s\t%s", entry.Name, format(f.Values[i]), difference)
		}
	}
	p.paragraph("▲ and ▼ allow for the number of figures compared. ~ means that no difference is detected, not that there is none; " +
		"more --seeds may settle a suggestive one.")
	for _, text := range c.FalseWins {
		p.paragraph("False win: " + text)
	}
	return p.finish(train.Header{Folder: c.Folder}, c.Warnings)
}

func contrastDigest(c *audit.Contrast) (findings []audit.Finding) {
	for i, entry := range c.Entries[1:] {
		var differences []string
		for _, f := range c.Measures {
			if d := f.Differences[i+1]; d != nil && (d.Outcome == audit.Higher || d.Outcome == audit.Lower) {
				differences = append(differences, fmt.Sprintf("%s %s: %s", d.Outcome, f.Name, formatOf(f.IsShare)(d.Estimate)))
			}
		}
		f := audit.Finding{Topic: entry.Name, Text: fmt.Sprintf("Against %s it has %s.", c.Entries[0].Name, strings.Join(differences, "; "))}
		if differences == nil {
			f.Text, f.Next = fmt.Sprintf("No difference from %s is detected.", c.Entries[0].Name), "More --seeds would show smaller ones."
		}
		findings = append(findings, f)
	}
	for _, text := range c.FalseWins {
		findings = append(findings, audit.Finding{Topic: "False win", Text: text, Next: "Choose by the test loss, not by the gap."})
	}
	return findings
}

func formatOf(isShare bool) func(*audit.Estimate) string {
	if isShare {
		return percent
	}
	return plain
}
