package data

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// HeaderRow says whether a CSV file's first row names its columns.
type HeaderRow string

// The zero value lets the row itself tell.
const (
	WithHeader HeaderRow = "yes"
	NoHeader   HeaderRow = "no"
)

const maxTitleRows, sampleRows = 50, 250

// A csvSample is a file's first records under one separator, trimmed and without trailing empty cells.
type csvSample struct {
	separator rune
	rows      [][]string
	lines     []place
	width     int // The commonest.
	regular   bool
}

// csvLayout says where a file's table lies.
type csvLayout struct {
	header
	separator rune
	first     int // The position of the first row of data among the records.
	hasTitle  bool
}

func newCSVReader(text io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(text)
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = separator, -1, true
	reader.TrimLeadingSpace = separator != '\t'
	return reader
}

func sampleCSV(start []byte, separator rune) csvSample {
	sample, widths, filledRows := csvSample{separator: separator}, map[int]int{}, 0
	for reader := newCSVReader(bytes.NewReader(start), separator); len(sample.rows) < sampleRows; {
		row, err := reader.Read()
		if err != nil {
			break
		}
		line, _ := reader.FieldPos(0)
		for i := range row {
			row[i] = strings.TrimSpace(row[i])
		}
		for len(row) > 0 && row[len(row)-1] == "" {
			row = row[:len(row)-1]
		}
		sample.rows, sample.lines = append(sample.rows, row), append(sample.lines, place(line))
		if len(row) > 0 {
			if filledRows, widths[len(row)] = filledRows+1, widths[len(row)]+1; widths[len(row)] >= widths[sample.width] {
				sample.width = len(row)
			}
		}
	}
	sample.regular = sample.width > 1 && 2*widths[sample.width] >= filledRows
	return sample
}

// findLayout takes as the header the widest row that names a wanted column, under any usual separator.
// Failing that, the first full row is the header if it differs in kind from the rows below.
func (l loader) findLayout(start []byte) (csvLayout, error) {
	if !slices.Contains([]HeaderRow{"", WithHeader, NoHeader}, l.source.Header) {
		return csvLayout{}, fmt.Errorf("--header %q is unknown: use yes or no", l.source.Header)
	}
	var samples []csvSample
	var named csvLayout
	landmarks := l.landmarks()
	for _, separator := range ",;\t|" {
		sample := sampleCSV(start, separator)
		samples = append(samples, sample)
		for position, row := range sample.rows[:min(len(sample.rows), maxTitleRows+1)] {
			if filled(row) > filled(named.names) && (len(row) > 1 || l.known != nil) && slices.ContainsFunc(row, landmarks) {
				named = sample.layout(position, true)
			}
		}
	}
	if named.names != nil && l.source.Header != NoHeader {
		return named, nil
	}
	// A comma may be decimal, and a space part of a word, so they come last.
	for _, sample := range append(samples[1:], samples[0], sampleCSV(start, ' ')) {
		if sample.regular {
			return l.guessLayout(sample)
		}
	}
	switch {
	case samples[0].width == 0:
		return csvLayout{}, errors.New("it is empty")
	case l.known != nil:
		return l.guessLayout(samples[1])
	}
	return csvLayout{}, errors.New("it has no regular columns separated by commas, semicolons, tabs, bars or spaces: save it as CSV")
}

// landmarks returns a test for the names that mark a header. A number may as well be data, so it marks none.
func (l loader) landmarks() func(string) bool {
	names := append(strings.Split(l.source.Target, ","), l.source.Target)
	if l.known != nil {
		names = append(names, l.known.Targets...)
	}
	if fields := l.knownFields(); fields != nil {
		names = append(names, fields[max(0, slices.IndexFunc(fields, func(f Field) bool { return f.Use.isFeature() }))].Name)
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return name == "" || isNumber(name) || strings.EqualFold(name, "first") || strings.EqualFold(name, "last")
	})
	return func(text string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(strings.TrimSpace(name), text) })
	}
}

func (s csvSample) layout(position int, isHeader bool) csvLayout {
	layout := csvLayout{separator: s.separator, first: position}
	layout.hasTitle = slices.ContainsFunc(s.rows[:position], func(row []string) bool { return len(row) > 0 })
	if layout.numbered = !isHeader; layout.numbered {
		layout.names = numerals(s.width)
		return layout
	}
	layout.names, layout.first = s.rows[position], position+1
	return layout
}

func filled(cells []string) (count int) {
	for _, cell := range cells {
		if isFilled(cell) {
			count++
		}
	}
	return count
}
