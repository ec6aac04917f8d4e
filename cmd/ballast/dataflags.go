package main

import "github.com/ballast/ballast/data"

// sourceFlags say which data to read, and how.
type sourceFlags struct {
	Data     string `group:"Data" default:"mnist-small" help:"${sets}; a CSV file; or a folder of IDX or CIFAR files."`
	TestData string `group:"Data" placeholder:"FILE" help:"CSV file of test rows (default: hold out a fifth)."`
	Target   string `group:"Data" placeholder:"COLUMN" help:"CSV column to predict; a regression may list several."`
}

func (f sourceFlags) source(regression bool) data.Source {
	return data.Source{Data: f.Data, TestData: f.TestData, Target: f.Target, Regression: regression}
}

type downloadFlags struct {
	DataDir string `group:"Data" placeholder:"DIR" env:"BALLAST_DATA_DIR" help:"Where named sets are kept (default: the user's cache)."`
	Mirror  string `group:"Data" placeholder:"URL" env:"BALLAST_MIRROR" help:"Download from URL/SET/FILE instead of the usual hosts."`
}

func (f downloadFlags) dataOptions(screen *console) data.Options {
	return data.Options{Dir: f.DataDir, Mirror: f.Mirror, Progress: screen.showDownload, Notify: screen.announce}
}
