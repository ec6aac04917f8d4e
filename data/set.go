// Package data reads datasets and splits their rows between training, validation, spare and test.
package data

import (
	"fmt"
	"math"
	"slices"

	"github.com/ballast/ballast/internal/fault"
)

// ErrInput matches, under errors.Is, every error caused by a setting or a file.
var ErrInput = fault.ErrInput

// Examples are rows of features, each with a label or with targets.
type Examples struct {
	// Shape is one example's: channels, height and width for an image, columns for a table.
	Shape []int
	// The features, row after row: Pixels for images of bytes, Values for other images and for tables.
	Pixels []uint8
	Values []float64
	// Labels index Schema.Classes. A regression has Targets instead, row after row.
	Labels  []int32
	Targets []float64
	// Files has each row's path, if the rows were picture files.
	Files []string
}

// Len returns the number of rows.
func (e *Examples) Len() int { return (len(e.Pixels) + len(e.Values)) / e.Width() }

// Width returns the number of features in a row.
func (e *Examples) Width() int { return product(e.Shape) }

func product(sizes []int) int {
	count := 1
	for _, size := range sizes {
		count *= size
	}
	return count
}

func (e *Examples) allocate(rows int, asBytes bool, memory *budget) (err error) {
	if asBytes {
		if err = memory.takeValues(rows, e.Width(), 1); err == nil {
			e.Pixels = make([]uint8, rows*e.Width())
		}
	} else if err = memory.takeValues(rows, e.Width(), 8); err == nil {
		e.Values = make([]float64, rows*e.Width())
	}
	return err
}

func (e *Examples) checkFinite() error {
	if at := slices.IndexFunc(e.Values, isNotFinite); at >= 0 {
		return fmt.Errorf("it has %v in row %d, column %d: mend the value or remove the row", e.Values[at], at/e.Width(), at%e.Width())
	}
	return nil
}

// floatPeak returns the largest magnitude in images that are not bytes, and otherwise 0.
func (e *Examples) floatPeak() (peak float64) {
	if len(e.Shape) == 3 {
		for _, value := range e.Values {
			peak = max(peak, math.Abs(value))
		}
	}
	return peak
}

// Schema is what a model needs to know of its data.
type Schema struct {
	Shape   []int    `json:"shape"`
	Columns []string `json:"columns,omitempty"` // The features' names; nil for images.
	Targets []string `json:"targets,omitempty"` // The names of the columns to predict; nil for the classes of images.
	Classes []string `json:"classes,omitempty"` // Nil for a regression.
	// Fields are the columns of a CSV or Parquet file, in its order.
	Fields []Field `json:"fields,omitempty"`
	// GivenShape is the Source's Shape, by which later files are read too.
	GivenShape string `json:"given_shape,omitempty"`
	// FloatPeak is the largest magnitude in the training images, or 0 if they are bytes.
	FloatPeak float64 `json:"float_peak,omitempty"`
}

// Field is a column of a file, and what became of it.
type Field struct {
	Name string `json:"name"`
	Use  Use    `json:"use"`
	// Each category is a feature, named NAME=CATEGORY, that is 1 or 0.
	Categories []string `json:"categories,omitempty"`
}

// Use is what a column is read as.
type Use string

// The uses. The last two are left out.
const (
	Number     Use = "number"
	Category   Use = "category"
	Image      Use = "image"
	Target     Use = "target"
	Identifier Use = "identifier"
	Ignored    Use = "ignored"
)

func (u Use) isFeature() bool { return u == Number || u == Category || u == Image }

// Indicators returns the features that stand for a category, in ascending order.
func (s Schema) Indicators() (features []int) {
	feature := 0
	for _, field := range s.Fields {
		if field.Use == Number {
			feature++
		}
		for range field.Categories {
			features, feature = append(features, feature), feature+1
		}
	}
	return features
}

// IsRegression reports whether the examples have targets rather than classes.
func (s Schema) IsRegression() bool { return s.Classes == nil }

// IsImages reports whether the examples are images rather than the rows of a table.
func (s Schema) IsImages() bool { return len(s.Shape) == 3 }

// Outputs returns the number of classes, or of a regression's targets.
func (s Schema) Outputs() int {
	if s.IsRegression() {
		return len(s.Targets)
	}
	return len(s.Classes)
}

func featuresOf(shape []int) string {
	if len(shape) == 3 {
		return fmt.Sprintf("images of %d×%d×%d", shape[0], shape[1], shape[2])
	}
	return fmt.Sprintf("rows of %d features", shape[0])
}

// Set is a dataset as Load returns it.
type Set struct {
	Source Source
	Schema
	Train *Examples
	Test  *Examples // Nil if the data came without a test set.
	// Checksum is a SHA-256 of the examples. It does not depend on how the files were saved.
	Checksum   string
	Duplicates Duplicates
}
