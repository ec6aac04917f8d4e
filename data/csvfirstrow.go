package data

import (
	"fmt"
	"slices"
	"strings"
)

// rowKind counts how a row's cells compare with the columns below it.
type rowKind struct {
	numbers, words int // In columns of numbers.
	recurring, new int // In columns of a few words.
	fractions      int // Among the cells below.
}

func (s csvSample) kindOf(position int) (kind rowKind) {
	below := slices.DeleteFunc(slices.Clone(s.rows[position+1:]), func(row []string) bool { return len(row) != s.width })
	for column, text := range s.rows[position][:min(s.width, len(s.rows[position]))] {
		numbers, words := 0, map[string]bool{}
		for _, row := range below {
			if value, ok := new(numberReader).readFeature(cell{text: row[column]}); ok {
				if numbers++; isFraction(value) {
					kind.fractions++
				}
			} else if !isMissing(row[column]) {
				words[row[column]] = true
			}
		}
		_, isValue := new(numberReader).readFeature(cell{text: text})
		switch {
		case isMissing(text) || isInfinite(text):
		case numbers >= len(words) && isValue:
			kind.numbers++
		case numbers >= len(words) && (numbers > 0 || len(below) == 0):
			kind.words++
		case words[text]:
			kind.recurring++
		case len(words) <= len(below)/4:
			kind.new++
		}
	}
	return kind
}

// guessLayout decides, where no column is asked for by name, whether the first full row is a header.
func (l loader) guessLayout(s csvSample) (csvLayout, error) {
	position := slices.IndexFunc(s.rows, func(row []string) bool { return len(row) >= s.width })
	for later, row := range s.rows[:min(len(s.rows), maxTitleRows+1)] { // A title may be as wide as the header.
		if later > position && slices.ContainsFunc(row, isTargetName) {
			if kind := s.kindOf(later); kind.words > 0 && kind.numbers == 0 && s.kindOf(position).numbers == 0 && !slices.Equal(row, s.rows[position]) {
				position = later
			}
			break
		}
	}
	row, kind := s.rows[position], s.kindOf(position)
	isHeader := kind.words > kind.numbers+kind.recurring || kind.numbers+kind.recurring == 0 || len(row) > s.width && kind.words > 0
	isUnclear := false
	switch {
	case l.source.Header != "":
		isHeader = l.source.Header == WithHeader
	case isHeader || kind.recurring > 0:
	case slices.ContainsFunc(row, isTargetName):
		isHeader = true
	case isNumbering(row): // As pandas names columns that have no names. A short run may be data.
		isHeader, isUnclear = true, row[0] != "" && kind.new+kind.words == 0 && (len(row) < 4 || len(row) < 8 && kind.fractions == 0)
	default:
		isUnclear = kind.words+kind.new > 0
	}
	if isUnclear {
		return csvLayout{}, fmt.Errorf("%s, %s, may name the columns or be a row of data: pass --header yes or --header no", s.lines[position], listNames(row))
	}
	// A short row of numbers above data with no header is damaged data, not a title.
	for above := position - 1; !isHeader && above >= 0; above-- {
		if kind := s.kindOf(above); kind.numbers > 0 && kind.words == 0 {
			position = above
		}
	}
	return s.layout(position, isHeader), nil
}

func isTargetName(name string) bool { return slices.Contains(targetNames, strings.ToLower(name)) }

// isNumbering reports a row whose numbers, which are most of it, are 0, 1, 2 and so on.
func isNumbering(row []string) bool {
	numbers := slices.DeleteFunc(slices.Clone(row), func(text string) bool { return !isNumber(text) })
	return len(numbers) > 1 && len(numbers) >= len(row)-2 && slices.Equal(numbers, numerals(len(numbers)))
}
