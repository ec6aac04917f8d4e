package data

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zip"

	"github.com/ballast/ballast/internal/fault"
)

const fetchAgain = "download or save it again"

// inFile makes an error a refusal that names its file, unless it is a refusal already.
func inFile(path string, err error) error {
	if err == nil || errors.Is(err, ErrInput) {
		return err
	}
	_, isCorrupt := errors.AsType[flate.CorruptInputError](err)
	switch failure, isPathError := errors.AsType[*fs.PathError](err); {
	case isCutOff(err):
		err = errors.New("it is cut off: " + fetchAgain)
	case isCorrupt || errors.Is(err, gzip.ErrChecksum) || errors.Is(err, gzip.ErrHeader) || errors.Is(err, zip.ErrChecksum) || errors.Is(err, zip.ErrFormat):
		err = damaged(err)
	case isPathError:
		err = failure.Err
	}
	if text := printable(err.Error()); text != err.Error() { // A library may repeat a name from the file.
		err = errors.New(text)
	}
	return fault.Input("%s: %w", printable(path), err)
}

func isCutOff(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }

// damaged words a decoder's complaint.
func damaged(err error) error {
	return fmt.Errorf("it is cut off or damaged (%.200s): %s", printable(err.Error()), fetchAgain)
}

// printable quotes text that a terminal would act on.
func printable(text string) string {
	if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		return strconv.Quote(text)
	}
	return text
}

func listNames(names []string) string {
	const shown = 8
	if len(names) > shown {
		names = slices.Concat(names[:shown-2], []string{"…"}, names[len(names)-2:])
	}
	return fmt.Sprintf("%.40q", names)
}

// counted writes "1 row" or "2 rows".
func counted(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprint(count, " ", noun)
}
