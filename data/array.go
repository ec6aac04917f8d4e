package data

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gomlx/compute/dtypes/float16"
)

// An array is what an IDX file, an .npy file or a pickle holds. Its first axis counts the rows.
type array struct {
	sizes   []int
	element element
	fortran bool // The first axis varies fastest.
	header  []byte
	raw     []byte
	objects []string // Python's objects as text, in place of raw.
}

// element is a type as NumPy writes it: the kind is one of b, i, u, f, S, U and O.
type element struct {
	kind  byte
	size  int
	order binary.ByteOrder
}

func (e element) isByte() bool { return e.kind == 'u' && e.size == 1 }
func (e element) isText() bool { return e.kind == 'S' || e.kind == 'U' || e.kind == 'O' }

func (a *array) rows() int  { return a.sizes[0] }
func (a *array) width() int { return product(a.sizes[1:]) }

func (a *array) checkSizes() error {
	if len(a.sizes) == 0 || slices.Min(a.sizes) < 1 || !withinLimit(a.sizes) {
		return fmt.Errorf("its header gives the sizes %v, and a file may hold 1 to %d values: check the file, or use fewer rows", a.sizes, maxValues)
	}
	return nil
}

// readArray reads an IDX or an .npy file.
func readArray(s *stream, memory *budget) (a *array, err error) {
	switch s.format {
	case idxFormat:
		a, err = readIDXHeader(s)
	case npyFormat:
		a, err = readNPYHeader(s)
	default:
		start, _ := s.Peek(4)
		err = fmt.Errorf("it is not an IDX or .npy file (it starts with %q): %s", start, fetchAgain)
	}
	if err == nil {
		err = a.checkSizes()
	}
	if err != nil {
		return nil, err
	}
	if a.element.kind == 'O' {
		return readPickledArray(s, memory)
	}
	return a, a.readValues(s, memory)
}

func (a *array) readValues(s *stream, memory *budget) error {
	size := int64(product(a.sizes)) * int64(a.element.size)
	cutOff := fmt.Errorf("it is cut off, as its header promises %s: %s", counted(a.rows(), "example"), fetchAgain)
	if size > s.most {
		return cutOff
	}
	if err := memory.take(size); err != nil {
		return err
	}
	a.raw = make([]byte, size)
	if _, err := io.ReadFull(s, a.raw); isCutOff(err) {
		return cutOff
	} else if err != nil {
		return err
	}
	// Reading to the end also tests the checksum of a compressed file.
	if _, err := s.ReadByte(); err == nil {
		return fmt.Errorf("it holds more than the %s that its header promises: %s", counted(a.rows(), "example"), fetchAgain)
	} else if !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// number returns the i-th stored element.
func (a *array) number(i int) float64 {
	var bits uint64
	switch e := a.element; e.size {
	case 1:
		bits = uint64(a.raw[i])
	case 2:
		bits = uint64(e.order.Uint16(a.raw[2*i:]))
	case 4:
		bits = uint64(e.order.Uint32(a.raw[4*i:]))
	default:
		bits = e.order.Uint64(a.raw[8*i:])
	}
	switch kind, size := a.element.kind, a.element.size; {
	case kind == 'i':
		return float64(int64(bits<<(64-8*size)) >> (64 - 8*size))
	case kind != 'f':
		return float64(bits)
	case size == 2:
		return float16.FromBits(uint16(bits)).Float64()
	case size == 4:
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

func (a *array) text(i int) string {
	switch e := a.element; e.kind {
	case 'O':
		return a.objects[i]
	case 'S':
		return string(bytes.TrimRight(a.raw[i*e.size:][:e.size], "\x00"))
	case 'U':
		var text strings.Builder
		for letter := range slices.Chunk(a.raw[i*e.size:][:e.size], 4) {
			text.WriteRune(rune(e.order.Uint32(letter)))
		}
		return strings.TrimRight(text.String(), "\x00")
	case 'b':
		return truthText(a.raw[i] != 0)
	case 'u':
		if e.size == 1 {
			return strconv.Itoa(int(a.raw[i]))
		}
	}
	return numberText(a.number(i))
}

// offsets says where a row's values are stored: value i of row r is element r×stride + offsets[i].
func (a *array) offsets() (stride int, offsets []int) {
	offsets = make([]int, a.width())
	for i := range offsets {
		offsets[i] = i
		if a.fortran {
			offset, rest := 0, i
			for _, size := range slices.Backward(a.sizes[1:]) {
				offset, rest = offset*size+rest%size, rest/size
			}
			offsets[i] = offset * a.rows()
		}
	}
	if a.fortran {
		return 1, offsets
	}
	return a.width(), offsets
}
