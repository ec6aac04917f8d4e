package data

import (
	"archive/tar"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// The fixtures have 10 training and 3 test rows, by the formulas in testdata/write.py.
func imageRows(shape []int, classes, first, count int) *Examples {
	e := &Examples{Shape: shape}
	for row := first; row < first+count; row++ {
		for i := range product(shape) {
			channel, y, x := i/(shape[1]*shape[2]), i/shape[2]%shape[1], i%shape[2]
			e.Pixels = append(e.Pixels, uint8(37*row+91*channel+7*y+3*x))
		}
		e.Labels = append(e.Labels, int32(row*7%classes))
	}
	return e
}

func tableRows(first, count int) *Examples {
	e := &Examples{Shape: []int{6}}
	coats := [][]float64{{0, 1, 0}, {1, 0, 0}, {0, 0, 1}} // Red, black and white, in the order of the alphabet.
	for row := first; row < first+count; row++ {
		e.Values = slices.Concat(e.Values, []float64{float64(row*row)/8 - 3, float64(row * 100 % 700), float64(1 - row%2)}, coats[row%3])
		e.Labels = append(e.Labels, int32(1-row%4/3))
	}
	return e
}

func gunzipped(t testing.TB, file string) string {
	unzipped, err := gzip.NewReader(strings.NewReader(file))
	check(t, err)
	content, err := io.ReadAll(unzipped)
	check(t, err)
	return string(content)
}

func untar(t testing.TB, archive string) map[string]string {
	files, entries := map[string]string{}, tar.NewReader(strings.NewReader(gunzipped(t, archive)))
	for header, err := entries.Next(); err == nil; header, err = entries.Next() {
		if content, _ := io.ReadAll(entries); header.Typeflag == tar.TypeReg {
			files[header.Name] = string(content)
		}
	}
	return files
}

func TestEveryFormatGivesTheSameExamples(t *testing.T) {
	grey, colour := []int{1, 4, 5}, []int{3, 32, 32}
	for _, kind := range []struct {
		folder, shape string
		train, test   *Examples
	}{
		{"grey", "4x5", imageRows(grey, 3, 0, 10), imageRows(grey, 3, 10, 3)},
		{"colour", "32x32x3", imageRows(colour, 10, 0, 10), imageRows(colour, 10, 10, 3)},
		{"table", "", tableRows(0, 10), tableRows(10, 3)},
	} {
		files, err := os.ReadDir(filepath.Join("testdata", kind.folder))
		check(t, err)
		var sources []Source
		for _, file := range files {
			source := Source{Data: filepath.Join("testdata", kind.folder, file.Name())}
			if strings.HasPrefix(file.Name(), "flat") {
				source.Shape = kind.shape
			}
			if file.Name() == "flat-savetxt" || file.Name() == "headerless" {
				source.Target = "last"
			}
			if sources = append(sources, source); strings.HasSuffix(file.Name(), ".tar.gz") {
				sources = append(sources, Source{Data: writeFolder(t, untar(t, fixture(t, filepath.Join(kind.folder, file.Name()))))})
			}
		}
		own, err := FromExamples("own", Schema{}, kind.train, kind.test)
		check(t, err)
		for _, source := range sources {
			set, _ := load(t, source)
			again, err := set.Reload(t.Context(), source, Options{})
			check(t, err)
			heldOut, err := set.LoadExamples(t.Context(), Source{Data: source.Data}, true, Options{})
			check(t, err)
			set.Train.Files, set.Test.Files, heldOut.Files = nil, nil, nil
			if !reflect.DeepEqual([]*Examples{set.Train, set.Test, heldOut}, []*Examples{kind.train, kind.test, kind.test}) {
				t.Errorf("%s has other examples", source.Data)
			}
			if set.Checksum != own.Checksum || again.Checksum != own.Checksum {
				t.Errorf("%s has another checksum", source.Data)
			}
		}
	}
}

func TestClassesKeepTheirNames(t *testing.T) {
	for path, want := range map[string]string{
		"grey/huggingface": "bee", "grey/pictures.tar.gz": "bee", "table/objects.npz": "dog",
		"colour/cifar-python2.tar.gz": "class 1", "colour/cifar-python3.tar.gz": "class 1",
	} {
		if set, _ := load(t, Source{Data: filepath.Join("testdata", path)}); set.Classes[1] != want {
			t.Errorf("%s has the classes %q", path, set.Classes)
		}
	}
}

func TestAModelTakesAnyFormat(t *testing.T) {
	want := imageRows([]int{1, 4, 5}, 3, 10, 3)
	for _, pair := range [][2]string{
		{"keras.npz", "huggingface"}, {"keras.npz", "flat-csv"}, {"huggingface", "pictures.tar.gz"}, {"pictures.tar.gz", "huggingface"},
		{"flat-csv", "huggingface"}, {"flat-csv", "npy/X_test.npy"},
	} {
		set, _ := load(t, Source{Data: "testdata/grey/" + pair[0], Shape: "4x5"})
		got, err := set.LoadExamples(t.Context(), Source{Data: "testdata/grey/" + pair[1]}, true, Options{})
		if err != nil || !slices.Equal(got.Pixels, want.Pixels) || !slices.Equal(got.Labels, want.Labels) {
			t.Errorf("%v: got %+v, %v", pair, got, err)
		}
	}
	set, _ := load(t, Source{Data: "testdata/colour/keras.npz"})
	_, err := set.LoadExamples(t.Context(), Source{Data: "testdata/colour/flat-csv"}, true, Options{})
	wantRefusal(t, err, "channels first or last")
}

func TestFixturesThatCannotBeRight(t *testing.T) {
	for file, want := range map[string]string{
		"code.npz":         `asks to run "gzip.open"`,
		"dates.parquet":    `column "born" holds values of the type TIMESTAMP`,
		"infinite.parquet": `(row 4, column "size") is not finite`,
		"null.parquet":     `(row 4, column "size") is missing`,
		"uneven.parquet":   `row 1 of column "x" does not have 2 items`,
		"unnamed.npz":      "name them x_train",
	} {
		_, err := Load(t.Context(), Source{Data: "testdata/refused/" + file}, Options{})
		wantRefusal(t, err, want)
		wantRefusal(t, err, file)
	}
}

func TestABadDownloadInEveryFormat(t *testing.T) {
	for _, path := range []string{
		"grey/keras.npz", "grey/npy/X_train.npy", "grey/pictures.tar.gz", "table/parquet/train.parquet",
		"grey/flat-csv/train.csv.gz", "colour/cifar-python2.tar.gz",
	} {
		whole, name := fixture(t, path), filepath.Base(path)
		for content, want := range map[string]string{"": "empty", "<html>Sign in": "web page", whole[:len(whole)/2]: "cut off", whole[:len(whole)-1]: "cut off"} {
			folder := writeFolder(t, map[string]string{name: content, "y_train.npy": fixture(t, "grey/npy/y_train.npy")})
			_, err := Load(t.Context(), Source{Data: filepath.Join(folder, name)}, Options{})
			wantRefusal(t, err, want)
			wantRefusal(t, err, name)
		}
	}
}
