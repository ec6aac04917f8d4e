package data

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

var errTooWide = fmt.Errorf("it has more than the %d columns that a table may have: if its rows are images, save them as an array", maxColumns)

// targetNames are taken as the target without --target, if a table has just one of them.
var targetNames = []string{labelName, "labels", "target"}

// knownFields returns the training file's columns, or nil if any column may be a feature.
func (l loader) knownFields() (fields []Field) {
	if l.known == nil {
		return nil
	} else if l.known.Fields != nil && !slices.ContainsFunc(l.known.Fields, func(f Field) bool { return f.Use == Image }) {
		return l.known.Fields
	}
	for _, name := range l.known.Columns {
		fields = append(fields, Field{Name: name, Use: Number})
	}
	return fields
}

// findTargets returns the columns to predict. A known model's own names, in any order, stand for themselves.
func (l loader) findTargets(h *header) ([]int, error) {
	asked, err := h.findAll(l.source.Target)
	if err != nil {
		return nil, err
	}
	if l.known != nil && l.known.Targets != nil {
		var own []int
		for _, name := range l.known.Targets {
			own = append(own, h.find(name))
		}
		switch absent := slices.Index(own, -1); {
		case absent < 0 && (asked == nil || slices.Equal(slices.Sorted(slices.Values(asked)), slices.Sorted(slices.Values(own)))):
			return own, nil
		case asked == nil && l.answers == required:
			return nil, h.missing(l.known.Targets[absent])
		}
	}
	if asked != nil || l.answers == unwanted && l.knownFields() != nil {
		return asked, nil
	}
	for _, name := range append([]string{h.declaredTarget}, targetNames...) {
		if column := h.find(name); column >= 0 && !slices.Contains(asked, column) {
			asked = append(asked, column)
		}
	}
	if len(asked) == 1 {
		return asked, nil
	} else if l.answers == required {
		return nil, fmt.Errorf("say with --target which column to predict; %s", h)
	}
	return nil, nil
}

// nameByPosition gives the columns of a file with no header the training file's names, if they can match in one way only.
func (l loader) nameByPosition(h *header) error {
	fields := l.knownFields()
	namesWhere := func(keep func(Use) bool) (names []string) {
		for _, field := range fields {
			if keep(field.Use) {
				names = append(names, field.Name)
			}
		}
		return names
	}
	features := namesWhere(Use.isFeature)
	if asked, _ := h.findAll(l.source.Target); len(asked) == 1 && len(features)+1 == len(h.names) {
		h.setNames(slices.Insert(features, asked[0], l.source.Target))
		return nil
	}
	layouts := [][]string{namesWhere(func(Use) bool { return true }), namesWhere(func(u Use) bool { return u.isFeature() || u == Target })}
	if l.answers == unwanted {
		layouts = append(layouts, namesWhere(func(u Use) bool { return u != Target }), features)
	}
	layouts = slices.DeleteFunc(layouts, func(names []string) bool { return len(names) != len(h.names) })
	if len(slices.CompactFunc(layouts, slices.Equal)) != 1 {
		return fmt.Errorf("it has no header, and its %d columns do not tell which are the model's %s: add a header", len(h.names), listNames(features))
	}
	h.setNames(layouts[0])
	return nil
}

// newTable gives each column its use, as far as its name and the flags tell.
func (l loader) newTable(path string, h *header) (*table, error) {
	if len(h.names) > maxColumns {
		return nil, errTooWide
	}
	if h.numbered && l.knownFields() != nil {
		if err := l.nameByPosition(h); err != nil {
			return nil, err
		}
	}
	t := &table{loader: l, path: path, numbered: h.numbered}
	for i, name := range h.names {
		if name != "" && h.index.find(name) != int32(i) {
			return nil, fmt.Errorf("two columns are named %.40q: rename one", name)
		}
		t.columns = append(t.columns, &column{Field: Field{Name: name}})
	}
	targets, err := l.findTargets(h)
	if err != nil {
		return nil, err
	}
	for _, i := range targets {
		if t.columns[i].Use == Target {
			return nil, fmt.Errorf("--target names the column %.40q twice", h.names[i])
		}
		t.columns[i].Use, t.targets = Target, append(t.targets, t.columns[i])
	}
	if fields := l.knownFields(); fields != nil {
		err = t.matchFields(h, fields)
	} else {
		err = t.applyFlags(h)
	}
	for _, c := range t.columns {
		if c.Use == Target || c.Use == Category || c.Use == "" && looksLikeIdentifier(c.Name) {
			c.text = &textColumn{name: c.Name, isClasses: c.declared == Category, isQuantity: c.declared == Number}
		}
	}
	return t, err
}

// matchFields takes the training file's features, in its order, and no other column.
func (t *table) matchFields(h *header, fields []Field) error {
	for _, field := range fields {
		i := h.find(field.Name)
		switch {
		case !field.Use.isFeature():
			continue
		case i < 0:
			return h.missing(field.Name)
		case t.columns[i].Use != "":
			return fmt.Errorf("the column %.40q is one of the model's features: check --target", h.names[i])
		}
		t.columns[i].Use, t.columns[i].Categories = field.Use, field.Categories
		t.features = append(t.features, t.columns[i])
	}
	for _, c := range t.columns {
		c.Use = cmp.Or(c.Use, Ignored)
	}
	return nil
}

func (t *table) applyFlags(h *header) error {
	for _, flag := range []struct {
		list string
		use  Use
	}{{t.source.Ignore, Ignored}, {t.source.Categorical, Category}, {t.source.Numeric, Number}} {
		columns, err := h.findAll(flag.list)
		if err != nil {
			return err
		}
		for _, i := range columns {
			c := t.columns[i]
			if c.declared != "" || c.Use == Target && flag.use == Ignored {
				return fmt.Errorf("the flags give the column %.40q two uses: choose one", c.Name)
			}
			c.declared, c.Use = flag.use, cmp.Or(c.Use, flag.use)
		}
	}
	for _, c := range t.columns {
		if c.Use == "" && isIndexName(c.Name) {
			c.Use = Identifier
		} else if c.Use != Target && c.Use != Ignored {
			t.features = append(t.features, c)
		}
	}
	if t.features == nil {
		return errNoFeatures
	}
	return nil
}

var errNoFeatures = errors.New("it has no column to learn from besides the target")
