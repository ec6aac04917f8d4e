package main

import "github.com/ballast/ballast/report"

type reportCommand struct {
	Folder string `arg:"" name:"dir" predictor:"file" help:"Folder of a finished command."`
}

func (c *reportCommand) Run(screen *console) error {
	path, err := report.Write(c.Folder)
	if err != nil {
		return err
	}
	return screen.print(path + "\n")
}
