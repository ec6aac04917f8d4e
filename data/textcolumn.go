package data

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// A textColumn holds labels, targets or categories as they were written.
type textColumn struct {
	name  string
	cells []cell  // The first cell with each text. Past maxClasses of them, every further cell.
	codes []int32 // For each row, its place in cells.
	index map[string]int32

	// isClasses is set if the format or the user says so. Any text is then a class of its own.
	isClasses bool
	// isQuantity is set if the user says so.
	isQuantity bool
	// names are what the texts 0, 1, 2 and so on stand for, if the file says.
	names []string
	// allNamesCount makes each of the names a class, whether or not a row has it.
	allNamesCount bool
}

// add appends a row, and returns about how many bytes that took.
func (c *textColumn) add(text string, at place) (bytes int64) {
	const perRow, perCell = 16, 128
	code, seen := c.index[text]
	if !seen {
		text = strings.Clone(text) // Uncloned, it would keep its whole line in memory.
		code, bytes = int32(len(c.cells)), perCell+int64(len(text))
		c.cells = append(c.cells, cell{norm.NFC.String(text), at, c.name})
		if c.index == nil {
			c.index = map[string]int32{}
		}
		if len(c.index) <= maxClasses {
			c.index[text] = code
		}
	}
	c.codes = append(c.codes, code)
	return bytes + perRow
}

// counts returns how many rows each of the cells stands for.
func (c *textColumn) counts() []int {
	counts := make([]int, len(c.cells))
	for _, code := range c.codes {
		counts[code]++
	}
	return counts
}

// checkPresent refuses missing and infinite values. Among declared classes a word such as NA is
// not one, and among words neither is Inf.
func (c *textColumn) checkPresent() error {
	hasNumbers := slices.ContainsFunc(c.cells, func(value cell) bool { return isNumber(value.text) })
	for _, value := range c.cells {
		if value.text == "" || value.text == "NaN" || !c.isClasses && isMissing(value.text) || hasNumbers && isInfinite(value.text) {
			return value.checkPresent()
		}
	}
	return nil
}

// split returns the values of the cells that are numbers, and the places in cells of the others.
func (c *textColumn) split() (numbers []float64, words []int) {
	for code, value := range c.cells {
		if number, ok := numberIn(value.text); ok {
			numbers = append(numbers, number)
		} else {
			words = append(words, code)
		}
	}
	return numbers, words
}

func isFraction(value float64) bool { return value != math.Trunc(value) }

func numberClass(value float64) string { return strconv.FormatFloat(value+0, 'f', -1, 64) }

// looseSpelling is equal for two ways of typing one word.
func looseSpelling(word string) string {
	return strings.TrimFunc(strings.ToLower(norm.NFKC.String(word)), func(r rune) bool { return r == '.' || !unicode.IsGraphic(r) })
}

// distinct returns the column's values: by size if all are numbers, and otherwise as text sorts.
func (c *textColumn) distinct() (values []string, err error) {
	if numbers, words := c.split(); words == nil {
		slices.Sort(numbers)
		for _, number := range slices.Compact(numbers) {
			values = append(values, numberClass(number))
		}
		return values, nil
	}
	spellings := map[string]cell{}
	for _, value := range c.cells {
		first, seen := spellings[looseSpelling(value.text)]
		if seen && first.text != value.text && !c.isClasses {
			return nil, fmt.Errorf("%s and %s differ only in letter case or spelling: write them one way or, if they do differ, pass --categorical %.40q", first, value, c.name)
		}
		spellings[looseSpelling(value.text)], values = value, append(values, value.text)
	}
	slices.Sort(values)
	return slices.Compact(values), nil
}

// vocabulary finds a class or a category by its exact text, failing that by its value, and failing that by its spelling.
type vocabulary struct{ exact, loose map[string]int32 }

func looseKey(text string) string {
	if value, ok := numberIn(text); ok {
		return numberClass(value)
	}
	return " " + looseSpelling(text)
}

func newVocabulary(values []string) vocabulary {
	v := vocabulary{map[string]int32{}, map[string]int32{}}
	for i, value := range values {
		v.exact[value] = int32(i)
		if _, ambiguous := v.loose[looseKey(value)]; ambiguous {
			i = -1
		}
		v.loose[looseKey(value)] = int32(i)
	}
	return v
}

// find returns −1 for a text that is not there.
func (v vocabulary) find(text string) int32 {
	if i, found := v.exact[text]; found {
		return i
	} else if i, found := v.loose[looseKey(text)]; found {
		return i
	}
	return -1
}
