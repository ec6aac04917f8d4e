package report

import (
	"fmt"

	"github.com/ballast/ballast/audit"
)

func labelsSummary(r *audit.LabelsResult) *page {
	p := newPage(r.Header)
	p.line("Seeds: %d. Figures are means with 95%% intervals.", r.Plan.Seeds)
	p.line("\nCondition\tTrain accuracy\tTest accuracy\tError gap\tSteps to fit\tSlowdown")
	for _, c := range r.Conditions {
		steps := c.StepsToFit.Text(1, "%.0f", "")
		if c.StepsToFit == nil {
			steps = fmt.Sprintf("%d of %d fit", c.Fitted, r.Plan.Seeds)
		}
		p.line("  %s\t%s\t%s\t%s\t%s\t%s", c.Name, percent(c.TrainAccuracy), percent(c.TestAccuracy), percent(c.Gap.Error), steps, plain(c.Slowdown))
	}
	heading := "\nAccuracy\tOn wrong labels\tOn untouched rows\tOn corrupted test labels\tMemorizing from"
	for _, c := range r.Conditions {
		if c.Corruption == 0 {
			continue
		}
		from := "never"
		if c.MemorizingFrom != nil {
			from = fmt.Sprint("epoch ", *c.MemorizingFrom)
		}
		if heading != "" {
			p.line("%s", heading)
		}
		heading = ""
		p.line("  %s\t%s\t%s\t%s\t%s", c.Name, percent(c.CorruptedAccuracy), percent(c.UntouchedAccuracy), percent(c.NoisyTestAccuracy), from)
	}
	for _, finding := range r.Findings {
		p.paragraph(finding)
	}
	return p.finish(r.Header, r.Warnings)
}
