package main

import "github.com/ballast/ballast/data"

// sourceFlags say which data to read, and how.
type sourceFlags struct {
	Data string `group:"Data" default:"mnist-small" predictor:"data" help:"${sets}; or a file or folder: CSV, Parquet, NumPy, IDX, CIFAR or pictures."`
	readingFlags
}

func (f sourceFlags) source(regression bool) data.Source { return f.sourceAt(f.Data, regression) }

// readingFlags say how to read training data.
type readingFlags struct {
	TestData    string `group:"Data" placeholder:"PATH" help:"Test rows (default: the data's own, or else hold out a fifth)."`
	Target      string `group:"Data" placeholder:"COLUMN" help:"Column to predict: a name, first or last; a regression may list several (default: one named label or target)."`
	Categorical string `group:"Data" placeholder:"COLUMNS" help:"Columns that hold categories or classes, even if written as numbers."`
	Numeric     string `group:"Data" placeholder:"COLUMNS" help:"Columns that hold quantities, even if they look like identifiers or classes."`
	layoutFlags
}

func (f readingFlags) sourceAt(path string, regression bool) data.Source {
	source := f.laidOut(path, f.Target)
	source.TestData, source.Regression, source.Categorical, source.Numeric = f.TestData, regression, f.Categorical, f.Numeric
	return source
}

// layoutFlags say how any file's values are arranged.
type layoutFlags struct {
	Shape  string         `group:"Data" placeholder:"CxHxW" help:"Read each row as an image, such as 28x28, 3x32x32 or 32x32x3. Picture files are resized to it."`
	Ignore string         `group:"Data" placeholder:"COLUMNS" help:"Columns to leave out."`
	Header data.HeaderRow `group:"Data" placeholder:"yes|no" help:"Whether a CSV file's first row names the columns (default: the row tells)."`
}

func (f layoutFlags) laidOut(path, target string) data.Source {
	return data.Source{Data: path, Target: target, Shape: f.Shape, Ignore: f.Ignore, Header: lower(f.Header)}
}

type downloadFlags struct {
	DataDir string `group:"Data" placeholder:"DIR" env:"BALLAST_DATA_DIR" help:"Where named sets are kept (default: the user's cache)."`
	Mirror  string `group:"Data" placeholder:"URL" env:"BALLAST_MIRROR" help:"Download from URL/SET/FILE instead of the usual hosts."`
}

func (f downloadFlags) dataOptions(screen *console) data.Options {
	return data.Options{Dir: f.DataDir, Mirror: f.Mirror, Progress: screen.showDownload, Notify: screen.announce}
}
