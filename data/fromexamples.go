package data

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/ballast/ballast/internal/fault"
)

// FromExamples makes a set from a program's own slices, which it checks and does not copy.
// The name stands where a path would, in messages and results. test may be nil.
//
// What the schema leaves empty comes from the examples: the shape, and numbers from 0 as the
// names of columns, classes and targets.
func FromExamples(name string, schema Schema, train, test *Examples) (*Set, error) {
	if train == nil {
		return nil, fault.Input("%s has no training examples", name)
	}
	if len(schema.Shape) == 0 {
		schema.Shape = train.Shape
	}
	set := &Set{Source: Source{Data: name}, Schema: schema, Train: schema.shaped(train), Test: schema.shaped(test)}
	if err := set.checkFeatures(set.Train); err != nil {
		return nil, fault.Input("%s: the training examples %w", name, err)
	}
	set.nameByNumber(set.Train)
	if err := set.checkNames(); err != nil {
		return nil, fault.Input("%s: the schema %w", name, err)
	}
	if err := set.checkAnswers(set.Train); err != nil {
		return nil, fault.Input("%s: the training examples %w", name, err)
	}
	if test != nil {
		err := set.checkFeatures(set.Test)
		if err == nil && (set.Test.Pixels == nil) != (set.Train.Pixels == nil) {
			err = errors.New("must have Pixels or Values as the training examples do")
		} else if err == nil {
			err = set.checkAnswers(set.Test)
		}
		if err != nil {
			return nil, fault.Input("%s: the test examples %w", name, err)
		}
	}
	set.Source.Regression, set.FloatPeak = set.IsRegression(), set.Train.floatPeak()
	set.summarize()
	return set, nil
}

// shaped returns the examples with the schema's shape if they have none, and nil for each empty slice.
func (s Schema) shaped(e *Examples) *Examples {
	if e == nil {
		return nil
	}
	shaped := &Examples{e.Shape, orNil(e.Pixels), orNil(e.Values), orNil(e.Labels), orNil(e.Targets), e.Files}
	if len(e.Shape) == 0 {
		shaped.Shape = s.Shape
	}
	return shaped
}

func orNil[T any](values []T) []T {
	if len(values) == 0 {
		return nil
	}
	return values
}

func (s Schema) checkFeatures(e *Examples) error {
	count := len(e.Pixels) + len(e.Values)
	switch {
	case len(e.Shape) != 1 && len(e.Shape) != 3 || slices.Min(e.Shape) < 1 || !withinLimit(e.Shape):
		return fmt.Errorf("have the shape %v: give the number of columns, or channels, height and width", e.Shape)
	case !slices.Equal(e.Shape, s.Shape):
		return fmt.Errorf("have the shape %v, not %v", e.Shape, s.Shape)
	case (e.Pixels == nil) == (e.Values == nil):
		return errors.New("must have either Pixels or Values")
	case count%e.Width() != 0 || count > maxValues:
		return fmt.Errorf("have %d values, which must be whole rows of %d, and at most %d", count, e.Width(), maxValues)
	}
	if err := e.checkFinite(); err != nil {
		return fmt.Errorf("cannot be used: %w", err)
	}
	return nil
}

func (s *Schema) nameByNumber(train *Examples) {
	if s.Classes = orNil(s.Classes); s.Classes == nil && train.Labels != nil {
		s.Classes = numerals(min(int(slices.Max(train.Labels))+1, maxClasses))
	}
	if s.IsRegression() && len(s.Targets) == 0 {
		s.Targets = numerals(len(train.Targets) / train.Len())
	}
	if !s.IsImages() && len(s.Columns) == 0 {
		s.Columns = numerals(s.Shape[0])
	}
}

// numerals returns "0", "1" and so on.
func numerals(count int) (names []string) {
	for i := range count {
		names = append(names, strconv.Itoa(i))
	}
	return names
}

func (s Schema) checkNames() error {
	switch {
	case s.Outputs() == 0:
		return errors.New("has nothing to predict: give the examples Labels or Targets")
	case !s.IsRegression() && len(s.Classes) < 2:
		return errors.New("has one class only")
	case len(slices.Compact(slices.Sorted(slices.Values(s.Classes)))) < len(s.Classes):
		return errors.New("names a class twice")
	case !s.IsImages() && len(s.Columns) != s.Shape[0]:
		return fmt.Errorf("names %d columns, and the examples have %d", len(s.Columns), s.Shape[0])
	}
	return nil
}

func (s Schema) checkAnswers(e *Examples) error {
	if s.IsRegression() {
		if e.Labels != nil || len(e.Targets) != e.Len()*s.Outputs() {
			return fmt.Errorf("have %d rows, so they need %d Targets and no Labels", e.Len(), e.Len()*s.Outputs())
		}
		if at := slices.IndexFunc(e.Targets, isNotFinite); at >= 0 {
			return fmt.Errorf("have the target %v in row %d: mend it or remove the row", e.Targets[at], at/s.Outputs())
		}
		return nil
	}
	if e.Targets != nil || len(e.Labels) != e.Len() {
		return fmt.Errorf("have %d rows, so they need as many Labels and no Targets", e.Len())
	}
	for row, label := range e.Labels {
		if label < 0 || int(label) >= len(s.Classes) {
			return fmt.Errorf("have the label %d in row %d, and the classes are 0 to %d", label, row, len(s.Classes)-1)
		}
	}
	return nil
}
