package data

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// finish returns the features of a table whose cells have all been added.
func (t *table) finish() (*part, error) {
	shape := t.flatShape()
	if t.known != nil && t.known.IsImages() && !shape.isSet() {
		return nil, fmt.Errorf("the model takes %s: say with --shape whether a row has its channels first or last", featuresOf(t.known.Shape))
	}
	if err := t.decideUses(shape); err != nil {
		return nil, err
	}
	var names []string
	for _, c := range t.features {
		if c.Use == Number {
			names = append(names, c.Name)
		}
		for _, category := range c.Categories {
			names = append(names, c.Name+"="+category)
		}
		if len(names) > maxColumns {
			return nil, errTooWide
		}
	}
	examples := &Examples{Shape: []int{len(names)}}
	if shape.isSet() {
		if shape.size() != len(names) {
			return nil, fmt.Errorf("it has %s besides the target, and %s have %d values: check --shape, or leave columns out with --ignore",
				counted(len(names), "column"), featuresOf(shape.sizes()), shape.size())
		}
		examples.Shape, names = shape.sizes(), nil
	}
	asBytes := shape.isSet() && !slices.ContainsFunc(t.features, func(c *column) bool { return c.bytes == nil })
	if err := examples.allocate(t.rows, asBytes, t.memory); err != nil {
		return nil, err
	}
	if asBytes {
		transpose(t, examples.Pixels, shape)
	} else {
		transpose(t, examples.Values, shape)
		t.setIndicators(examples)
	}
	if side := int(math.Sqrt(float64(len(names)))); t.known == nil && side >= 8 && side*side == len(names) &&
		!slices.ContainsFunc(t.features, func(c *column) bool { return c.bytes == nil }) {
		t.note(t.path, "read as a table; if its rows are images, pass --shape %dx%[1]d", side)
	}
	result := t.part(examples)
	result.features = names
	return result, nil
}

// part adds the answers to the examples, and reports the columns that were left out.
func (t *table) part(examples *Examples) *part {
	result := &part{path: t.path, examples: examples, numbers: t.numbers}
	for _, c := range t.targets {
		result.answers = append(result.answers, c.text)
	}
	var ignored, identifiers []string
	for _, c := range t.columns {
		result.fields = append(result.fields, c.Field)
		switch {
		case c.Name == "" && c != t.columns[0]: // It was empty.
		case c.Use == Identifier || c.Use == Ignored && isIndexName(c.Name):
			identifiers = append(identifiers, c.Name)
		case c.Use == Ignored && c.declared == "":
			ignored = append(ignored, c.Name)
		}
	}
	var leftOut []string
	if identifiers != nil {
		leftOut = append(leftOut, "the row identifiers in "+listNames(identifiers))
	}
	if ignored != nil {
		leftOut = append(leftOut, "the columns "+listNames(ignored))
	}
	if leftOut = append(leftOut, t.skipped...); leftOut != nil {
		t.note(t.path, "left out %s", strings.Join(leftOut, " and "))
	}
	return result
}

// transpose copies the numbers into rows, a block at a time so that both sides stay in the cache.
func transpose[T uint8 | float64](t *table, values []T, shape imageShape) {
	const block = 64
	width := len(values) / t.rows
	for start := 0; start < t.rows; start += block {
		end, feature := min(start+block, t.rows), 0
		for _, c := range t.features {
			if c.Use == Category {
				feature += len(c.Categories)
				continue
			}
			into := values[start*width+shape.placeOf(feature):]
			if feature++; c.floats != nil {
				for i, value := range c.floats[start:end] {
					into[i*width] = T(value)
				}
			} else {
				for i, value := range c.bytes[start:end] {
					into[i*width] = T(value)
				}
			}
		}
	}
}

// setIndicators puts a 1 under each row's categories. One that training lacks has none.
func (t *table) setIndicators(examples *Examples) {
	feature, width := 0, examples.Width()
	for _, c := range t.features {
		if c.Use != Category {
			feature++
			continue
		}
		known, found := newVocabulary(c.Categories), make([]int32, len(c.text.cells))
		for code, value := range c.text.cells {
			found[code] = known.find(value.text)
		}
		var unknown int
		for row, code := range c.text.codes {
			if found[code] < 0 {
				unknown++
			} else {
				examples.Values[row*width+feature+int(found[code])] = 1
			}
		}
		if unknown > 0 {
			t.note(t.path, "in %s, as at %s, the category is none that training has, so all its column's features are 0",
				counted(unknown, "row"), c.text.cells[slices.Index(found, -1)])
		}
		feature += len(c.Categories)
	}
}
