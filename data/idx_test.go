package data

import (
	"encoding/binary"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

const trainImages, trainLabels, testImages, testLabels = 0, 1, 2, 3

func idxFile(values string, sizes ...uint32) string {
	header := []byte{0, 0, 8, byte(len(sizes))}
	for _, size := range sizes {
		header = binary.BigEndian.AppendUint32(header, size)
	}
	return string(header) + values
}

func tinyIDXFiles() map[string]string {
	return map[string]string{
		usualIDXNames[trainImages]: idxFile("abcdef", 3, 1, 2), usualIDXNames[trainLabels]: idxFile("\x07\x01\x07", 3),
		usualIDXNames[testImages]: idxFile("gh", 1, 1, 2), usualIDXNames[testLabels]: idxFile("\x07", 1),
	}
}

func TestIDXAsPeopleSaveIt(t *testing.T) {
	clean, err := loadFolder(t, tinyIDXFiles())
	check(t, err)
	want := &Examples{Shape: []int{1, 1, 2}, Pixels: []byte("abcdef"), Labels: []int32{1, 0, 1}}
	if !reflect.DeepEqual(clean.Train, want) || string(clean.Test.Pixels) != "gh" || !slices.Equal(clean.Classes, []string{"1", "7"}) {
		t.Fatalf("got %+v", clean)
	}
	for kind, save := range map[string]func(name, content string) map[string]string{
		"gzipped":            func(n, c string) map[string]string { return map[string]string{n + ".gz": gzipped(t, c)} },
		"gzipped, no suffix": func(n, c string) map[string]string { return map[string]string{n: gzipped(t, c)} },
		"plain, with suffix": func(n, c string) map[string]string { return map[string]string{n + ".gz": c} },
		"both":               func(n, c string) map[string]string { return map[string]string{n: c, n + ".gz": gzipped(t, c)} },
		"with a dot": func(n, c string) map[string]string {
			return map[string]string{strings.Replace(n, "-idx", ".idx", 1): c}
		},
		"in capitals": func(n, c string) map[string]string { return map[string]string{strings.ToUpper(n): c} },
		"beside system files": func(n, c string) map[string]string {
			return map[string]string{"emnist-" + n: c, "._emnist-" + n: "junk", ".DS_Store": ""}
		},
	} {
		files := map[string]string{}
		for name, content := range tinyIDXFiles() {
			maps.Copy(files, save(name, content))
		}
		if set, err := loadFolder(t, files); err != nil || set.Checksum != clean.Checksum {
			t.Errorf("%s: got %v, %v", kind, set, err)
		}
	}
}

func TestIDXThatCannotBeRight(t *testing.T) {
	whole := gzipped(t, idxFile("abcdef", 3, 1, 2))
	for _, c := range []struct {
		part          int
		content, want string
	}{
		{trainImages, "", "it is empty"},
		{trainImages, idxFile("abcde", 3, 1, 2), "cut off"},
		{trainImages, whole[:len(whole)-3], "cut off"},
		{trainImages, idxFile("", 2_000_000_000, 1, 1), "promises 2000000000 examples"},
		{trainImages, idxFile("", 1<<31, 1<<31, 1<<31), "a file may hold"},
		{trainImages, idxFile("abcdefg", 3, 1, 2), "holds more than"},
		{trainImages, "\n<!DOCTYPE html>\n<html>", "a web page"},
		{trainImages, gzipped(t, "<html><body>Not found"), "a web page"},
		{trainImages, "Not found", "not an IDX"},
		{trainImages, whole[:len(whole)-5] + "?" + whole[len(whole)-4:], "damaged"},
		{trainImages, idxFile("abc", 3), "not those of images"},
		{trainLabels, idxFile("\x07\x01", 2), "has 3 examples but"},
		{testLabels, idxFile("\x02", 1), `no training row has the class "2" (row 0`},
		{testImages, idxFile("gh", 1, 2, 1), "takes images of 1×1×2, and this has images of 1×2×1"},
	} {
		files := tinyIDXFiles()
		files[usualIDXNames[c.part]] = c.content
		_, err := loadFolder(t, files)
		wantRefusal(t, err, c.want)
		wantRefusal(t, err, usualIDXNames[c.part])
	}
	files := tinyIDXFiles()
	delete(files, usualIDXNames[testLabels])
	_, err := loadFolder(t, files)
	wantRefusal(t, err, "t10k-images-idx3-ubyte: it has no labels beside it")
}

func TestEmbeddedMNIST(t *testing.T) {
	set, err := Load(t.Context(), Source{Data: "mnist-small"}, Options{})
	check(t, err)
	if want := "mnist-small: 6000 images of 1×28×28, 10 classes; 2000 more for testing"; set.String() != want {
		t.Errorf("got %s", set)
	}
}

func TestIDXOfOtherTypes(t *testing.T) {
	retyped := func(code, file string) string { return file[:2] + code + file[3:] }
	set, err := loadFolder(t, map[string]string{
		"train-images-idx3-short":      retyped("\x0b", idxFile("\xff\xfe\x01\x00", 2, 1, 1)),
		"qmnist-train-labels-idx2-int": retyped("\x0c", idxFile("\x00\x00\x00\x09"+strings.Repeat("x", 28)+"\x00\x00\x00\x04"+strings.Repeat("y", 28), 2, 8)),
	})
	check(t, err)
	if !slices.Equal(set.Train.Values, []float64{-2, 256}) || !slices.Equal(set.Classes, []string{"4", "9"}) || set.FloatPeak != 256 {
		t.Errorf("got %+v of %+v", set.Train, set.Schema)
	}
}

func TestOneOfSeveralIDXSetsInAFolder(t *testing.T) {
	files := map[string]string{}
	for name, content := range tinyIDXFiles() {
		files["emnist-letters-"+name], files["emnist-digits-"+name] = content, idxFile("?", 1)
	}
	folder := writeFolder(t, files)
	_, err := Load(t.Context(), Source{Data: folder}, Options{})
	wantRefusal(t, err, "pass the file of features")
	letters := filepath.Join(folder, "emnist-letters-")
	set, _ := load(t, Source{Data: letters + usualIDXNames[trainImages], TestData: letters + usualIDXNames[testImages]})
	if !slices.Equal(set.Train.Labels, []int32{1, 0, 1}) || string(set.Test.Pixels) != "gh" {
		t.Errorf("got %+v and %+v", set.Train, set.Test)
	}
}
