package data

import (
	"errors"
	"fmt"
	"slices"
)

// shapeFor returns the shape of an array's rows, which is not set for a table.
func (l loader) shapeFor(a *array) (imageShape, error) {
	shape := l.flatShape()
	switch own := a.sizes[1:]; {
	case len(own) > 3:
		return shape, fmt.Errorf("it has the sizes %v, which are not those of images or of a table: reshape it", a.sizes)
	case len(own) > 1:
		if shape = shapeOf(own); l.shape.isSet() && !slices.Equal(l.shape.sizes(), shape.sizes()) {
			return shape, fmt.Errorf("it holds %s, not %s: arrays are not resized", featuresOf(shape.sizes()), featuresOf(l.shape.sizes()))
		}
	case shape.isSet() && shape.size() != a.width():
		return shape, fmt.Errorf("its rows have %d values, and %s have %d: check --shape", a.width(), featuresOf(shape.sizes()), shape.size())
	case !shape.isSet() && a.header != nil && a.element.isByte() && (l.known == nil || l.known.IsImages()):
		if len(own) == 0 {
			return shape, fmt.Errorf("it has the sizes %v, which are not those of images: check which file holds the labels", a.sizes)
		}
		shape = imageShape{1, 1, a.width(), false} // In an IDX file, bytes are always pixels.
	}
	return shape, nil
}

// examplesOf returns an array's features. Images of whole numbers from 0 to 255 are bytes, however they were stored.
func (l loader) examplesOf(a *array) (*Examples, error) {
	if a.element.isText() {
		return nil, errors.New("it holds text or Python objects, and features in an array must be numbers: save the table as CSV or Parquet")
	}
	shape, err := l.shapeFor(a)
	if err != nil {
		return nil, err
	}
	rows, width := a.rows(), a.width()
	examples := &Examples{Shape: []int{width}}
	if shape.isSet() {
		examples.Shape = shape.sizes()
	} else if width > maxColumns {
		return nil, errTooWide
	}
	if shape.isSet() && a.element.isByte() && !a.fortran && !shape.channelsLast {
		examples.Pixels = a.raw
		return examples, l.memory.takeValues(rows, width, 0)
	}

	asBytes := shape.isSet()
	for i := 0; !a.element.isByte() && asBytes && i < rows*width; i++ {
		asBytes = isByte(a.number(i))
	}
	if err := l.memory.take(16 * int64(width)); err != nil {
		return nil, err
	}
	if err := examples.allocate(rows, asBytes, l.memory); err != nil {
		return nil, err
	}
	stride, stored := a.offsets()
	offsets := make([]int, width)
	for i, offset := range stored {
		offsets[shape.placeOf(i)] = offset
	}
	for row := range rows {
		for i, offset := range offsets {
			switch at := row*stride + offset; {
			case asBytes && a.element.isByte():
				examples.Pixels[row*width+i] = a.raw[at]
			case asBytes:
				examples.Pixels[row*width+i] = uint8(a.number(at))
			default:
				examples.Values[row*width+i] = a.number(at)
			}
		}
	}
	return examples, examples.checkFinite()
}

// labelName stands for the column of answers, where data has no columns.
const labelName = "label"

// answersOf returns one column of labels, which may have been one-hot, or a column for each target.
func (l loader) answersOf(a *array) (columns []*textColumn, err error) {
	if a.width() > maxClasses {
		return nil, fmt.Errorf("it has the sizes %v, which are not those of labels", a.sizes)
	}
	stride, offsets := a.offsets()
	if hot := a.hotColumns(stride, offsets); hot != nil && (l.known == nil || !l.known.IsRegression()) {
		labels := &textColumn{name: labelName, isClasses: true}
		for row, column := range hot {
			labels.add(numberText(float64(column)), rowPlace(row))
		}
		return []*textColumn{labels}, nil
	}
	if len(a.sizes) > 2 && a.width() > 1 {
		return nil, fmt.Errorf("it has the sizes %v, which are not those of labels", a.sizes)
	}
	for i, offset := range offsets {
		column := &textColumn{name: labelName}
		if len(offsets) > 1 {
			column.name = fmt.Sprint(labelName, "_", i)
		}
		for row := range a.rows() {
			if err := l.memory.take(column.add(a.text(row*stride+offset), rowPlace(row))); err != nil {
				return nil, err
			}
		}
		columns = append(columns, column)
	}
	return columns, nil
}

// hotColumns returns where each row has its 1, or nil unless each has a single 1 among zeros.
func (a *array) hotColumns(stride int, offsets []int) (hot []int32) {
	if len(offsets) < 2 || a.element.isText() {
		return nil
	}
	for row := range a.rows() {
		for column, offset := range offsets {
			if value := a.number(row*stride + offset); value == 1 && len(hot) == row {
				hot = append(hot, int32(column))
			} else if value != 0 {
				return nil
			}
		}
		if len(hot) == row {
			return nil
		}
	}
	return hot
}
