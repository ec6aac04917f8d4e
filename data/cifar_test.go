package data

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// tinyCIFAR has one image in each file, filled with its label.
func tinyCIFAR(layout cifarLayout) map[string]string {
	files := map[string]string{}
	for i, name := range append(slices.Clone(layout.train), layout.test) {
		files[name] = "\x09"[:layout.labelBytes-1] + strings.Repeat(string(rune(i+1)), 1+cifarImageBytes)
	}
	for class := range layout.classes {
		files[layout.classNames] += fmt.Sprintf("class %d\r\n\n", class)
	}
	return files
}

func TestCIFARFolders(t *testing.T) {
	set, err := loadFolder(t, tinyCIFAR(cifar10))
	check(t, err)
	if !slices.Equal(set.Train.Labels, []int32{1, 2, 3, 4, 5}) || set.Train.Pixels[2*cifarImageBytes] != 3 ||
		set.Test.Labels[0] != 6 || set.Classes[9] != "class 9" || !slices.Equal(set.Shape, []int{3, 32, 32}) {
		t.Errorf("CIFAR-10: %s, labels %v", set, set.Train.Labels)
	}
	set, err = loadFolder(t, tinyCIFAR(cifar100))
	check(t, err)
	if set.Train.Labels[0] != 1 || set.Test.Labels[0] != 2 || len(set.Classes) != 100 {
		t.Errorf("CIFAR-100: %s, labels %v", set, set.Train.Labels)
	}

	for want, damage := range map[string]func(files map[string]string){
		"data_batch_3.bin: it is cut off": func(files map[string]string) { files["data_batch_3.bin"] = files["data_batch_3.bin"][:99] },
		"data_batch_2.bin":                func(files map[string]string) { delete(files, "data_batch_2.bin") },
		"row 0 has label 10":              func(files map[string]string) { files["test_batch.bin"] = "\n" + files["test_batch.bin"][1:] },
	} {
		files := tinyCIFAR(cifar10)
		damage(files)
		_, err := loadFolder(t, files)
		wantRefusal(t, err, want)
	}
}

func TestCIFARIsDownloadedOnceAndChecked(t *testing.T) {
	var archive bytes.Buffer
	files, entries := tinyCIFAR(cifar10), tar.NewWriter(&archive)
	files["readme.html"] = "not needed"
	for name, content := range files {
		check(t, entries.WriteHeader(&tar.Header{Name: cifar10.unpacked + "/" + name, Size: int64(len(content))}))
		_, err := io.WriteString(entries, content)
		check(t, err)
	}
	check(t, entries.Close())
	zipped := gzipped(t, archive.String())
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, zipped) }))
	defer server.Close()
	options := Options{Dir: t.TempDir(), Mirror: server.URL}

	_, err := Load(t.Context(), Source{Data: "CIFAR-10"}, options)
	wantRefusal(t, err, "checksum")

	namedSets["tiny"] = cifarSet{cifar10, "tiny.tar.gz", fmt.Sprintf("%x", sha256.Sum256([]byte(zipped)))}
	defer delete(namedSets, "tiny")
	for range 2 {
		set, err := Load(t.Context(), Source{Data: "tiny"}, options)
		check(t, err)
		if kept, _ := os.ReadDir(filepath.Join(options.Dir, "tiny")); set.Train.Len() != 5 || len(kept) != 7 {
			t.Errorf("got %s from %v", set, kept)
		}
		server.Close()
	}
}

func TestCIFAR100AsPythonBatches(t *testing.T) {
	batch := untar(t, fixture(t, "colour/cifar-python2.tar.gz"))["cifar-10-batches-py/test_batch"]
	batch = strings.Replace(batch, "\x06labels", "\x0bfine_labels", 1)
	set, err := loadFolder(t, map[string]string{"cifar-100-python/train": batch, "cifar-100-python/test": batch})
	check(t, err)
	if want := imageRows([]int{3, 32, 32}, 10, 10, 3); !reflect.DeepEqual(set.Test, want) || len(set.Classes) != 100 {
		t.Errorf("got %s, labels %v", set, set.Test.Labels)
	}
	for content, want := range map[string]string{
		batch[:len(batch)/2]: "cut off",
		strings.Replace(batch, "M\x00\x0c", "M\x00\x0d", 1): "sizes and bytes disagree",
		"\x80\x02cos\ngetcwd\n)R.":                          "runs no code",
	} {
		_, err := loadFolder(t, map[string]string{"train": content})
		wantRefusal(t, err, want)
	}
}
