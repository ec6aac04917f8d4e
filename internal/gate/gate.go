// Package gate tests conditions such as stability.disagreement>0.02 on a result's JSON.
package gate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ballast/ballast/internal/fault"
)

// Condition compares a field of a result with a value.
type Condition struct {
	text, operator string
	path           []step
	word           string // The value, for a field that is not a number.
	number         float64
	isNumber       bool
}

// step goes into an object's field or, if isList, into some of a list's items.
type step struct {
	field  string
	isList bool
	item   string // An index, the name of an item, or "" for every item.
}

var (
	conditionForm = regexp.MustCompile(`^\s*((?:[^<>=!\[\s]|\[[^\]]*\])+)\s*(<=|>=|==|!=|<|>|=)\s*(\S.*?)\s*$`)
	stepForm      = regexp.MustCompile(`^(\w+)(?:\[([^\]]*)\])?(?:\.|$)`)
)

// Parse reads a condition, and checks it against the type of the result that it is for.
func Parse(text string, result reflect.Type) (Condition, error) {
	match := conditionForm.FindStringSubmatch(text)
	if match == nil {
		return Condition{}, fault.Input("--fail-if %q must be a field, a comparison and a value, in quotes, as in 'stability.disagreement>0.02'", text)
	}
	c := Condition{text: strings.TrimSpace(text), operator: match[2], word: strings.Trim(match[3], `"'`)}
	kind, err := c.follow(strings.ToLower(match[1]), result)
	if err != nil {
		return c, fault.Input("--fail-if %q: %w", text, err)
	}
	digits, isPercent := strings.CutSuffix(c.word, "%")
	c.number, err = strconv.ParseFloat(digits, 64)
	if isPercent {
		c.number /= 100
	}
	switch c.isNumber = kind != reflect.String && kind != reflect.Bool; {
	case c.isNumber && (err != nil || math.IsNaN(c.number)):
		return c, fault.Input("--fail-if %q: %s is a number, and %q is not", text, match[1], c.word)
	case !c.isNumber && strings.ContainsAny(c.operator, "<>"):
		return c, fault.Input("--fail-if %q: %s is not a number: compare it with == or !=", text, match[1])
	case kind == reflect.Bool && c.word != "true" && c.word != "false":
		return c, fault.Input("--fail-if %q: %s is true or false", text, match[1])
	}
	return c, nil
}

// Test returns what makes the condition hold for a result, or "" if it does not.
// It holds for a list if it does for any item. It also holds for a field without a value: a gate that cannot tell stays shut.
func (c Condition) Test(resultJSON []byte) (string, error) {
	values := make([]any, 1)
	if err := json.Unmarshal(resultJSON, &values[0]); err != nil {
		return "", err
	}
	for _, s := range c.path {
		var next []any
		for _, value := range values {
			next = append(next, s.from(value)...)
		}
		values = next
	}
	if len(values) > 0 && !slices.ContainsFunc(values, func(value any) bool { return value != nil }) {
		return c.text + " cannot be ruled out, as the result has no such value", nil
	}
	for _, value := range values {
		order := strings.Compare(fmt.Sprint(value), c.word)
		if number, ok := value.(float64); ok {
			order, value = cmp.Compare(number, c.number), strconv.FormatFloat(number, 'g', 6, 64)
		}
		holds := strings.Contains(c.operator, []string{"<", "=", ">"}[1+order])
		if value != nil && holds != (c.operator == "!=") {
			return fmt.Sprintf("%s holds: it is %v", c.text, value), nil
		}
	}
	return "", nil
}

func (s step) from(value any) []any {
	object, _ := value.(map[string]any)
	items, isList := value.([]any)
	index, err := strconv.Atoi(s.item)
	switch {
	case isList && s.field == lengthField:
		return []any{float64(len(items))}
	case !s.isList || !isList:
		return []any{object[s.field]}
	case s.item == "":
		return items
	case err != nil:
		index = slices.IndexFunc(items, func(item any) bool { return step{field: "name"}.from(item)[0] == s.item })
	case index < 0:
		index += len(items)
	}
	if index < 0 || index >= len(items) {
		return []any{nil}
	}
	return items[index : index+1]
}
