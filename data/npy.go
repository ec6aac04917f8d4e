package data

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const npyMagic, maxNPYHeader = "\x93NUMPY", 1 << 16

var (
	npyType    = regexp.MustCompile(`['"]descr['"] *: *['"]([^'"]*)['"]`)
	npyFortran = regexp.MustCompile(`['"]fortran_order['"] *: *(True|False)`)
	npyShape   = regexp.MustCompile(`['"]shape['"] *: *\(([\dL, ]*)\)`) // Python 2 ends a long in L.
	numpyType  = regexp.MustCompile(`^([<>|=]?)([biufSUO])(\d{0,6})$`)
)

// readNPYHeader reads versions 1 to 3. npyio is not used, as it panics on a damaged header and allocates what one claims.
func readNPYHeader(s *stream) (*array, error) {
	start, err := s.Peek(len(npyMagic) + 6)
	if err != nil {
		return nil, err
	}
	version, field := start[len(npyMagic)], start[len(npyMagic)+2:]
	length := len(start) + int(binary.LittleEndian.Uint32(field))
	if version == 1 {
		length = len(start) - 2 + int(binary.LittleEndian.Uint16(field))
	}
	errHeader := errors.New("its .npy header is damaged: " + fetchAgain)
	if length > maxNPYHeader {
		return nil, errHeader
	}
	header := make([]byte, length)
	if _, err := io.ReadFull(s, header); err != nil {
		return nil, err
	}
	name, fortran, shape := npyType.FindSubmatch(header), npyFortran.FindSubmatch(header), npyShape.FindSubmatch(header)
	switch {
	case fortran == nil || shape == nil:
		return nil, errHeader
	case name == nil:
		return nil, errors.New("it is a structured array: save the features and the labels as plain arrays")
	}
	a := &array{fortran: string(fortran[1]) == "True"}
	for _, number := range strings.FieldsFunc(string(shape[1]), func(r rune) bool { return r < '0' || r > '9' }) {
		size, err := strconv.Atoi(number)
		if err != nil {
			return nil, errHeader
		}
		a.sizes = append(a.sizes, size)
	}
	a.element, err = parseElement(string(name[1]))
	return a, err
}

var numberSizes = map[byte][]int{'b': {1}, 'i': {1, 2, 4, 8}, 'u': {1, 2, 4, 8}, 'f': {2, 4, 8}}

// parseElement reads a type such as <f4.
func parseElement(name string) (element, error) {
	if match := numpyType.FindStringSubmatch(name); match != nil {
		e := element{kind: match[2][0], order: binary.LittleEndian}
		if e.size, _ = strconv.Atoi(match[3]); e.kind == 'U' {
			e.size *= 4
		}
		if match[1] == ">" {
			e.order = binary.BigEndian
		}
		if e.kind == 'O' || e.isText() && e.size > 0 || slices.Contains(numberSizes[e.kind], e.size) {
			return e, nil
		}
	}
	return element{}, fmt.Errorf("its values have the type %.20q: save them as integers, floats or strings", name)
}
