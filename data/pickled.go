package data

import (
	"errors"
	"io"

	"golang.org/x/text/encoding/charmap"

	"github.com/ballast/ballast/internal/pickle"
)

// numpyGlobals are all that the pickle of an array names, from Python 2 to NumPy 2.
var numpyGlobals = []string{
	"numpy.ndarray", "numpy.dtype", "_codecs.encode", "__builtin__.bytes",
	"numpy.core.multiarray._reconstruct", "numpy.core.multiarray.scalar", "numpy.core.numeric._frombuffer",
	"numpy._core.multiarray._reconstruct", "numpy._core.multiarray.scalar", "numpy._core.numeric._frombuffer",
}

var errNoArray = errors.New("its pickle holds no plain array or list where one belongs: save the data with numpy.savez")

func readPickle(s *stream, memory *budget) (*pickle.Value, error) {
	content := &memoryFile{memory: memory}
	if s.shareRead == nil {
		if err := content.reserve(int(s.most)); err != nil {
			return nil, err
		}
	}
	if _, err := io.Copy(content, newCapped(s, maxUnpackedBytes, errTooLarge)); err != nil {
		return nil, err
	}
	return pickle.Decode(content.bytes, numpyGlobals...)
}

func readPickledArray(s *stream, memory *budget) (*array, error) {
	value, err := readPickle(s, memory)
	if err != nil {
		return nil, err
	}
	return pickledArray(value)
}

// pickledArray reads a NumPy array, or a list of numbers or strings.
func pickledArray(v *pickle.Value) (_ *array, err error) {
	var shape, dtype, content *pickle.Value
	a := &array{}
	switch name := string(v.Bytes); {
	case v.Kind == pickle.Sequence:
		a.sizes, a.element.kind, content = []int{len(v.Items)}, 'O', v
	case v.Kind == pickle.Call && name == "_reconstruct":
		shape, dtype, a.fortran, content = v.State.Item(1), v.State.Item(2), v.State.Item(3).Number != 0, v.State.Item(4)
	case v.Kind == pickle.Call && name == "_frombuffer":
		content, dtype, shape, a.fortran = v.Item(0), v.Item(1), v.Item(2), string(v.Item(3).Bytes) == "F"
	default:
		return nil, errNoArray
	}
	if dtype != nil {
		for _, size := range shape.Items {
			a.sizes = append(a.sizes, int(size.Number))
		}
		if a.element, err = pickledElement(dtype); err != nil {
			return nil, err
		}
	}
	if err := a.checkSizes(); err != nil {
		return nil, err
	}
	if a.element.kind != 'O' {
		if a.raw = pickledBytes(content); len(a.raw) != product(a.sizes)*a.element.size {
			return nil, damaged(errors.New("an array's sizes and bytes disagree"))
		}
		return a, nil
	}
	if len(content.Items) != product(a.sizes) {
		return nil, errNoArray
	}
	texts := map[*pickle.Value]string{} // A pickle may name one long string many times.
	for _, item := range content.Items {
		if _, seen := texts[item]; !seen {
			if texts[item], err = pickledText(item); err != nil {
				return nil, err
			}
		}
		a.objects = append(a.objects, texts[item])
	}
	return a, nil
}

func pickledElement(dtype *pickle.Value) (element, error) {
	return parseElement(string(dtype.State.Item(1).Bytes) + string(dtype.Item(0).Bytes))
}

// pickledBytes undoes the Latin-1 text as which Python 3 writes bytes under protocol 2.
func pickledBytes(v *pickle.Value) []byte {
	if v.Kind != pickle.Call {
		return v.Bytes
	}
	raw, _ := charmap.ISO8859_1.NewEncoder().Bytes(v.Item(0).Bytes) // On failure it is empty, which callers refuse.
	return raw
}

func pickledText(v *pickle.Value) (string, error) {
	switch name := string(v.Bytes); {
	case v.Kind == pickle.None:
		return "", nil
	case v.Kind == pickle.Number:
		return numberText(v.Number), nil
	case v.Kind == pickle.String || v.Kind == pickle.Call && name == "encode":
		return string(pickledBytes(v)), nil
	case v.Kind == pickle.Call && name == "scalar":
		e, err := pickledElement(v.Item(0))
		if one := (&array{element: e, raw: pickledBytes(v.Item(1))}); err == nil && e.kind != 'O' && len(one.raw) == e.size {
			return one.text(0), nil
		}
	}
	return "", errNoArray
}

// pickledField returns a dict's value under a key that is text or bytes, or None.
func pickledField(dict *pickle.Value, key string) *pickle.Value {
	for i := 0; dict.Kind == pickle.Dict && i < len(dict.Items); i += 2 {
		if name := dict.Items[i]; string(name.Bytes) == key || string(name.Item(0).Bytes) == key {
			return dict.Item(i + 1)
		}
	}
	return &pickle.Value{}
}
