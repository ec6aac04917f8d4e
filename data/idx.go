package data

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
)

var idxElements = map[byte]element{
	0x08: {'u', 1, binary.BigEndian}, 0x09: {'i', 1, binary.BigEndian}, 0x0b: {'i', 2, binary.BigEndian},
	0x0c: {'i', 4, binary.BigEndian}, 0x0d: {'f', 4, binary.BigEndian}, 0x0e: {'f', 8, binary.BigEndian},
}

// readIDXHeader reads two zeros, the element's type, the number of axes and their sizes.
func readIDXHeader(s *stream) (*array, error) {
	magic, err := s.Peek(4)
	if err != nil {
		return nil, err
	}
	a := &array{element: idxElements[magic[2]], header: make([]byte, 4+4*int(magic[3]))}
	if _, err := io.ReadFull(s, a.header); err != nil {
		return nil, err
	}
	for size := range slices.Chunk(a.header[4:], 4) {
		a.sizes = append(a.sizes, int(binary.BigEndian.Uint32(size)))
	}
	return a, nil
}

// checkPublished compares the SHA-256 of the uncompressed file, which is the same however a mirror compressed it.
func (a *array) checkPublished(checksum string) error {
	hash := sha256.New()
	hash.Write(a.header)
	hash.Write(a.raw)
	if fmt.Sprintf("%x", hash.Sum(nil)) != checksum {
		return errChecksum
	}
	return nil
}
