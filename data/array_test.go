package data

import (
	"encoding/binary"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"testing"
)

func npyFile[T any](t testing.TB, dtype, shape string, values ...T) string {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }\n", dtype, shape)
	content, err := binary.Append(fmt.Appendf(nil, "\x93NUMPY\x01\x00%c\x00%s", len(header), header), binary.LittleEndian, values)
	check(t, err)
	return string(content)
}

func TestArraysThatCannotBeRight(t *testing.T) {
	x, y := npyFile(t, "<f8", "2L, 1L", 1.5, 2.5), npyFile[int8](t, "|i1", "2,", -1, 1)
	for want, files := range map[string]map[string]string{
		"x.npy: it has NaN in row 1, column 0":          {"x.npy": npyFile(t, "<f8", "2, 1", 1, math.NaN()), "y.npy": y},
		"x.npy: it has +Inf in row 0":                   {"x.npy": npyFile(t, "<f8", "2, 1", math.Inf(1), 1), "y.npy": y},
		`y.npy: the value "NaN" (row 1`:                 {"x.npy": x, "y.npy": npyFile(t, "<f8", "2,", 1, math.NaN())},
		"has 2 examples but":                            {"x.npy": x, "y.npy": npyFile[int8](t, "|i1", "3,", 0, 1, 0)},
		"its header promises 99999999 examples":         {"x.npy": npyFile(t, "<f8", "99999999, 9", 1.0), "y.npy": y},
		`the type "<c16"`:                               {"x.npy": npyFile(t, "<c16", "1,", 1.0, 2.0), "y.npy": y},
		"it has no labels beside it":                    {"x.npy": x},
		`y_test.npy: no training row has the class "3"`: {"x_train.npy": x, "y_train.npy": y, "x_test.npy": x, "y_test.npy": npyFile[int8](t, "|i1", "2,", 1, 3)},
		"y_test.npy: these labels have no images":       {"x_train.npy": x, "y_train.npy": y, "y_test.npy": y},
	} {
		_, err := loadFolder(t, files)
		wantRefusal(t, err, want)
	}
}

func TestArraysUnderAnyNames(t *testing.T) {
	folder := writeFolder(t, map[string]string{"a.npy": npyFile(t, "<f8", "2, 1", 1.5, 2.5), "b.npy": npyFile(t, "<f8", "2, 2", 0.5, 1, 2, 3)})
	set, _ := load(t, Source{Data: filepath.Join(folder, "a.npy"), Target: filepath.Join(folder, "b.npy")})
	if !slices.Equal(set.Train.Targets, []float64{0.5, 1, 2, 3}) || set.Outputs() != 2 {
		t.Errorf("got %+v", set.Train)
	}
}

func TestImagesMustBeOnTheTrainingScale(t *testing.T) {
	images := func(values ...float64) Source {
		return Source{Data: writeFolder(t, map[string]string{"x.npy": npyFile(t, "<f8", "2, 1, 1", values...), "y.npy": npyFile[uint8](t, "|u1", "2,", 30, 40)})}
	}
	floats, _ := load(t, images(0.5, 1))
	whole, _ := load(t, images(0, 255))
	if got, err := floats.LoadExamples(t.Context(), images(0, 1), true, Options{}); err != nil || !slices.Equal(got.Values, []float64{0, 1}) {
		t.Errorf("got %+v, %v", got, err)
	}
	_, err := floats.LoadExamples(t.Context(), images(0, 255), true, Options{})
	wantRefusal(t, err, "far past 1")
	_, err = whole.LoadExamples(t.Context(), images(0.5, 1), true, Options{})
	wantRefusal(t, err, "not whole numbers from 0 to 255")

	ages := images(0, 255)
	ages.Regression = true
	if set, _ := load(t, ages); set.IsRegression() {
		t.Error("the loss made the labels of images quantities")
	}
	ages.Numeric = "label"
	if set, _ := load(t, ages); !slices.Equal(set.Train.Targets, []float64{30, 40}) {
		t.Errorf("got %+v", set.Train)
	}
}

func TestValidationArraysAreReported(t *testing.T) {
	_, notes := load(t, Source{Data: "testdata/grey/medmnist.npz"})
	wantText(t, notes, `left out ["val_images.npy" "val_labels.npy"]`)
}
