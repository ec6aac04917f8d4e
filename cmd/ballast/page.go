package main

import (
	"fmt"
	"regexp"
	"strings"
	"text/tabwriter"

	"github.com/mitchellh/go-wordwrap"

	"github.com/ballast/ballast/audit"
	"github.com/ballast/ballast/train"
)

// page collects a summary. Tabs in neighbouring lines become aligned columns.
type page struct {
	text    strings.Builder
	columns *tabwriter.Writer
}

var trailingSpace = regexp.MustCompile(` +\n`)

func blankPage() *page {
	p := &page{}
	p.columns = tabwriter.NewWriter(&p.text, 0, 0, 2, ' ', 0)
	return p
}

func newPage(h train.Header) *page {
	p, r := blankPage(), h.Recipe
	p.line("%s (%d parameters), %s, %d steps of %d", r.Model, h.Parameters, r.Optimizer, h.Steps, r.BatchSize)
	p.line("%s: %d training and %d test examples", r.Data, r.TrainSize, r.TestSize)
	return p
}

func (p *page) line(format string, args ...any) { fmt.Fprintf(p.columns, format+"\n", args...) }

func (p *page) paragraph(text string) {
	const width = 100
	p.line("\n%s", wordwrap.WrapString(text, width))
}

func (p *page) finish(h train.Header, warnings []string) string {
	if len(warnings) > 0 {
		p.paragraph("Warning: " + strings.Join(warnings, ".\nWarning: ") + ".")
	}
	if h.Folder != "" {
		p.line("\nSaved in %s", h.Folder)
	}
	return p.String()
}

func (p *page) String() string {
	_ = p.columns.Flush() // A strings.Builder cannot fail.
	return trailingSpace.ReplaceAllString(p.text.String(), "\n")
}

func formatMetrics(m train.Metrics, separator string) string {
	text := fmt.Sprintf("loss %.4g", m.Loss)
	if m.Accuracy != nil {
		text += fmt.Sprintf("%saccuracy %.2f%%", separator, 100**m.Accuracy)
	}
	return text
}

func plain(e *audit.Estimate) string   { return formatEstimate(e, 1, "%.3g", "") }
func percent(e *audit.Estimate) string { return formatEstimate(e, 100, "%.2f", "%") }

func formatEstimate(e *audit.Estimate, scale float64, format, unit string) string {
	number := func(value *float64) string {
		if value == nil {
			return "?"
		}
		return fmt.Sprintf(format, scale**value)
	}
	switch {
	case e == nil:
		return "-"
	case e.Low == nil && e.High == nil:
		return number(&e.Mean) + unit
	}
	return fmt.Sprintf("%s%s [%s, %s]", number(&e.Mean), unit, number(e.Low), number(e.High))
}
