package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"reflect"

	"github.com/ballast/ballast/audit"
	"github.com/ballast/ballast/train"
)

type compareCommand struct {
	Folders []string `arg:"" name:"dir" help:"Folders of finished trainings or audits. Each is set against the first."`
	JSON    bool     `group:"Running" name:"json" help:"Print JSON instead of the table."`
	gateFlags
}

func (c *compareCommand) Run(screen *console) error {
	gates, err := c.gatesFor(reflect.TypeFor[audit.Contrast]())
	if err != nil {
		return err
	}
	entries := make([]audit.Entry, len(c.Folders))
	for i, folder := range c.Folders {
		entries[i].Name = filepath.Clean(folder)
		if entries[i].Result, err = audit.Open(folder); err != nil {
			return err
		}
	}
	contrast, err := audit.Compare(entries...)
	if err != nil {
		return err
	}
	return cmp.Or(show(screen, c.JSON, contrast, contrastSummary), gates.test("", contrast))
}

var outcomeMarks = map[audit.Outcome]string{audit.Higher: "▲ higher", audit.Lower: "▼ lower", audit.Suggestive: "~ suggestive", audit.NotDetected: "~", audit.TooFewSeeds: "? one seed"}

func contrastSummary(c *audit.Contrast) string {
	p, first := blankPage(), c.Entries[0]
	p.line("%s: %s, %s on %s", first.Name, first.Recipe.Model, first.Recipe.Optimizer, first.Recipe.Data)
	for _, entry := range c.Entries[1:] {
		p.line("%s: %s", entry.Name, cmp.Or(entry.Differs, "the same recipe"))
	}
	p.line("\nFigure\tMean and 95%% interval\tDifference from %s\t\t", first.Name)
	for _, f := range c.Figures {
		format := plain
		if f.IsShare {
			format = percent
		}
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
