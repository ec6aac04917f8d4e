package data

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/ballast/ballast/internal/textfile"
)

// allocate returns room for the batches' pixels, judged by the files' sizes.
func (c cifarLayout) allocate(l loader, folder entry, files []string) ([]uint8, error) {
	var total, first int64
	for i, name := range files {
		file := folder.child(name)
		info, err := file.stat()
		if err != nil {
			return nil, inFile(file.path, errors.New("this batch of CIFAR is missing: unpack the whole archive"))
		}
		if i == 0 {
			first = info.Size()
		}
		if c.labelKey == "" && (first == 0 || info.Size() != first || first%int64(c.labelBytes+cifarImageBytes) != 0) {
			_, err := file.format() // It knows a web page.
			return nil, inFile(file.path, cmp.Or(err, errors.New("it is cut off, or differs in length from the other batches: download it again")))
		}
		total += info.Size() / int64(c.labelBytes+cifarImageBytes)
	}
	if err := l.memory.takeValues(int(total), cifarImageBytes, 1); err != nil {
		return nil, inFile(folder.path, err)
	}
	return make([]uint8, 0, total*cifarImageBytes), nil
}

// readBatch appends a batch's pixels and returns its labels.
func (c cifarLayout) readBatch(l loader, file entry, pixels *[]uint8) (labels *array, err error) {
	if c.labelKey != "" {
		return readFile(file, func(s *stream) (*array, error) { return c.readPythonBatch(l, s, pixels) })
	}
	content, _, err := file.openRaw() // Pixels may start as any format does.
	if err != nil {
		return nil, err
	}
	defer content.Close()
	labels = &array{element: element{kind: 'u', size: 1}}
	records, record := bufio.NewReaderSize(content, 1<<18), make([]byte, c.labelBytes+cifarImageBytes)
	for {
		if _, err := io.ReadFull(records, record); errors.Is(err, io.EOF) {
			labels.sizes = []int{len(labels.raw)}
			return labels, nil
		} else if err != nil {
			return nil, err
		}
		labels.raw, *pixels = append(labels.raw, record[c.labelBytes-1]), append(*pixels, record[c.labelBytes:]...)
	}
}

func (c cifarLayout) readPythonBatch(l loader, s *stream, pixels *[]uint8) (*array, error) {
	batch, err := readPickle(s, l.memory)
	if err != nil {
		return nil, err
	}
	images, imageErr := pickledArray(pickledField(batch, "data"))
	labels, labelErr := pickledArray(pickledField(batch, c.labelKey+"s"))
	if err := cmp.Or(imageErr, labelErr); err != nil {
		return nil, err
	}
	if labels.rows() != images.rows() || labels.width() != 1 {
		return nil, fmt.Errorf("it has %s but %s: %s", counted(images.rows(), "image"), counted(product(labels.sizes), "label"), fetchAgain)
	}
	l.shape = imageShape{3, 32, 32, false}
	examples, err := l.examplesOf(images)
	if err != nil {
		return nil, err
	} else if examples.Pixels == nil {
		return nil, errors.New("its pixels are not whole numbers from 0 to 255, as CIFAR's are: save the data with numpy.savez")
	}
	*pixels = append(*pixels, examples.Pixels...)
	return labels, nil
}

func (c cifarLayout) addLabels(column *textColumn, labels *array) error {
	for row := range labels.rows() {
		text := labels.text(row)
		if label, err := strconv.Atoi(text); err != nil || label < 0 || label >= c.classes {
			return fmt.Errorf("row %d has label %.20s, and there are %d classes: %s", row, printable(text), c.classes, fetchAgain)
		}
		column.add(text, rowPlace(len(column.codes)))
	}
	return nil
}

// readClasses numbers the classes if their names are not there.
func (c cifarLayout) readClasses(l loader, file entry) ([]string, error) {
	if !file.isFile() {
		return numerals(c.classes), nil
	}
	return readFile(file, func(s *stream) (classes []string, err error) {
		if c.labelKey == "" {
			classes, err = readLines(s)
		} else {
			classes, err = readPickledNames(s, l.memory, c.labelKey+"_names")
		}
		if err == nil && len(classes) != c.classes {
			err = fmt.Errorf("it names %d classes, not %d: %s", len(classes), c.classes, fetchAgain)
		}
		return classes, err
	})
}

func readLines(file io.Reader) (lines []string, err error) {
	text, err := io.ReadAll(io.LimitReader(textfile.NewReader(file), maxRowBytes))
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines, err
}

func readPickledNames(s *stream, memory *budget, key string) (names []string, err error) {
	meta, err := readPickle(s, memory)
	if err != nil {
		return nil, err
	}
	list, err := pickledArray(pickledField(meta, key))
	for i := 0; err == nil && i < list.rows(); i++ {
		names = append(names, list.text(i))
	}
	return names, err
}
