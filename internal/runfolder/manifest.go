package runfolder

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/ballast/ballast/internal/fault"
)

// Format is the version of the folder's layout and of its JSON.
const Format = 1

const manifestName = "manifest.json"

// Manifest is all that must be equal for two commands to share a folder.
type Manifest struct {
	Format   int             `json:"format"`
	Kind     string          `json:"kind"`
	Data     string          `json:"data_sha256"`
	Settings json.RawMessage `json:"settings"` // An object, keyed like the flags.
	Backend  string          `json:"backend"`
	// Numerics is a hash of the weights after the recipe's first steps. It changes with anything
	// that changes a run's bits: instruction set, thread count or library.
	Numerics string `json:"numerics_sha256"`
}

// adopt writes the manifest of a new folder, or checks that of an old one.
func (f *Folder) adopt(wanted Manifest) error {
	turn := flock.New(filepath.Join(f.Path, lockName+"-manifest"), flock.SetFlag(os.O_CREATE|os.O_RDWR)) // Shards may arrive together.
	if err := turn.Lock(); err != nil {
		return err
	}
	defer turn.Close()
	var stored Manifest
	err := f.ReadJSON(manifestName, &stored)
	if errors.Is(err, fs.ErrNotExist) {
		return f.WriteJSON(manifestName, wanted)
	}
	f.Reopened = true
	difference := "has a " + manifestName + " that ballast cannot read"
	if err == nil && stored.Format > 0 {
		difference = stored.difference(wanted)
	}
	if difference != "" {
		return fault.Input("%s %s: choose another --out", f.Path, difference)
	}
	return nil
}

func (m Manifest) difference(wanted Manifest) string {
	setting := SettingDifference(m.Settings, wanted.Settings)
	switch {
	case m.Format > Format:
		return "was written by a newer ballast"
	case m.Kind != wanted.Kind:
		return "holds the runs of another command (" + m.Kind + ")"
	case m.Data != wanted.Data:
		return "was made with other data"
	case setting != "":
		return "was made with " + setting
	case m.Backend != wanted.Backend:
		return "was made with --backend " + m.Backend + ", not " + wanted.Backend
	case m.Numerics != wanted.Numerics:
		return "was made on a machine or by a build whose runs differ in their last bits from this one's"
	}
	return ""
}

// SettingDifference names the flags in which two sets of settings differ, as "--lr 0.1, not 0.01".
func SettingDifference[Settings any](these, others Settings) string {
	stored, _ := json.Marshal(these) // A failure shows below.
	wanted, _ := json.Marshal(others)
	var old, current map[string]json.RawMessage
	if json.Unmarshal(stored, &old) != nil || json.Unmarshal(wanted, &current) != nil {
		return "settings that ballast cannot read"
	}
	all := map[string]json.RawMessage{}
	maps.Copy(all, old)
	maps.Copy(all, current)
	var differences []string
	for _, key := range slices.Sorted(maps.Keys(all)) {
		text := func(value json.RawMessage) string { return cmp.Or(strings.Trim(string(value), `"`), "unset") }
		if was, is := text(old[key]), text(current[key]); was != is {
			differences = append(differences, "--"+strings.ReplaceAll(key, "_", "-")+" "+was+", not "+is)
		}
	}
	return strings.Join(differences, "; ")
}
