package runfolder

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// Cell formats a number for a CSV file, with every digit. Nil is an empty cell.
func Cell(value *float64) string {
	if value == nil {
		return ""
	}
	return strconv.FormatFloat(*value, 'g', -1, 64)
}

var (
	plainNumber = regexp.MustCompile(`^[-+]?\d*\.?\d*([eE][-+]?\d+)?$`)
	// Where the list separator is a semicolon, a spreadsheet starts a new cell after one.
	formulaStart = regexp.MustCompile(`(^|;)([\s"]*[-+=@＝＋－＠])`)
)

// Text formats a user's text for a CSV file. An apostrophe keeps a spreadsheet from running it as
// a formula, and control characters are escaped so that a terminal does not act on them.
func Text(text string) string {
	if strings.ContainsFunc(text, unicode.IsControl) {
		text = strings.Trim(strconv.QuoteToGraphic(text), `"`)
	}
	if len(text) == 1 || plainNumber.MatchString(text) {
		return text
	}
	return formulaStart.ReplaceAllString(text, "$1'$2")
}
