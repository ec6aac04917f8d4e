package audit

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"slices"

	"github.com/ballast/ballast/data"
)

// gallery holds pictures of the rows that a memorization result lists, so that a report needs no data.
type gallery map[int32]image.Image

// Files returns gallery/row-N.png for each row.
func (g gallery) Files() (map[string][]byte, error) {
	files := map[string][]byte{}
	for row, picture := range g {
		var content bytes.Buffer
		if err := png.Encode(&content, picture); err != nil {
			return nil, err
		}
		files[fmt.Sprintf("gallery/row-%d.png", row)] = content.Bytes()
	}
	return files, nil
}

func galleryOf(set *data.Set, examples []Example) gallery {
	g := gallery{}
	for i := 0; set.IsImages() && i < len(examples); i++ {
		g[examples[i].Row] = pictureOf(set.Train, int(examples[i].Row))
	}
	return g
}

// pictureOf is at most 96 pixels a side. It is in colour for three channels or more, and stretches floats over their own range.
func pictureOf(e *data.Examples, row int) image.Image {
	const mostPixels = 96
	channels, height, width, size := e.Shape[0], e.Shape[1], e.Shape[2], e.Width()
	level := func(at int) uint8 { return e.Pixels[row*size+at] }
	if e.Pixels == nil {
		values := e.Values[row*size:][:size]
		low, high := slices.Min(values), slices.Max(values)
		level = func(at int) uint8 { return uint8(255 * (values[at] - low) / cmp.Or(high-low, 1)) }
	}
	stride, plane := (max(height, width)+mostPixels-1)/mostPixels, height*width
	if channels < 3 {
		plane = 0
	}
	picture := image.NewRGBA(image.Rect(0, 0, max(1, width/stride), max(1, height/stride)))
	for y := range picture.Rect.Dy() {
		for x := range picture.Rect.Dx() {
			at := (y*width + x) * stride
			picture.SetRGBA(x, y, color.RGBA{level(at), level(at + plane), level(at + 2*plane), 255})
		}
	}
	return picture
}
