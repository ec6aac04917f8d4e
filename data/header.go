package data

import (
	"fmt"
	"slices"
	"strings"
)

// A header names a table's columns.
type header struct {
	names []string
	// numbered is set if the file has no names, so that each column is named by its number, from 0.
	numbered bool
	// declaredTarget is the one column that the file itself marks as classes, if any.
	declaredTarget string
	index          vocabulary
}

func (h *header) setNames(names []string) {
	h.names, h.index = names, newVocabulary(names)
}

// find returns a column, or −1. It prefers the exact name, and otherwise ignores letter case.
func (h *header) find(name string) int {
	if name = strings.TrimSpace(name); name == "" {
		return -1
	}
	return int(h.index.find(name))
}

// findAsked also takes "first" and "last" from a flag.
func (h *header) findAsked(name string) int {
	switch column, word := h.find(name), strings.ToLower(strings.TrimSpace(name)); {
	case column < 0 && word == "first":
		return slices.IndexFunc(h.names, func(name string) bool { return !isIndexName(name) })
	case column < 0 && (word == "last" || word == "-1"):
		return len(h.names) - 1
	default:
		return column
	}
}

// findAll takes one name, or several separated by commas.
func (h *header) findAll(list string) (columns []int, err error) {
	if list == "" {
		return nil, nil
	} else if column := h.findAsked(list); column >= 0 {
		return []int{column}, nil
	}
	for name := range strings.SplitSeq(list, ",") {
		column := h.findAsked(name)
		if column < 0 {
			return nil, h.missing(name)
		}
		columns = append(columns, column)
	}
	return columns, nil
}

func (h *header) missing(name string) error {
	return fmt.Errorf("no column is named %.40q; %s", strings.TrimSpace(name), h)
}

func (h *header) String() string {
	if h.numbered {
		return fmt.Sprintf("it has no header, so its columns are first, last, or 0 to %d", len(h.names)-1)
	}
	return "its header seems to be " + listNames(h.names)
}
