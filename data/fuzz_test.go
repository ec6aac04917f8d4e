package data

import (
	"errors"
	"os"
	"path/filepath"
	"runtime/metrics"
	"strings"
	"testing"
)

// fuzzFile loads a folder in which one file has any content. That must give sound examples or a
// refusal of one line, and allocate little more than the budget.
func fuzzFile(f *testing.F, source Source, name string, beside map[string]string, seeds ...string) {
	const memory, slack = 8 << 20, 120 << 20
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	source.Data = writeFolder(f, beside)
	allocated := func() uint64 {
		sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		check(t, os.WriteFile(filepath.Join(source.Data, name), content, 0o600))
		before := allocated()
		set, err := Load(t.Context(), source, Options{Memory: memory})
		if taken := allocated() - before; taken > slack+1000*uint64(len(content)) {
			t.Fatalf("%d bytes were allocated for a file of %d", taken, len(content))
		}
		if err != nil {
			if !errors.Is(err, ErrInput) || strings.ContainsAny(err.Error(), "\n\x1b") {
				t.Fatalf("%q is no refusal of one line", err)
			}
			return
		}
		check(t, set.checkFeatures(set.Train))
		check(t, set.checkAnswers(set.Train))
	})
}

func FuzzCSV(f *testing.F) {
	fuzzFile(f, Source{Target: "last"}, "data.csv", nil, cleanCSV, gzipped(f, cleanCSV), "Title\n1,5;2;a\n3;4;b\n5;6;a\n",
		fixture(f, "table/pandas/train.csv"), fixture(f, "table/headerless/train.tsv"), "id,\"a\nb\",y\n1,$2,0.5\n2,$3,1\n")
}

func FuzzCSVTestFile(f *testing.F) {
	fuzzFile(f, Source{}, "test.csv", map[string]string{"train.csv": fixture(f, "table/pandas/train.csv")},
		fixture(f, "table/german/test.csv"), fixture(f, "table/headerless/test.tsv"))
}

func FuzzIDX(f *testing.F) {
	files := tinyIDXFiles()
	images := files[usualIDXNames[trainImages]]
	fuzzFile(f, Source{}, usualIDXNames[trainImages], files, images, gzipped(f, images), files[usualIDXNames[trainLabels]])
}

func FuzzNPY(f *testing.F) {
	x, y := fixture(f, "grey/npy/X_test.npy"), fixture(f, "grey/npy/y_test.npy")
	fuzzFile(f, Source{}, "x.npy", map[string]string{"y.npy": y}, x, y, npyFile[int16](f, "<i2", "3, 1", 1, 2, 3))
}

func FuzzNPYLabels(f *testing.F) {
	fuzzFile(f, Source{}, "y.npy", map[string]string{"x.npy": fixture(f, "grey/npy/X_test.npy")}, fixture(f, "grey/npy/y_test.npy"),
		npyFile[int32](f, "<U1", "3,", 'a', 'b', 'a'), npyFile(f, "|O", "3,", []byte("\x80\x02](U\x01aq\x01K\x02h\x01e.")...))
}

func FuzzArchive(f *testing.F) {
	pictures := fixture(f, "grey/pictures.tar.gz")
	fuzzFile(f, Source{}, "data.zip", nil, fixture(f, "grey/medmnist.npz"), fixture(f, "table/objects.npz"), pictures, gunzipped(f, pictures))
}

func FuzzCIFARPython(f *testing.F) {
	var seeds []string
	for _, archive := range []string{"colour/cifar-python2.tar.gz", "colour/cifar-python3.tar.gz"} {
		for _, batch := range untar(f, fixture(f, archive)) {
			seeds = append(seeds, strings.Replace(batch, "\x06labels", "\x0bfine_labels", 1))
		}
	}
	fuzzFile(f, Source{}, "train", nil, seeds...)
}

func FuzzCIFARBinary(f *testing.F) {
	fuzzFile(f, Source{}, "train.bin", nil, tinyCIFAR(cifar100)["train.bin"])
}

func FuzzParquet(f *testing.F) {
	fuzzFile(f, Source{}, "data.parquet", nil, fixture(f, "table/parquet/test.parquet"), fixture(f, "table/decimals/test.parquet"),
		fixture(f, "grey/flat-lists/test.parquet"), fixture(f, "grey/huggingface/data/test-00000-of-00001.parquet"))
}

func FuzzPicture(f *testing.F) {
	beside := map[string]string{"a/1.png": greyPNG(f, 1), "b/2.png": greyPNG(f, 2)}
	fuzzFile(f, Source{Shape: "3x2x2"}, "a/0.png", beside, greyPNG(f, 3), fixture(f, "photo.jpg"))
}
