package data

import (
	"os"
	"strings"
	"testing"
)

func TestDataPastTheMemoryIsRefused(t *testing.T) {
	zeros := gzipped(t, idxFile(strings.Repeat("\x00", 1<<20), 1<<10, 32, 32))
	for _, path := range []string{
		writeFolder(t, map[string]string{"train-images-idx3-ubyte": zeros, "train-labels-idx1-ubyte": ""}),
		csvFile(t, gzipped(t, "x,label\n"+strings.Repeat("1,0\n2,1\n", 1<<12))),
		"testdata/colour/keras.npz", "testdata/colour/huggingface", "testdata/colour/cifar-python2.tar.gz", "testdata/colour/pictures.tar.gz",
	} {
		_, err := Load(t.Context(), Source{Data: path}, Options{Memory: 30_000})
		wantRefusal(t, err, "GB of memory")
	}
}

func TestFilesPastTheLimitsAreRefused(t *testing.T) {
	sparse := csvFile(t, "x,y\n")
	check(t, os.Truncate(sparse, maxUnpackedBytes+1))
	for path, want := range map[string]string{
		sparse: "more than the 4 GiB",
		csvFile(t, "x,y\n1,0\n2,\""+strings.Repeat("a", 2*maxRowBytes)): "longer than the 4 MiB",
		csvFile(t, "y"+strings.Repeat(",x", maxColumns)+"\n"):           "more than the 262144 columns",
	} {
		_, err := Load(t.Context(), Source{Data: path, Target: "y"}, Options{})
		wantRefusal(t, err, want)
	}
}

func TestTheUnzippedSizeIsEstimatedFromTheStart(t *testing.T) {
	const mebibytes = 500
	size, err := entry{path: csvFile(t, strings.Repeat(gzipped(t, strings.Repeat("0,1\n", 1<<18)), mebibytes))}.unpackedSize()
	if err != nil || size < mebibytes<<20*9/10 || size > mebibytes<<20*11/10 {
		t.Errorf("got %d, %v", size, err)
	}
}
