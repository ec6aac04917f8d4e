package data

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/ballast/ballast/internal/fault"
)

// imageShape says how a row of values is an image. The zero value says that it is none.
type imageShape struct {
	channels, height, width int
	channelsLast            bool
}

var shapeText = regexp.MustCompile(`(?i)^[(\[ ]*(\d{1,9}) *[x×,] *(\d{1,9})(?: *[x×,] *(\d{1,9}))?[)\] ]*$`)

func parseShape(text string) (imageShape, error) {
	if text == "" {
		return imageShape{}, nil
	}
	var sizes []int
	for i, number := range shapeText.FindStringSubmatch(text) {
		if size, err := strconv.Atoi(number); i > 0 && err == nil {
			sizes = append(sizes, size)
		}
	}
	if sizes == nil || slices.Min(sizes) < 1 || !withinLimit(sizes) {
		return imageShape{}, fault.Input("--shape %q is not the size of an image, such as 28x28, 3x32x32 or 32x32x3", text)
	}
	return shapeOf(sizes), nil
}

// shapeOf takes two sizes as height and width. Of three, the channels are the end that is 1 or 3,
// failing that the smaller end, and failing that the first.
func shapeOf(sizes []int) imageShape {
	if len(sizes) == 2 {
		return imageShape{1, sizes[0], sizes[1], false}
	}
	isUsual := func(size int) bool { return size == 1 || size == 3 }
	first, last := sizes[0], sizes[2]
	if isUsual(first) == isUsual(last) && last < first || isUsual(last) && !isUsual(first) {
		return imageShape{last, first, sizes[1], last > 1}
	}
	return imageShape{first, sizes[1], last, false}
}

func (s imageShape) isSet() bool  { return s.channels > 0 }
func (s imageShape) sizes() []int { return []int{s.channels, s.height, s.width} }
func (s imageShape) size() int    { return s.channels * s.height * s.width }

// placeOf returns where a row's i-th value goes, once the channels are first.
func (s imageShape) placeOf(i int) int {
	if !s.channelsLast {
		return i
	}
	return i%s.channels*s.height*s.width + i/s.channels
}

// flatShape returns the shape of flattened rows: the one given, or that of the grey images that the rows must fit.
// In colour, the order of the values would be a guess.
func (l loader) flatShape() imageShape {
	if !l.shape.isSet() && l.known != nil && l.known.IsImages() && l.known.Shape[0] == 1 {
		return shapeOf(l.known.Shape[1:])
	}
	return l.shape
}
