package report

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/mitchellh/go-wordwrap"

	"github.com/ballast/ballast/audit"
	"github.com/ballast/ballast/train"
)

// page is a result's summary, for a terminal or for HTML. Tabs in neighbouring lines make columns.
type page struct {
	entries []entry
	folder  string
}

type entry struct {
	text        string
	isParagraph bool
}

var plain, percent = (*audit.Estimate).Plain, (*audit.Estimate).Percent

func blankPage() *page { return &page{} }

func newPage(h train.Header) *page {
	p, r := blankPage(), h.Recipe
	p.line("%s (%d parameters), %s, %d steps of %d", r.Model, h.Parameters, r.Optimizer, h.Steps, r.BatchSize)
	p.line("%s: %d training and %d test examples", r.Data, r.TrainSize, r.TestSize)
	return p
}

func (p *page) line(format string, args ...any) {
	for text := range strings.SplitSeq(fmt.Sprintf(format, args...), "\n") {
		p.entries = append(p.entries, entry{text: text})
	}
}

func (p *page) paragraph(text string) { p.entries = append(p.entries, entry{text, true}) }

func (p *page) finish(h train.Header, warnings []string) *page {
	for _, warning := range warnings {
		p.paragraph(warningPrefix + warning + ".")
	}
	p.folder = h.Folder
	return p
}

var trailingSpace = regexp.MustCompile(` +\n`)

const lineWidth, warningPrefix = 100, "Warning: "

func (p *page) String() string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, e := range p.entries {
		if e.isParagraph {
			e.text = "\n" + wordwrap.WrapString(e.text, lineWidth)
		}
		fmt.Fprintln(columns, e.text)
	}
	if p.folder != "" {
		fmt.Fprintf(columns, "\nSaved in %s; open %s\n", p.folder, filepath.Join(p.folder, fileName))
	}
	_ = columns.Flush() // A strings.Builder cannot fail.
	return trailingSpace.ReplaceAllString(text.String(), "\n")
}

// block is a paragraph or a table.
type block struct {
	Text    string
	Heading []string
	Rows    [][]string
}

// blocks takes a table's first row for its heading if the second is indented, or if the first has no digit.
func (p *page) blocks() (blocks []block) {
	var rows []string
	for _, e := range append(slices.Clip(p.entries), entry{}) {
		if strings.Contains(e.text, "\t") {
			rows = append(rows, e.text)
			continue
		}
		var table block
		for i, row := range rows {
			if cells := strings.Split(row, "\t"); i == 0 && len(rows) > 1 && (strings.HasPrefix(rows[1], " ") || !strings.ContainsAny(row, "0123456789")) {
				table.Heading = cells
			} else {
				table.Rows = append(table.Rows, cells)
			}
		}
		if rows != nil {
			blocks = append(blocks, table)
		}
		if rows = nil; e.text != "" && !strings.HasPrefix(e.text, warningPrefix) { // A report has those at its top.
			blocks = append(blocks, block{Text: e.text})
		}
	}
	return blocks
}
