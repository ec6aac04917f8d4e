package pickle

import (
	"errors"
	"io"
	"strings"
	"testing"
)

// pickle.dumps({"a": [-2, 300, 2**40, 0.5, True, None], "b": ("x", "x")}, 4)
const sample = "\x80\x04\x954\x00\x00\x00\x00\x00\x00\x00}\x94(\x8c\x01a\x94]\x94(J\xfe\xff\xff\xffM,\x01\x8a\x06\x00\x00\x00\x00\x00\x01" +
	"G?\xe0\x00\x00\x00\x00\x00\x00\x88Ne\x8c\x01b\x94\x8c\x01x\x94h\x04\x86\x94u."

func TestDecode(t *testing.T) {
	dict, err := Decode([]byte(sample))
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []float64{-2, 300, 1 << 40, 0.5, 1} {
		if got := dict.Item(1).Item(i); got.Kind != Number || got.Number != want {
			t.Errorf("item %d is %+v, want %v", i, got, want)
		}
	}
	if dict.Kind != Dict || dict.Item(1).Item(5).Kind != None || string(dict.Item(3).Item(1).Bytes) != "x" {
		t.Errorf("got %+v", dict)
	}
}

func TestEveryPrefixIsCutOff(t *testing.T) {
	for length := range len(sample) {
		if _, err := Decode([]byte(sample[:length])); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("%d bytes gave %v", length, err)
		}
	}
}

func TestOnlyAllowedGlobalsAreNamed(t *testing.T) {
	call := []byte("\x80\x02cos\ngetcwd\n)R.")
	if _, err := Decode(call, "numpy.dtype"); err == nil || !strings.Contains(err.Error(), `"os.getcwd"`) {
		t.Errorf("got %v", err)
	}
	if value, err := Decode(call, "os.getcwd"); err != nil || value.Kind != Call || string(value.Bytes) != "getcwd" {
		t.Errorf("got %+v, %v", value, err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(sample))
	f.Add([]byte("\x80\x02ca\nb\n(K\x01tR}q\x00h\x00h\x00sb."))
	f.Fuzz(func(t *testing.T, content []byte) {
		if value, err := Decode(content, "a.b"); err == nil && (len(value.Bytes) > len(content) || len(value.Items) > len(content)) {
			t.Errorf("%d bytes gave %d bytes and %d items", len(content), len(value.Bytes), len(value.Items))
		}
	})
}
