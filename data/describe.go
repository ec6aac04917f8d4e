package data

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/ballast/ballast/internal/random"
)

// String describes what was read, in one line.
func (s *Set) String() string {
	features := featuresOf(s.Shape)
	if s.FloatPeak > 0 {
		features += " floats"
	}
	if names := s.fieldsUsedAs(Category); names != nil {
		features += fmt.Sprintf(" (%d for the categories in %s)", len(s.Indicators()), listNames(names))
	}
	task := fmt.Sprintf("%d classes", len(s.Classes))
	switch {
	case s.Outputs() == 0:
		task = "no target"
	case s.IsRegression():
		task = "regression on " + listNames(s.Targets)
	case s.Fields != nil:
		task += fmt.Sprintf(" in %.40q", s.Targets[0])
	}
	test := "no test set"
	if s.Test != nil {
		test = fmt.Sprintf("%d more for testing", s.Test.Len())
	}
	line := fmt.Sprintf("%s: %d %s, %s; %s", printable(s.Source.Data), s.Train.Len(), features, task, test)
	if d := s.Duplicates; s.Test == nil && d.Train.Rows > 0 {
		line += "; " + counted(d.Train.Rows, "duplicate")
	} else if d.Train.Rows+d.Test.Rows+d.Across.Rows > 0 {
		line += fmt.Sprintf("; duplicates: %d in training, %d in test, %d across", d.Train.Rows, d.Test.Rows, d.Across.Rows)
	}
	return line
}

func (s Schema) fieldsUsedAs(use Use) (names []string) {
	for _, field := range s.Fields {
		if field.Use == use {
			names = append(names, field.Name)
		}
	}
	return names
}

// Description is what was understood of a source.
type Description struct {
	Set    *Set    `json:"-"`
	Source Source  `json:"source"`
	Shape  []int   `json:"shape"`
	Fields []Field `json:"columns,omitempty"`
	// Constant names the features of a table that are the same in every training row.
	Constant   []string     `json:"constant,omitempty"`
	Targets    []string     `json:"targets,omitempty"`
	Classes    []ClassCount `json:"classes,omitempty"`
	TrainRows  int          `json:"train_rows"`
	TestRows   int          `json:"test_rows"`
	Duplicates Duplicates   `json:"duplicates"`
	// Notes tell of what was left out or converted.
	Notes    []string `json:"notes"`
	Checksum string   `json:"data_sha256"`
}

// ClassCount is how many rows a class has.
type ClassCount struct {
	Name  string `json:"name"`
	Train int    `json:"train"`
	Test  int    `json:"test"`
}

// Describe reads a source as Load does, except that a table needs no target.
// What Load would tell Notify goes into the Notes.
func Describe(ctx context.Context, source Source, options Options) (*Description, error) {
	d := &Description{Source: source, Notes: []string{}}
	options.Notify = func(note string) { d.Notes = append(d.Notes, note) }
	set, err := withLoader(ctx, source, options, func(l loader) (*Set, error) {
		l.answers = optional
		return l.readSet()
	})
	if err != nil {
		return nil, err
	}
	d.Set, d.Shape, d.Fields, d.Targets, d.Duplicates, d.Checksum = set, set.Shape, set.Fields, set.Targets, set.Duplicates, set.Checksum
	for _, name := range set.Classes {
		d.Classes = append(d.Classes, ClassCount{Name: name})
	}
	d.TrainRows = set.Train.Len()
	for _, label := range set.Train.Labels {
		d.Classes[label].Train++
	}
	if set.Test != nil {
		d.TestRows = set.Test.Len()
		for _, label := range set.Test.Labels {
			d.Classes[label].Test++
		}
	}
	if !set.IsImages() {
		_, deviations := set.Train.ChannelMoments(random.Sequence(d.TrainRows))
		for i, name := range set.Columns {
			if deviations[i] == 0 {
				d.Constant = append(d.Constant, name)
			}
		}
	}
	return d, nil
}

// String lays the description out for a terminal.
func (d *Description) String() string {
	var text strings.Builder
	out := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, d.Set)
	d.writeColumns(out)
	if d.Classes != nil {
		fmt.Fprintln(out, "\nClass\tTrain\tTest")
		for _, class := range d.Classes {
			fmt.Fprintf(out, "%s\t%d\t%d\n", printable(class.Name), class.Train, class.Test)
		}
	}
	fmt.Fprintln(out, "\nDuplicates\tRows\tWith another answer\tFirst")
	writeCopies(out, "within training", d.Duplicates.Train)
	if d.TestRows > 0 {
		writeCopies(out, "within test", d.Duplicates.Test)
		writeCopies(out, "test rows in training", d.Duplicates.Across)
	}
	notes := slices.Clone(d.Notes)
	if d.Constant != nil {
		notes = append(notes, "Constant in training: "+listNames(d.Constant))
	}
	if d.TestRows == 0 && d.Duplicates.Train.Rows > 0 {
		notes = append(notes, "Test rows will be held out at random, so some may have a twin in training.")
	}
	if d.Set.Outputs() == 0 {
		notes = append(notes, "To train, say with --target what to predict.")
	}
	fmt.Fprintf(out, "\n%s\n", strings.Join(append(notes, "data_sha256 "+d.Checksum), "\n"))
	_ = out.Flush() // A strings.Builder cannot fail.
	return text.String()
}

// writeColumns gives a long run of numbers one line.
func (d *Description) writeColumns(out io.Writer) {
	const longRun = 20
	if d.Fields != nil {
		fmt.Fprintln(out, "\nColumn\tUse")
	}
	for rest := d.Fields; len(rest) > 0; rest = rest[1:] {
		name, use := cmp.Or(printable(rest[0].Name), "(no name)"), string(rest[0].Use)
		run := 0
		for run < len(rest) && rest[run].Use == Number {
			run++
		}
		switch {
		case run > longRun:
			rest = rest[run-1:]
			name, use = name+" … "+printable(rest[0].Name), counted(run, "number")
		case rest[0].Use == Category:
			use = fmt.Sprintf("%d categories, one-hot: %s", len(rest[0].Categories), listNames(rest[0].Categories))
		case rest[0].Use == Identifier:
			use += ", left out"
		}
		fmt.Fprintf(out, "%s\t%s\n", name, use)
	}
}

func writeCopies(out io.Writer, kind string, copies Copies) {
	first := "none"
	if copies.Rows > 0 {
		first = fmt.Sprintf("row %d repeats row %d", copies.First[0][0], copies.First[0][1])
	}
	fmt.Fprintf(out, "%s\t%d\t%d\t%s\n", kind, copies.Rows, copies.Conflicting, first)
}
