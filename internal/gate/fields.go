package gate

import (
	"cmp"
	"encoding"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

const lengthField = "length"

// follow sets the condition's path, and returns the kind of value at its end. An estimate stands for its mean.
func (c *Condition) follow(path string, at reflect.Type) (reflect.Kind, error) {
	for rest := path; ; {
		fields := fieldsOf(at)
		if rest == "" && fields["mean"] != nil && fields["n"] != nil {
			rest = "mean"
		}
		if rest == "" && fields == nil {
			return at.Kind(), nil
		}
		match := stepForm.FindStringSubmatch(rest)
		if match == nil || fields[match[1]] == nil {
			parent := cmp.Or(strings.TrimSuffix(strings.TrimSuffix(path, rest), "."), "the result")
			if fields == nil {
				return 0, fmt.Errorf("%s has no fields", parent)
			}
			return 0, fmt.Errorf("the field is unknown: %s has %s", parent, strings.Join(slices.Sorted(maps.Keys(fields)), ", "))
		}
		c.path, at, rest = append(c.path, step{field: match[1]}), fields[match[1]], rest[len(match[0]):]
		switch isList := at.Kind() == reflect.Slice; {
		case isList && rest == lengthField && match[2] == "":
			c.path = append(c.path, step{field: lengthField})
			return reflect.Int, nil
		case isList:
			c.path, at = append(c.path, step{isList: true, item: match[2]}), plain(at.Elem())
		case match[2] != "":
			return 0, fmt.Errorf("%s is not a list", match[1])
		}
	}
}

// plain returns the type as JSON shows it.
func plain(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Implements(reflect.TypeFor[encoding.TextMarshaler]()) {
		return reflect.TypeFor[string]()
	}
	return t
}

// fieldsOf returns a struct's JSON fields, and nil for any other type.
func fieldsOf(t reflect.Type) map[string]reflect.Type {
	if t = plain(t); t.Kind() != reflect.Struct {
		return nil
	}
	fields := map[string]reflect.Type{}
	for field := range t.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name == "" && field.Anonymous:
			embedded := fieldsOf(field.Type)
			maps.Copy(embedded, fields)
			fields = embedded
		case name != "" && name != "-":
			fields[name] = plain(field.Type)
		}
	}
	return fields
}
