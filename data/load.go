package data

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"sync"

	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/internal/tensor"
)

// Source says which data to read, and how. A list of columns is separated by commas.
type Source struct {
	// Data is one of Names, or the path of a file, a folder or an archive.
	Data string `json:"data"`
	// TestData is the same for the test rows. It replaces any that Data has.
	TestData string `json:"test_data,omitempty"`
	// Target is the column to predict, or a regression's several. For one file of features, it is the file of labels.
	Target string `json:"target,omitempty"`
	// Regression makes a table's Target of whole numbers a quantity rather than classes.
	// One with fractions is a quantity anyway, and one with words is always classes.
	Regression bool `json:"-"`
	// Shape, such as 28x28, 3x32x32 or 32x32x3, makes each row an image. Picture files are resized to it.
	Shape string `json:"shape,omitempty"`
	// Ignore lists columns to leave out, Categorical those that hold categories, and Numeric those
	// that hold quantities, whatever they look like.
	Ignore      string `json:"ignore,omitempty"`
	Categorical string `json:"categorical,omitempty"`
	Numeric     string `json:"numeric,omitempty"`
	// Header says whether a CSV file's first row names the columns. By default the row itself tells.
	Header HeaderRow `json:"header,omitempty"`
}

// Options say where named sets are kept and who hears of progress. The zero value is silent.
type Options struct {
	// Dir holds a folder for each named set. The default is "ballast" in the user's cache.
	Dir string
	// Mirror replaces the usual hosts: a file is fetched from Mirror/SET/FILE.
	Mirror string
	// Memory is the most bytes that reading may take. The default is what is available.
	Memory int64
	// Progress is called as a file downloads. total is −1 if the server does not say.
	Progress func(file string, done, total int64)
	// Notify is told of all that is left out or converted.
	Notify func(message string)
}

// Load reads a dataset, and downloads a named one the first time.
func Load(ctx context.Context, source Source, options Options) (*Set, error) {
	return withLoader(ctx, source, options, loader.readSet)
}

// A loader reads one source. Its copies share the memory budget and the open files.
type loader struct {
	ctx     context.Context
	source  Source
	options Options
	shape   imageShape
	memory  *budget
	opened  *[]io.Closer

	known   *Schema // What the rows must fit. Nil for training rows, which decide it.
	answers need
}

// need says whether labels or targets are read.
type need int

const (
	required need = iota
	optional
	unwanted
)

// A dataset has been found but not yet read. Either part may be nil.
type dataset struct {
	train, test partReader
	// independent is set if the test part can be read before the training part's schema is known.
	independent bool
}

type partReader func(loader) (*part, error)

// heldOut returns the part to test on.
func (d dataset) heldOut() partReader {
	if d.test != nil {
		return d.test
	}
	return d.train
}

// A part is the training or the test rows, with their answers not yet interpreted.
type part struct {
	path     string
	examples *Examples
	answers  []*textColumn
	// answerPath is set if the answers have a file of their own.
	answerPath string
	numbers    numberReader
	// For a table: its columns, and the names of the features that they became.
	fields   []Field
	features []string
}

func withLoader[T any](ctx context.Context, source Source, options Options, read func(loader) (*T, error)) (_ *T, err error) {
	l := loader{ctx: ctx, source: source, options: options, memory: newBudget(options.Memory), opened: new([]io.Closer)}
	defer func() {
		for _, file := range *l.opened {
			file.Close()
		}
	}()
	if l.shape, err = parseShape(source.Shape); err != nil {
		return nil, err
	}
	result, err := read(l)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	return result, nil
}

func (l loader) note(path, format string, args ...any) {
	if l.options.Notify != nil {
		l.options.Notify(printable(path) + ": " + fmt.Sprintf(format, args...))
	}
}

// forTest returns a loader for the test file. Its answers are found by the training file's names.
func (l loader) forTest() loader {
	l.source.Target, l.source.Ignore = "", ""
	return l
}

func (l loader) findParts() (dataset, error) {
	found, err := l.find("--data", l.source.Data)
	switch {
	case err != nil:
		return found, err
	case found.train == nil:
		return found, fault.Input("%s holds test data only: pass the training data with --data", l.source.Data)
	case l.source.TestData == "":
		return found, nil
	case found.test != nil:
		l.note(l.source.Data, "left out its test rows, as --test-data replaces them")
	}
	other, err := l.forTest().find("--test-data", l.source.TestData)
	return dataset{train: found.train, test: other.heldOut()}, err
}

func (l loader) readSet() (*Set, error) {
	found, err := l.findParts()
	if err != nil {
		return nil, err
	}
	var test *part
	var testErr error
	var background sync.WaitGroup
	if found.independent && found.test != nil {
		background.Go(func() { test, testErr = found.test(l.forTest()) })
	}
	train, err := found.train(l)
	if background.Wait(); err != nil {
		return nil, err
	}

	set := &Set{Source: l.source}
	if l.known == nil {
		if l.known, err = l.schemaOf(train); err != nil {
			return nil, inFile(train.path, err)
		}
	}
	if set.Schema, l.answers = *l.known, required; set.Outputs() == 0 {
		l.answers = unwanted
	}
	if set.Train, err = l.conform(train); err != nil {
		return nil, err
	}
	if found.test != nil {
		if !found.independent {
			test, testErr = found.test(l.forTest())
		}
		if testErr != nil {
			return nil, testErr
		}
		if set.Test, err = l.conform(test); err != nil {
			return nil, err
		}
	}
	set.summarize()
	return set, nil
}

// summarize fills in what follows from the examples.
func (s *Set) summarize() {
	var background sync.WaitGroup
	background.Go(func() { s.Duplicates = findDuplicates(s.Train, s.Test) })
	s.Checksum = checksum(s)
	background.Wait()
}

func checksum(set *Set) string {
	hash := sha256.New()
	for _, examples := range []*Examples{set.Train, set.Test} {
		if examples == nil {
			continue
		}
		hash.Write(fmt.Append(nil, examples.Len(), examples.Shape, set.Outputs()))
		hash.Write(examples.Pixels)
		hash.Write(tensor.Of(examples.Values).Bytes)
		hash.Write(tensor.Of(examples.Labels).Bytes)
		hash.Write(tensor.Of(examples.Targets).Bytes)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
