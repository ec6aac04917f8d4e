package data

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// A stream is a file's content, unzipped if its first bytes say so.
type stream struct {
	*bufio.Reader
	format format
	most   int64 // An upper bound on its size.
	// shareRead tells how much of a gzipped file has been unzipped. It is nil for any other.
	shareRead func() float64
}

type format int

const (
	textFormat format = iota // All that is no other.
	idxFormat
	npyFormat
	zipFormat
	tarFormat
	parquetFormat
	pickleFormat
	pictureFormat
)

const gzipMagic, maxDeflateRatio = "\x1f\x8b\x08", 1032

// sniffed is how many of its first bytes tell a file's format.
const sniffed = 512

func newStream(file io.Reader, size int64) (*stream, error) {
	unread := &io.LimitedReader{R: file, N: size}
	raw := bufio.NewReaderSize(unread, int(min(size+sniffed, 1<<16)))
	s := &stream{Reader: raw, most: size}
	if start, _ := s.Peek(len(gzipMagic)); string(start) == gzipMagic {
		unzipped, err := gzip.NewReader(raw)
		if err != nil {
			return nil, err
		}
		s.Reader, s.most = bufio.NewReader(unzipped), size*maxDeflateRatio
		s.shareRead = func() float64 { return float64(size-unread.N-int64(raw.Buffered())) / float64(size) }
	}
	start, err := s.Peek(sniffed)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	s.format, err = formatOf(start)
	return s, err
}

// readFile opens a file for the length of a call, and names it in any error.
func readFile[T any](e entry, read func(*stream) (T, error)) (result T, err error) {
	file, size, err := e.openRaw()
	if err != nil {
		return result, inFile(e.path, err)
	}
	defer file.Close()
	s, err := newStream(file, size)
	if err == nil {
		result, err = read(s)
	}
	return result, inFile(e.path, err)
}

func (e entry) format() (format, error) {
	return readFile(e, func(s *stream) (format, error) { return s.format, nil })
}

// signatures are the first bytes of the formats that are read, and of those that are mistaken for them.
var signatures = []struct {
	starts  []string
	format  format
	refusal string
}{
	{starts: []string{"\x00\x00\x08", "\x00\x00\x09", "\x00\x00\x0b", "\x00\x00\x0c", "\x00\x00\x0d", "\x00\x00\x0e"}, format: idxFormat},
	{starts: []string{npyMagic}, format: npyFormat},
	{starts: []string{"PK\x03\x04", "PK\x05\x06"}, format: zipFormat},
	{starts: []string{"PAR1\x15"}, format: parquetFormat},
	{starts: []string{"\x80\x02", "\x80\x03", "\x80\x04", "\x80\x05"}, format: pickleFormat},
	{starts: []string{"\x89PNG", "\xff\xd8\xff"}, format: pictureFormat},
	{starts: []string{"version https://git-lfs"}, refusal: "it is a Git LFS pointer, not the data: run `git lfs pull`"},
	{starts: []string{gzipMagic}, refusal: "it is gzipped twice: unpack it once"},
	{starts: []string{"BZh91AY", "\xfd7zXZ", "\x28\xb5\x2f\xfd", "7z\xbc\xaf", "Rar!\x1a"}, refusal: "it is compressed, but not by gzip or zip: unpack it first"},
	{starts: []string{"\xd0\xcf\x11\xe0"}, refusal: spreadsheetRefusal},
	{starts: []string{"\x89HDF", "MATLAB 5.0", "ARROW1"}, refusal: "it is an HDF5, MATLAB or Arrow file: save it as .npz or Parquet"},
	{starts: []string{`{"`, "{\n", "[{", "[\n"}, refusal: "it is JSON: save it as CSV or Parquet or, if it is a server's error, download it again"},
}

const spreadsheetRefusal = "it is a spreadsheet: save it as CSV in UTF-8"

func formatOf(start []byte) (format, error) {
	const tarMagicAt = 257
	if len(start) == 0 {
		return 0, errors.New("it is empty: download or save it again")
	}
	for _, signature := range signatures {
		for _, magic := range signature.starts {
			if !bytes.HasPrefix(start, []byte(magic)) {
				continue
			} else if signature.refusal != "" {
				return 0, errors.New(signature.refusal)
			}
			return signature.format, nil
		}
	}
	switch mime := http.DetectContentType(bytes.TrimPrefix(start, []byte("\ufeff"))); {
	case bytes.HasPrefix(start[min(tarMagicAt, len(start)):], []byte("ustar")) && bytes.IndexByte(start, 0) >= 0:
		return tarFormat, nil
	case strings.HasPrefix(mime, "text/html") || strings.HasPrefix(mime, "text/xml"):
		return 0, errors.New("it is a web page, not data: download it again, by the link to the raw file")
	}
	return textFormat, nil
}

var errTooLarge = fmt.Errorf("it holds more than the %d GiB that a CSV file or a tar archive may, unpacked: use fewer rows, or Parquet or a folder", maxUnpackedBytes>>30)

// unpackedSize estimates a file's size from its start, and refuses one past the limit.
// Only a file that may be past it is unzipped to the end.
func (e entry) unpackedSize() (int64, error) {
	return readFile(e, func(s *stream) (int64, error) {
		size := s.most
		for done := int64(0); s.shareRead != nil && done <= maxUnpackedBytes; {
			count, err := s.Discard(4 << 20)
			if done += int64(count); errors.Is(err, io.EOF) {
				size = done
				break
			} else if err != nil {
				return 0, err
			}
			if size = max(done, int64(float64(done)/s.shareRead())); size < maxUnpackedBytes/4 {
				break
			}
		}
		if size > maxUnpackedBytes {
			return 0, errTooLarge
		}
		return size, nil
	})
}

// capped gives its error once more than N bytes have been read.
type capped struct {
	io.LimitedReader
	err error
}

func newCapped(reader io.Reader, limit int64, err error) *capped {
	return &capped{io.LimitedReader{R: reader, N: limit + 1}, err}
}

func (c *capped) Read(buffer []byte) (int, error) {
	if c.N <= 0 {
		return 0, c.err
	}
	return c.LimitedReader.Read(buffer)
}
