package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/pelletier/go-toml/v2"

	"github.com/ballast/ballast/internal/textfile"
)

const maxConfigBytes = 1 << 20

// withConfig adds a flag for each setting of the --config file that the arguments do not give themselves.
func withConfig(parser *kong.Kong, args []string) ([]string, error) {
	traced, err := kong.Trace(parser, args)
	if err != nil || traced.Error != nil {
		return args, nil // Parsing will report it.
	}
	var path string
	overridden := map[string]bool{}
	for _, step := range traced.Path {
		if step.Flag == nil {
			continue
		}
		if overridden[step.Flag.Name] = true; step.Flag.Name == "config" {
			path, _ = traced.FlagValue(step.Flag).(string)
		}
	}
	if path == "" {
		return args, nil
	}
	if overridden["epochs"] || overridden["steps"] {
		overridden["epochs"], overridden["steps"] = true, true
	}

	settings, err := readConfig(path)
	if err != nil {
		return nil, fmt.Errorf("--config %s: %w", path, err)
	}
	// One file serves training and its audit, so a key need only belong to some command.
	known, wanted := flagNames(parser.Model.Node), flagNames(traced.Selected())
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		switch {
		case !known[name] || name == "config" || name == "help":
			return nil, fmt.Errorf("--config %s: the key %q is unknown; keys are the flags' names", path, name)
		case wanted[name] && !overridden[name]:
			values := settings[name]
			if name != "vary" && name != "fail-if" { // Those two are repeated instead.
				values = []string{strings.Join(values, ",")}
			}
			for _, value := range values {
				args = append(args, "--"+name+"="+value)
			}
		}
	}
	return args, nil
}

func flagNames(command *kong.Node) map[string]bool {
	names := map[string]bool{}
	for _, flag := range command.Flags {
		names[flag.Name] = true
	}
	for _, child := range command.Children {
		maps.Copy(names, flagNames(child))
	}
	return names
}

// readConfig returns a TOML file's values as a flag would have them, under the flags' names.
func readConfig(path string) (map[string][]string, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(textfile.NewReader(file), maxConfigBytes+1))
	if err != nil {
		return nil, err
	} else if len(text) > maxConfigBytes {
		return nil, errors.New("it is larger than the 1 MiB that a recipe may be")
	}
	var values map[string]any
	if err := toml.Unmarshal(text, &values); err != nil {
		if decoding, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := decoding.Position()
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
		return nil, err
	}

	if len(values) == 0 {
		return nil, errors.New("it has no settings")
	}
	settings := map[string][]string{}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		name := strings.ReplaceAll(strings.ToLower(key), "_", "-")
		if _, twice := settings[name]; twice {
			return nil, fmt.Errorf("%q is given twice", name)
		}
		switch value := values[key].(type) {
		case map[string]any:
			return nil, fmt.Errorf("[%s] is a table: write every key at the top level", key)
		case []any:
			var items []string
			for _, item := range value {
				items = append(items, fmt.Sprint(item))
			}
			settings[name] = items
		default:
			settings[name] = []string{fmt.Sprint(value)}
		}
	}
	return settings, nil
}
