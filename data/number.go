package data

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// place is a line of a text file, which counts from 1, or else minus one more than a row, which counts from 0.
type place int

func rowPlace(row int) place { return place(-row - 1) }

func (p place) String() string {
	if p < 0 {
		return fmt.Sprint("row ", -int(p)-1)
	}
	return fmt.Sprint("line ", int(p))
}

// cell is a value and where it stands.
type cell struct {
	text   string
	place  place
	column string
}

func (c cell) String() string {
	return fmt.Sprintf("%.40q (%s, column %.40q)", c.text, c.place, c.column)
}

var missingMarks = []string{"", "na", "n/a", "#n/a", "nan", "null", "?", "<na>"}

func isMissing(text string) bool { return slices.Contains(missingMarks, strings.ToLower(text)) }

func isInfinite(text string) bool {
	value, _ := strconv.ParseFloat(text, 64)
	return math.IsInf(value, 0)
}

// checkPresent refuses a missing or an infinite value.
func (c cell) checkPresent() error {
	switch {
	case isMissing(c.text):
		return fmt.Errorf("the value %s is missing: fill it in or remove the row", c)
	case isInfinite(c.text):
		return fmt.Errorf("%s is not finite: mend it or remove the row", c)
	}
	return nil
}

func isNotFinite(value float64) bool { return math.IsNaN(value) || math.IsInf(value, 0) }

func isByte(value float64) bool {
	return math.Float64bits(float64(uint8(value))) == math.Float64bits(value)
}

// numberText reads back as the same bits.
func numberText(value float64) string {
	if math.Abs(value) < 1e21 && value == math.Trunc(value) {
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return strconv.FormatFloat(value, 'g', -1, 64)
}

// truthText is a truth value as pandas writes it.
func truthText(truth bool) string {
	if truth {
		return "True"
	}
	return "False"
}

// numberReader reads one file's numbers, which may have decimal points or decimal commas but not both.
type numberReader struct {
	point, comma cell // The first of each kind.
	// commaIsDecimal is set once a comma has been seen where it cannot separate thousands.
	commaIsDecimal bool
}

var groupedThousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2},\d{3}$`)

func (r *numberReader) read(c cell) (value float64, ok bool) {
	text, hasComma := c.text, strings.Contains(c.text, ",")
	if hasComma {
		text = strings.Replace(text, ",", ".", 1)
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || isNotFinite(value) || strings.Contains(text, "_") {
		return 0, false
	}
	switch {
	case hasComma:
		r.commaIsDecimal = r.commaIsDecimal || !groupedThousands.MatchString(c.text)
		if r.comma.place == 0 {
			r.comma = c
		}
	case r.point.place == 0 && strings.Contains(text, "."):
		r.point = c
	}
	return value, true
}

// readFeature also takes true and false as 1 and 0.
func (r *numberReader) readFeature(c cell) (float64, bool) {
	if value, ok := r.read(c); ok {
		return value, true
	} else if strings.EqualFold(c.text, "true") {
		return 1, true
	}
	return 0, strings.EqualFold(c.text, "false")
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// readShort is read's fast path, for up to 15 characters of digits and a point. The digits and
// the power of ten are then exact, so their quotient is rounded correctly.
func (r *numberReader) readShort(text string) (value float64, ok bool) {
	sign := 1.0
	if len(text) > 1 && text[0] == '-' {
		text, sign = text[1:], -1
	}
	if len(text) == 0 || len(text) >= len(powersOfTen) {
		return 0, false
	}
	whole, decimals := 0, 0
	for i := range len(text) {
		if digit := text[i] - '0'; digit <= 9 {
			whole = whole*10 + int(digit)
		} else if text[i] != '.' || decimals > 0 || i == len(text)-1 || r.point.place == 0 {
			return 0, false
		} else {
			decimals = len(text) - 1 - i
		}
	}
	if value = sign * float64(whole); decimals > 0 {
		value /= powersOfTen[decimals]
	}
	return value, true
}

// numberIn reads a number without regard to the file's others.
func numberIn(text string) (float64, bool) { return new(numberReader).read(cell{text: text}) }

func isNumber(text string) bool {
	_, ok := numberIn(text)
	return ok
}

// check reports numbers that could mean two things.
func (r *numberReader) check() error {
	const cure = "save the file with decimal points and no thousands separators"
	switch {
	case r.comma.place != 0 && r.point.place != 0:
		return fmt.Errorf("%s has a comma and %s has a point, so one may separate thousands: %s", r.comma, r.point, cure)
	case r.comma.place != 0 && !r.commaIsDecimal:
		return fmt.Errorf("the comma in %s may be decimal or separate thousands: %s", r.comma, cure)
	}
	return nil
}
