package data

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/ballast/ballast/internal/textfile"
)

var errLongRow = fmt.Errorf("a row is longer than the %d MiB that one may be: look for a quotation mark that is never closed", maxRowBytes>>20)

func csvPart(file entry) partReader {
	return func(l loader) (*part, error) {
		size, err := file.unpackedSize()
		if err != nil {
			return nil, err
		}
		return readFile(file, func(s *stream) (*part, error) {
			result, err := l.readCSV(file.path, newCapped(s, maxUnpackedBytes, errTooLarge), size)
			if errors.Is(err, textfile.ErrEncoding) {
				err = errors.New("it is not UTF-8 text, nor in another format that ballast knows: if it is a table, save it as CSV in UTF-8")
			}
			return result, err
		})
	}
}

// readCSV takes the file's size as an estimate.
func (l loader) readCSV(path string, file *capped, size int64) (*part, error) {
	text := bufio.NewReaderSize(textfile.NewReader(file), int(min(2*size+16, maxRowBytes)))
	start, err := text.Peek(text.Size())
	rest := io.Reader(text)
	if !bytes.ContainsRune(start, '\n') { // Excel's "Macintosh" CSV ends its lines in carriage returns.
		start, rest = bytes.Map(returnToNewline, start), transform.NewReader(text, runes.Map(returnToNewline))
	}
	switch lastEnd := bytes.LastIndexByte(start, '\n'); {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case bytes.IndexByte(start, 0) >= 0:
		return nil, textfile.ErrEncoding
	case err == nil && lastEnd < 0:
		return nil, errLongRow
	case err == nil:
		start = start[:lastEnd]
	}
	layout, err := l.findLayout(start)
	if err != nil {
		return nil, err
	}
	layout.setNames(layout.names)
	t, err := l.newTable(path, &layout.header)
	if err != nil {
		return nil, err
	}
	t.numbers.commaIsDecimal = layout.separator == ';'
	top := "the header"
	if layout.numbered {
		top = "the first row"
		l.note(path, "has no header, so its first row is data and its columns count from 0")
	}
	if layout.hasTitle {
		t.skipped = append(t.skipped, "the lines above "+top)
	}
	shareRead := func() float64 { return float64(maxUnpackedBytes-file.N) / float64(size) }
	if err := t.addRecords(rest, layout, shareRead); err != nil {
		return nil, err
	}
	return t.finish()
}

func returnToNewline(r rune) rune {
	if r == '\r' {
		return '\n'
	}
	return r
}

func (t *table) addRecords(text io.Reader, layout csvLayout, shareRead func() float64) error {
	const readAhead = 1 << 16
	row := newCapped(text, 0, errLongRow)
	reader := newCSVReader(bufio.NewReaderSize(row, readAhead), layout.separator)
	reader.ReuseRecord = true
	var firstEmptyLine, lastLine int
	for position, checkAt := 0, 1024; t.ctx.Err() == nil; position++ {
		row.N = maxRowBytes + readAhead
		record, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		line, _ := reader.FieldPos(0)
		switch {
		case position < layout.first:
		case !slices.ContainsFunc(record, isFilled):
			firstEmptyLine = cmp.Or(firstEmptyLine, line)
		default:
			if lastLine, err = line, t.addRecord(record, &layout, place(line)); err != nil {
				return err
			}
		}
		if t.rows == checkAt { // Later rows may be longer, so a little is taken off the projection.
			if err := t.expect(int(float64(t.rows) * max(1, 0.8/shareRead()))); err != nil {
				return err
			}
			checkAt *= 2
		}
	}
	if firstEmptyLine > 0 && firstEmptyLine < lastLine {
		t.skipped = append(t.skipped, fmt.Sprintf("the rows of empty cells, from line %d on, which row numbers do not count", firstEmptyLine))
	}
	if t.rows == 0 {
		return cmp.Or(t.ctx.Err(), errors.New("it has a header but no rows"))
	}
	return t.ctx.Err()
}

func isFilled(text string) bool { return strings.TrimSpace(text) != "" }

func (t *table) addRecord(record []string, layout *csvLayout, line place) error {
	if len(record) < len(t.columns) {
		return fmt.Errorf("%s has %s, but the table has %d columns: mend the row or, if the file is cut off, %s",
			line, counted(len(record), "value"), len(t.columns), fetchAgain)
	}
	if !layout.numbered && slices.Equal(record[:len(t.columns)], layout.names) && !isNumber(record[len(t.columns)-1]) {
		return fmt.Errorf("%s repeats the header: remove it", line)
	}
	for i, text := range record {
		var err error
		switch {
		case (i >= len(t.columns) || i > 0 && t.columns[i].Name == "") && isFilled(text):
			err = fmt.Errorf("%s has a value in column %d, which the header does not name: name the column, or quote the text that holds a %q", line, i+1, layout.separator)
		case i >= len(t.columns):
		case len(text) > 2*len(t.columns) && swallowsRows(text, layout.separator, len(t.columns)):
			err = fmt.Errorf("%s opens a quotation mark that takes in the rows below it: close or remove it", line)
		case t.columns[i].isRead():
			err = t.addText(t.columns[i], text, line)
		}
		if err != nil {
			return err
		}
	}
	t.rows++
	return nil
}

// swallowsRows reports a cell of several lines whose later ones have the cells of whole rows.
func swallowsRows(text string, separator rune, width int) bool {
	lines := strings.Split(text, "\n")
	return len(lines) > 2 && !slices.ContainsFunc(lines[1:len(lines)-1], func(line string) bool { return strings.Count(line, string(separator)) < width-1 })
}
