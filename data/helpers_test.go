package data

import (
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t testing.TB, folder, name, content string) string {
	t.Helper()
	path := filepath.Join(folder, name)
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func wantRefusal(t *testing.T, err error, want string) {
	t.Helper()
	if !errors.Is(err, ErrInput) || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want a refusal with %q", err, want)
	}
}

func loadCSV(t *testing.T, content string, source Source) (*Set, error) {
	source.Data = writeFile(t, t.TempDir(), "data.csv", content)
	return Load(t.Context(), source, Options{})
}

func gzipped(t testing.TB, content string) string {
	var file bytes.Buffer
	writer := gzip.NewWriter(&file)
	_, err := writer.Write([]byte(content))
	check(t, err)
	check(t, writer.Close())
	return file.String()
}

func writeFolder(t testing.TB, files map[string]string) string {
	folder := t.TempDir()
	for name, content := range files {
		writeFile(t, folder, name, content)
	}
	return folder
}

func loadFolder(t *testing.T, files map[string]string) (*Set, error) {
	return Load(t.Context(), Source{Data: writeFolder(t, files)}, Options{})
}

func fixture(t testing.TB, path string) string {
	content, err := os.ReadFile(filepath.Join("testdata", path))
	check(t, err)
	return string(content)
}

// load must succeed. It returns the notes too, a line each.
func load(t *testing.T, source Source) (set *Set, notes string) {
	t.Helper()
	set, err := Load(t.Context(), source, Options{Notify: func(note string) { notes += note + "\n" }})
	check(t, err)
	return set, notes
}

func csvFile(t testing.TB, content string) string {
	return writeFile(t, t.TempDir(), "data.csv", content)
}

func wantText(t *testing.T, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("got %q, want it to hold %q", text, want)
	}
}
