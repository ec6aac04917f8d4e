// Package runfolder keeps a command's runs and results on disk. docs/run-folder.md has the format.
package runfolder

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"github.com/moby/sys/atomicwriter"

	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/internal/tensor"
)

const lockName = ".lock"

// unfinishedWrite matches the temporary names that atomicwriter gives our files.
var unfinishedWrite = regexp.MustCompile(`^\.tmp-.+\.(json|csv|safetensors|svg|pdf|html|png|ballast)\d+$`)

// Folder is a run folder that this process may write. Every write is atomic.
// A nil Folder holds nothing and discards writes.
type Folder struct {
	Path     string
	Reopened bool // It had a manifest before.
	lock     *flock.Flock
}

// Open creates the folder, or reopens one that was made with the same manifest.
// Processes that are sharing may have it open together, but not beside one that is not.
func Open(path string, manifest Manifest, sharing bool) (*Folder, error) {
	if err := refuseForeign(path); err != nil {
		return nil, err
	}
	f := &Folder{Path: path, lock: flock.New(filepath.Join(path, lockName), flock.SetFlag(os.O_CREATE|os.O_RDWR))}
	if err := os.MkdirAll(path, 0o777); err != nil {
		return nil, fault.Input("--out %s cannot be created: %w", path, err)
	}
	tryLock := f.lock.TryLock
	if sharing {
		tryLock = f.lock.TryRLock
	}
	if locked, err := tryLock(); err != nil {
		return nil, fault.Input("--out %s cannot be locked: %w", path, err)
	} else if !locked {
		return nil, fault.Input("%s is in use by another ballast process: wait for it, or choose another --out", path)
	}
	err := f.adopt(manifest)
	if err == nil && !sharing {
		err = f.removeUnfinishedWrites()
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// ReadOnly returns a folder that may be in use. Only files made from its result may be written to it.
func ReadOnly(path string) *Folder { return &Folder{Path: path} }

// refuseForeign keeps ballast out of a folder that holds somebody else's files.
func refuseForeign(path string) error {
	entries, err := os.ReadDir(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fault.Input("--out %s is not a usable folder: %w", path, err)
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == manifestName }) {
		return nil
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			return fault.Input("--out %s holds %s and is not a run folder: choose a new or empty folder", path, entry.Name())
		}
	}
	return nil
}

func (f *Folder) removeUnfinishedWrites() error {
	return fs.WalkDir(os.DirFS(f.Path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && unfinishedWrite.MatchString(entry.Name()) {
			return os.Remove(filepath.Join(f.Path, name))
		}
		return err
	})
}

// Close lets other processes open the folder.
func (f *Folder) Close() error {
	if f == nil {
		return nil
	}
	return f.lock.Close()
}

// Read returns a file. A missing one gives fs.ErrNotExist.
func (f *Folder) Read(name string) ([]byte, error) {
	if f == nil {
		return nil, fs.ErrNotExist
	}
	return os.ReadFile(filepath.Join(f.Path, name))
}

func (f *Folder) write(name string, encode func() ([]byte, error)) error {
	if f == nil {
		return nil
	}
	path := filepath.Join(f.Path, name)
	content, err := encode()
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o777)
	}
	if err == nil {
		err = atomicwriter.WriteFile(path, content, 0o644)
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

// Remove deletes a file, if it is there.
func (f *Folder) Remove(name string) error {
	if f == nil {
		return nil
	}
	return os.RemoveAll(filepath.Join(f.Path, name))
}

// ReadJSON decodes a file into value. A missing file gives fs.ErrNotExist.
func (f *Folder) ReadJSON(name string, value any) error {
	content, err := f.Read(name)
	if err != nil {
		return err
	}
	return json.Unmarshal(content, value)
}

// EncodeJSON returns value as the folder's JSON files hold it.
func EncodeJSON(value any) ([]byte, error) {
	content, err := json.MarshalIndent(value, "", "  ")
	return append(content, '\n'), err
}

// WriteJSON stores value as JSON.
func (f *Folder) WriteJSON(name string, value any) error {
	return f.write(name, func() ([]byte, error) { return EncodeJSON(value) })
}

// Write stores a file.
func (f *Folder) Write(name string, content []byte) error {
	return f.write(name, func() ([]byte, error) { return content, nil })
}

// Grow is Write, but appends in place to a file that holds the start of the content, for readers that follow it.
func (f *Folder) Grow(name string, content []byte) error {
	old, err := f.Read(name)
	if err != nil || !bytes.HasPrefix(content, old) {
		return f.Write(name, content)
	}
	file, err := os.OpenFile(filepath.Join(f.Path, name), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(content[len(old):])
	return errors.Join(err, file.Close())
}

// EncodeCSV returns rows as CSV.
func EncodeCSV(rows [][]string) ([]byte, error) {
	var content bytes.Buffer
	err := csv.NewWriter(&content).WriteAll(rows)
	return content.Bytes(), err
}

// WriteCSV stores rows as CSV.
func (f *Folder) WriteCSV(name string, rows [][]string) error {
	return f.write(name, func() ([]byte, error) { return EncodeCSV(rows) })
}

// ReadTensors loads a safetensors file. A missing file gives fs.ErrNotExist.
func (f *Folder) ReadTensors(name string) (tensor.File, error) {
	content, err := f.Read(name)
	if err != nil {
		return tensor.File{}, err
	}
	return tensor.Decode(content)
}

// WriteTensors stores a safetensors file.
func (f *Folder) WriteTensors(name string, file tensor.File) error {
	return f.write(name, file.Encode)
}
