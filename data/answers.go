package data

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
)

// fewValues may be classes or categories however few the rows.
const fewValues = 20

var totalWord = regexp.MustCompile(`(?i)^(grand )?(totals?|sum|mean|average):?$`)

// findClasses returns the classes of the training answers in order, or nil if they are quantities.
// Under a regression's loss, a table's whole numbers are quantities, and the labels of images stay classes.
func (l loader) findClasses(answers []*textColumn, ofImages bool) ([]string, error) {
	column := answers[0]
	if len(answers) > 1 || column.isQuantity {
		return nil, nil
	}
	if column.allNamesCount {
		return column.names, nil
	}
	if err := column.checkPresent(); err != nil {
		return nil, err
	}
	numbers, words := column.split()
	if column.isClasses {
		return column.declaredClasses()
	}
	regression, counts := l.source.Regression && !ofImages, column.counts()
	if words == nil && (regression || slices.ContainsFunc(numbers, isFraction)) {
		return nil, nil
	}
	for _, code := range words {
		// Among numbers, a word is a slip or a total, unless it recurs as a class does.
		switch word := column.cells[code]; {
		case numbers != nil && (regression || counts[code] == 1):
			return nil, fmt.Errorf("%s is not a number, as others in its column are: mend it or remove the row", word)
		case counts[code] == 1 && totalWord.MatchString(word.text):
			return nil, fmt.Errorf("%s seems to mark a summary: remove the row or, if it is a class, pass --categorical %.40q", word, column.name)
		}
	}
	classes, err := column.distinct()
	switch rows := len(column.codes); {
	case err != nil:
		return nil, err
	case len(classes) < 2:
		return nil, fmt.Errorf("column %.40q holds one class only, %.40q: check --target", column.name, classes[0])
	case len(classes) > min(max(fewValues, rows/2), maxClasses):
		return nil, fmt.Errorf("column %.40q has %d different values in %d rows, too many to be classes: "+
			"check --target or, if it is a quantity, use --loss mse with --numeric %.40[1]q", column.name, len(classes), rows)
	}
	return classes, nil
}

func (c *textColumn) declaredClasses() ([]string, error) {
	if len(c.cells) > maxClasses {
		return nil, fmt.Errorf("column %.40q has more than the %d classes that a set may have: check --target", c.name, maxClasses)
	}
	classes, err := c.distinct()
	if c.names == nil {
		return classes, err
	}
	for _, value := range c.cells {
		if _, found := c.nameOf(value.text); !found {
			return nil, fmt.Errorf("%s is none of the file's %d classes: label the row or remove it", value, len(c.names))
		}
	}
	for i, class := range classes {
		classes[i], _ = c.nameOf(class)
	}
	if len(newVocabulary(classes).exact) < len(classes) { // As ImageNet has two classes named "crane".
		c.names = nil
		return c.distinct()
	}
	return classes, err
}

func (c *textColumn) nameOf(text string) (string, bool) {
	if i, err := strconv.Atoi(text); err == nil && i >= 0 && i < len(c.names) {
		return c.names[i], true
	}
	return text, false
}

// labelsOf matches answers with classes: by name or, if the file has numbers and none of its names is known, by number.
func labelsOf(column *textColumn, classes []string, numbers *numberReader) ([]int32, error) {
	known := newVocabulary(classes)
	byName := column.allNamesCount || slices.ContainsFunc(column.names, func(name string) bool { return known.find(name) >= 0 })
	found := make([]int32, len(column.cells))
	for code, value := range column.cells {
		if byName {
			value.text, _ = column.nameOf(value.text)
		}
		if found[code] = known.find(value.text); found[code] < 0 {
			if err := value.checkPresent(); err != nil {
				return nil, err
			}
			return nil, fmt.Errorf("no training row has the class %s: remove its rows, or train on some; the classes are %s", value, listNames(classes))
		}
		if classes[found[code]] != value.text {
			numbers.read(value) // It may have a comma that could mean two things.
		}
	}
	labels := make([]int32, len(column.codes))
	for row, code := range column.codes {
		labels[row] = found[code]
	}
	return labels, nil
}

func targetsOf(columns []*textColumn, numbers *numberReader) ([]float64, error) {
	targets := make([]float64, len(columns)*len(columns[0].codes))
	for i, column := range columns {
		values := make([]float64, len(column.cells))
		for code, value := range column.cells {
			var ok bool
			if column.allNamesCount {
				value.text, _ = column.nameOf(value.text)
			}
			if values[code], ok = numbers.readFeature(value); ok {
				continue
			} else if err := value.checkPresent(); err != nil {
				return nil, err
			}
			return nil, fmt.Errorf("%s is not a number, as a quantity and each of several targets must be: mend it or remove the row", value)
		}
		for row, code := range column.codes {
			targets[row*len(columns)+i] = values[code]
		}
	}
	return targets, nil
}
