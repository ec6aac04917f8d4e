package main

import (
	"cmp"
	"path/filepath"
	"reflect"

	"github.com/ballast/ballast/audit"
)

type compareCommand struct {
	Folders []string `arg:"" name:"dir" help:"Folders of finished trainings or audits. Each is set against the first."`
	Out     string   `group:"Running" placeholder:"DIR" predictor:"file" help:"Also save the comparison there, with a report."`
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
	if err == nil && c.Out != "" {
		err = contrast.Save(c.Out)
	}
	if err != nil {
		return err
	}
	return cmp.Or(show(screen, c.JSON, contrast), gates.test("", contrast))
}
