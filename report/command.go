package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/ballast/ballast/audit"
	"github.com/ballast/ballast/internal/runfolder"
	"github.com/ballast/ballast/train"
)

// settings are a JSON object's values, under keys that are the names of flags.
type settings map[string]any

// stored is what any result says of how it was made.
type stored struct {
	Kind, Paper               string
	Recipe, Plan, Environment settings
	Entries                   []stored
	Warnings                  []string
}

// describe adds the recipe and the commands that repeat it.
func (d *document) describe(folder *runfolder.Folder) error {
	content, err := folder.Read("result.json")
	if err != nil {
		return err
	}
	var r stored
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.UseNumber() // Seeds have more digits than a float64.
	if err := decoder.Decode(&r); err != nil {
		return err
	}
	d.Warnings, d.Commands = r.Warnings, r.commands()
	if r.Entries != nil {
		r = r.Entries[0]
	}
	if d.Subject = r.Paper; r.Paper == "" {
		d.Subject = fmt.Sprintf("%v with %v on %v", r.Recipe["model"], r.Recipe["optimizer"], r.Recipe["data"])
	}
	for _, group := range []settings{r.Recipe, r.Plan, r.Environment} {
		for _, key := range slices.Sorted(maps.Keys(group)) {
			d.Settings = append(d.Settings, [2]string{key, valueOf(group[key])})
		}
	}
	return nil
}

// valueOf writes a value as a flag takes it.
func valueOf(value any) string {
	var parts []string
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			parts = append(parts, valueOf(item))
		}
		return strings.Join(parts, ",")
	case map[string]any:
		if removed, isSwap := v["removed"]; isSwap {
			return strings.TrimSuffix(fmt.Sprint(removed, ":", v["added"]), ":-1")
		}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			parts = append(parts, fmt.Sprint(key, " ", v[key]))
		}
		return strings.Join(parts, ", ")
	case nil:
		return ""
	}
	return fmt.Sprint(value)
}

// commands leaves out the flags that a command's own defaults give. It returns nil for what only a Go program can repeat.
func (r stored) commands() (lines []string) {
	if r.Entries != nil {
		last := "ballast compare"
		for i, entry := range r.Entries {
			own := entry.commands()
			if own == nil {
				return nil
			}
			lines, last = append(lines, fmt.Sprint(own[0], " --out entry-", i)), fmt.Sprint(last, " entry-", i)
		}
		return append(lines, last)
	}
	flags := map[string]string{}
	for _, group := range []settings{r.Recipe, r.Plan} {
		for key, value := range group {
			if flags[key] = valueOf(value); strings.HasPrefix(flags[key], "custom:") {
				return nil
			}
		}
	}
	words := cmp.Or(map[string]string{"train": "train", "battery": "audit", "reproduce": "reproduce " + r.Paper}[r.Kind], "audit "+r.Kind)
	r.translate(flags)
	var usual settings
	if content, err := json.Marshal(train.DefaultRecipe()); err != nil || json.Unmarshal(content, &usual) != nil {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(flags)) {
		switch value, flag := flags[key], " --"+strings.ReplaceAll(key, "_", "-"); {
		case value == "true":
			words += flag
		case value != "" && value != "false" && value != valueOf(usual[key]):
			words += flag + " " + quoted(value)
		}
	}
	return []string{"ballast " + words}
}

// translate deals with the fields that are not flags as they stand.
func (r stored) translate(flags map[string]string) {
	drop := func(keys ...string) {
		for _, key := range keys {
			delete(flags, key)
		}
	}
	if flags["epochs"] != "" {
		drop("steps")
	}
	if flags["untrained"] != "" {
		flags["steps"] = "0"
		drop("at", "epochs")
	}
	if flags["sizes"] != "" {
		drop("train_size")
	}
	if flags["quick"] == "true" {
		drop("data", "models")
	}
	if flags["stop_at"] != "" {
		flags["stop_at_fit"] = "true"
	}
	if flags["preset"] != "" && flags["preset"] != string(audit.Standard) {
		flags[flags["preset"]] = "true"
	}
	if r.Kind == "labels" {
		flags["inputs"], flags["corruption"] = cmp.Or(flags["inputs"], "none"), cmp.Or(flags["corruption"], "0")
	}
	if backend := valueOf(r.Environment["backend"]); backend != "" {
		flags["backend"], flags["stack"] = backend, valueOf(r.Environment["stack"])
	}
	drop("untrained", "stop_at", "preset", "choose_among")
}

var shellSafe = regexp.MustCompile(`^[\w./:,=+-]+$`)

func quoted(word string) string {
	if shellSafe.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
