package data

import (
	"cmp"
	"fmt"
	"strings"
)

// A table collects a CSV or Parquet file column by column, and then turns it into examples.
type table struct {
	loader
	path              string
	columns           []*column // In the file's order.
	features, targets []*column
	numbered          bool // The file has no header.
	rows              int
	numbers           numberReader
	skipped           []string // Describes the lines that were left out.
}

// A column holds numbers, text or picture files. Its Use is empty until its values have told.
type column struct {
	Field
	declared Use // By a flag.

	bytes    []uint8 // In place of floats, while every number is whole and from 0 to 255.
	floats   []float64
	text     *textColumn
	pictures [][]byte
}

func (c *column) isRead() bool { return c.Use != Ignored && c.Use != Identifier }

func (c *column) addNumber(value float64, memory *budget) error {
	if c.floats == nil && isByte(value) {
		if len(c.bytes) == cap(c.bytes) {
			if err := grow(&c.bytes, len(c.bytes), 1, memory); err != nil {
				return err
			}
		}
		c.bytes = append(c.bytes, uint8(value))
		return nil
	}
	if len(c.floats) == cap(c.floats) {
		if err := grow(&c.floats, len(c.floats)+len(c.bytes), 8, memory); err != nil {
			return err
		}
		for _, small := range c.bytes {
			c.floats = append(c.floats, float64(small))
		}
		c.bytes = nil
	}
	c.floats = append(c.floats, value)
	return nil
}

// grow makes room for half as much again as the count.
func grow[T any](values *[]T, count, size int, memory *budget) error {
	room := count + count/2 + 8
	if err := memory.take(int64(room-cap(*values)) * int64(size)); err != nil {
		return err
	}
	*values = append(make([]T, 0, room), *values...)
	return nil
}

func (c *column) number(row int) float64 {
	if c.floats != nil {
		return c.floats[row]
	}
	return float64(c.bytes[row])
}

// addText reads a cell. A column's first cell decides whether it holds numbers.
func (t *table) addText(c *column, text string, at place) error {
	if c.text != nil {
		return t.memory.take(c.text.add(strings.TrimSpace(text), at))
	}
	value, ok := t.numbers.readShort(text)
	if !ok {
		slow := cell{strings.TrimSpace(text), at, c.Name}
		if value, ok = t.numbers.readFeature(slow); !ok {
			if err := slow.checkPresent(); err != nil {
				return err
			} else if c.Use == Number || c.bytes != nil || c.floats != nil {
				return t.notANumber(slow)
			}
			c.text = &textColumn{name: c.Name}
			return t.addText(c, text, at)
		}
	}
	return c.addNumber(value, t.memory)
}

func (t *table) notANumber(word cell) error {
	if t.known != nil {
		return fmt.Errorf("%s is not a plain number, as its column's were in training: mend it or remove the row", word)
	}
	return fmt.Errorf("%s is not a plain number, as others in its column are: mend it, or name the column in --categorical or --ignore", word)
}

// expect refuses, before its rows are read, a table that would be too large.
func (t *table) expect(rows int) error {
	size := int64(1 + 8) // As collected, at the least, and as a feature.
	if t.flatShape().isSet() {
		size = 1 + 1
	}
	return cmp.Or(checkCount(rows, len(t.features)), t.memory.expect(int64(rows)*(int64(len(t.features))*size+32)))
}
