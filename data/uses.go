package data

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	indexName      = regexp.MustCompile(`^(|Unnamed: 0(\.\d+)*|__index_level_\d+__)$`)
	identifierName = regexp.MustCompile(`(?i:^(.*[-_ .])?(id|uuid|guid)$|^(index|idx|row|row[-_ .]?(id|names?|number|num|no)|level_0|#)$)|\p{Ll}I[dD]$`)
	codeName       = regexp.MustCompile(`(?i:^(.*[-_ .])?(code|zip|zipcode|postcode)$)|\p{Ll}Code$`)
	// A quantity in dress has digits, at most a sign or a currency before them, and no others after its unit.
	dressedNumber = regexp.MustCompile(`^[-+−(\p{Sc} ]*\d[-\d.,:/'’_+TZ\pZ]*(\D*)$`)
	numberRange   = regexp.MustCompile(`^\d{1,3} ?- ?\d+$`)
)

// enoughRows is the fewest in which a pattern is taken as no accident.
const enoughRows = 5

// isIndexName reports the names that pandas and R give to a column of row names.
func isIndexName(name string) bool { return indexName.MatchString(name) }

func looksLikeIdentifier(name string) bool { return identifierName.MatchString(name) }

// decideUses settles, from their values, the columns that neither a flag nor a known schema has.
func (t *table) decideUses(shape imageShape) (err error) {
	allArePixels := shape.size() == len(t.features)
	for i, c := range t.features {
		if c.Use == "" && !allArePixels {
			if c.Use, err = t.identify(c, i == 0); err != nil {
				return err
			}
		}
		if err := t.settle(c, shape.isSet()); err != nil {
			return err
		}
	}
	if t.features = slices.DeleteFunc(t.features, func(c *column) bool { return !c.isRead() }); len(t.features) == 0 {
		return errNoFeatures
	}
	return nil
}

// identify returns Identifier for a column that only tells the rows apart, and refuses one that may.
// A model would memorize by it and, in a file sorted by class, read the answer from it.
func (t *table) identify(c *column, isFirst bool) (Use, error) {
	var numbers []float64
	var words []int
	if c.text != nil {
		numbers, words = c.text.split()
	} else if codeName.MatchString(c.Name) {
		for row := range t.rows {
			numbers = append(numbers, c.number(row))
		}
		slices.Sort(numbers)
		numbers = slices.Compact(numbers)
	}
	switch isNamed := looksLikeIdentifier(c.Name); {
	case slices.ContainsFunc(numbers, isFraction):
	case isNamed && len(c.text.cells) == t.rows && t.rows > 1:
		return Identifier, nil
	case (isNamed || codeName.MatchString(c.Name)) && words == nil && len(numbers) > 2:
		return "", fmt.Errorf("column %.40q is named as a code, and holds whole numbers: name it in --categorical or --ignore or, if it is a quantity, in --numeric", c.Name)
	case c.text != nil || len(t.features) == 1 || !t.risesByWholeSteps(c):
	case t.numbered && isFirst && t.rows >= enoughRows && isByte(c.number(0)) && c.number(t.rows-1) <= float64(t.rows):
		return Identifier, nil // It counts from 0 or 1.
	case t.rows >= fewValues && t.isSortedByClass():
		return "", fmt.Errorf("column %.40q numbers the rows, which are sorted by class, so it gives the answer away: name it in --ignore or, to keep it, in --numeric", c.Name)
	}
	return "", nil
}

func (t *table) risesByWholeSteps(c *column) bool {
	for row := range t.rows {
		if isFraction(c.number(row)) || row > 0 && c.number(row) <= c.number(row-1) {
			return false
		}
	}
	return true
}

func (t *table) isSortedByClass() bool {
	if len(t.targets) != 1 || t.source.Regression {
		return false
	}
	labels := t.targets[0].text
	return len(labels.cells) <= t.rows/2 && len(slices.Compact(slices.Clone(labels.codes))) <= 2*len(labels.cells)
}

// settle makes a column numbers or categories.
func (t *table) settle(c *column, isPixel bool) (err error) {
	if c.Use == Identifier {
		return nil
	} else if c.text == nil {
		c.Use = Number
		return nil
	}
	if err := c.text.checkPresent(); err != nil && c.Use == "" {
		return err
	}
	switch numbers, words := c.text.split(); {
	case c.Use == Category:
	case words == nil: // It was kept as text for its name alone.
		text := c.text
		c.Use, c.text = Number, nil
		for _, code := range text.codes {
			if err := t.addText(c, text.cells[code].text, text.cells[code].place); err != nil {
				return err
			}
		}
		return nil
	case numbers != nil || isPixel:
		return t.notANumber(c.text.cells[words[0]])
	default:
		if err := checkWordsAreCategories(c.text); err != nil {
			return err
		}
	}
	if c.Use = Category; c.Categories != nil {
		return c.text.checkKnownOrPresent(c.Categories)
	}
	if err := c.text.checkPresent(); err != nil {
		return err
	}
	if len(c.text.cells) > maxCategories || isPixel {
		return fmt.Errorf("column %.40q cannot hold categories, as a table's may have %d and an image none: name it in --ignore", c.Name, maxCategories)
	}
	c.Categories, err = c.text.distinct()
	return err
}

// checkKnownOrPresent refuses a missing value, unless training had it as a category.
func (c *textColumn) checkKnownOrPresent(categories []string) error {
	known := newVocabulary(categories)
	for _, value := range c.cells {
		if err := value.checkPresent(); err != nil && known.find(value.text) < 0 {
			return err
		}
	}
	return nil
}

// checkWordsAreCategories refuses names, free text, dates and amounts, which categories would garble.
func checkWordsAreCategories(c *textColumn) error {
	units := map[string]bool{}
	dressed := !slices.ContainsFunc(c.cells, func(value cell) bool {
		match := dressedNumber.FindStringSubmatch(value.text)
		if match != nil {
			units[strings.TrimSuffix(match[1], ")")] = true
		}
		return match == nil || numberRange.MatchString(value.text) || len(units) > 1
	})
	switch count, rows := len(c.cells), len(c.codes); {
	case dressed:
		return fmt.Errorf("%s is an amount or a date, but not a plain number: write the column as plain numbers, or name it in --categorical or --ignore", c.cells[0])
	case count > max(fewValues, rows/2) || count == rows && rows >= enoughRows:
		return fmt.Errorf("column %.40q has %d different texts in %d rows, such as %.40q, which are names rather than categories: name it in --ignore",
			c.name, count, rows, c.cells[0].text)
	}
	return nil
}
