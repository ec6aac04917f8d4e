package data

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/image/draw"
)

// A pictureSource returns a row's PNG or JPEG bytes, and a name for messages. It may use and replace the buffer.
type pictureSource func(row int, buffer *[]byte) (name string, content []byte, err error)

// pictureDecoder fills a set of one shape.
type pictureDecoder struct {
	shape       imageShape
	converts    bool // Whether other sizes, and colours, are converted to the shape.
	memory      *budget
	transparent atomic.Int64
	resized     atomic.Int64
}

var errColour = errors.New("it is in colour, and the training images are grey: convert it, or give their size with --shape")

// decodePictures returns images of the given shape, or the known one, or else of the first picture's
// size, in grey if all are grey.
func (l loader) decodePictures(path string, rows int, source pictureSource) (*Examples, error) {
	shape := l.shape
	if !shape.isSet() && l.known != nil && l.known.IsImages() {
		shape = imageShape{l.known.Shape[0], l.known.Shape[1], l.known.Shape[2], false}
	}
	isFixed := shape.isSet()
	if !isFixed {
		name, content, err := source(0, new([]byte))
		var config image.Config
		if err == nil {
			config, err = pictureConfig(content)
		}
		if err != nil {
			return nil, inFile(name, err)
		}
		shape = imageShape{3, config.Height, config.Width, false}
		if _, hasPalette := config.ColorModel.(color.Palette); hasPalette || config.ColorModel == color.GrayModel {
			shape.channels = 1
		}
	} else if shape.channels != 1 && shape.channels != 3 {
		return nil, inFile(path, fmt.Errorf("pictures have 1 or 3 channels, so they cannot be %s: check --shape", featuresOf(shape.sizes())))
	}
	examples, err := l.decodeAs(shape, path, rows, source)
	if errors.Is(err, errColour) && !isFixed {
		shape.channels = 3
		return l.decodeAs(shape, path, rows, source)
	}
	return examples, err
}

func (l loader) decodeAs(shape imageShape, path string, rows int, source pictureSource) (*Examples, error) {
	examples := &Examples{Shape: shape.sizes()}
	if err := examples.allocate(rows, true, l.memory); err != nil {
		return nil, inFile(path, fmt.Errorf("%w, or shrink the images with --shape", err))
	}
	d := &pictureDecoder{shape: shape, converts: l.shape.isSet(), memory: l.memory}
	// Rows are handed out in order and each is finished, so the earliest failure is always among those found.
	var next atomic.Int64
	var failures sync.Map
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			var buffer []byte
			for row := int(next.Add(1) - 1); row < rows && l.ctx.Err() == nil; row = int(next.Add(1) - 1) {
				name, content, err := source(row, &buffer)
				if err == nil {
					err = d.decode(content, examples.Pixels[row*shape.size():][:shape.size()])
				}
				if err != nil {
					failures.Store(row, inFile(name, err))
					next.Store(int64(rows))
				}
			}
		})
	}
	workers.Wait()
	first, err := rows, l.ctx.Err()
	for row, failure := range failures.Range {
		if row.(int) < first {
			first, err = row.(int), failure.(error)
		}
	}
	if count := int(d.resized.Load()); count > 0 && err == nil {
		l.note(path, "resized %s to %d×%d", counted(count, "image"), shape.height, shape.width)
	}
	if count := int(d.transparent.Load()); count > 0 && err == nil {
		l.note(path, "put %s with transparent parts on white", counted(count, "image"))
	}
	return examples, err
}

func isPNG(content []byte) bool { return bytes.HasPrefix(content, []byte("\x89PNG")) }

func pictureConfig(content []byte) (config image.Config, err error) {
	switch found, refusal := formatOf(content); {
	case found != pictureFormat:
		return config, cmp.Or(refusal, errors.New("it is not a PNG or JPEG picture: convert it or remove it"))
	case isPNG(content):
		config, err = png.DecodeConfig(bytes.NewReader(content))
	default:
		config, err = jpeg.DecodeConfig(bytes.NewReader(content))
	}
	// Neither format takes less than a bit for each block of 8×8 pixels, nor PNG less than deflate allows.
	switch pixels, model := int64(config.Width)*int64(config.Height), config.ColorModel; {
	case err != nil:
		return config, damaged(err)
	case pixels == 0 || pixels > maxPicturePixels:
		return config, fmt.Errorf("it is %d×%d, and a picture may have 1 to %d pixels: shrink it or remove it", config.Height, config.Width, maxPicturePixels)
	case pixels > int64(len(content))*8*maxDeflateRatio:
		return config, damaged(errors.New("its header claims more pixels than it holds"))
	case model == color.Gray16Model || model == color.RGBA64Model || model == color.NRGBA64Model:
		return config, errors.New("it has 16 bits a channel, which bytes would lose: save it with 8, or save the set as an .npz file")
	}
	return config, nil
}

func (d *pictureDecoder) decode(content []byte, pixels []uint8) error {
	config, err := pictureConfig(content)
	if err != nil {
		return err
	}
	bounds := image.Rect(0, 0, d.shape.width, d.shape.height)
	fits := config.Width == d.shape.width && config.Height == d.shape.height
	if !fits && !d.converts {
		return fmt.Errorf("it is %d×%d, and the training images are %d×%d: resize all to one size with --shape, such as %dx%[3]dx%[4]d",
			config.Height, config.Width, d.shape.height, d.shape.width, d.shape.channels)
	}
	// A progressive JPEG keeps four bytes for each sample, and resizing 32 for each pixel of a half-scaled copy.
	working := int64(config.Height) * (20*int64(config.Width) + 32*int64(d.shape.width))
	defer d.memory.taken.Add(-working)
	if err := d.memory.take(working); err != nil {
		return err
	}
	decode := jpeg.Decode
	if isPNG(content) {
		decode = png.Decode
	}
	picture, err := decode(bytes.NewReader(content))
	if err != nil {
		return damaged(err)
	}
	if gray, ok := picture.(*image.Gray); ok && fits {
		for row := range d.shape.channels * d.shape.height {
			copy(pixels[row*d.shape.width:][:d.shape.width], gray.Pix[row%d.shape.height*gray.Stride:])
		}
		return nil
	}
	canvas, ok := picture.(*image.RGBA)
	if !ok {
		canvas = image.NewRGBA(picture.Bounds())
		draw.Draw(canvas, canvas.Rect, picture, picture.Bounds().Min, draw.Src)
	}
	if !fits {
		d.resized.Add(1)
		whole := canvas
		canvas = image.NewRGBA(bounds)
		draw.BiLinear.Scale(canvas, bounds, whole, whole.Rect, draw.Src, nil)
	}
	return d.splitChannels(canvas.Pix, pixels)
}

// splitChannels takes red, green, blue and alpha, the first three already multiplied by the last.
func (d *pictureDecoder) splitChannels(rgba, pixels []uint8) error {
	plane, opaque := d.shape.height*d.shape.width, uint8(255)
	for i := range plane {
		white := 255 - rgba[4*i+3]
		r, g, b := rgba[4*i]+white, rgba[4*i+1]+white, rgba[4*i+2]+white
		opaque &= rgba[4*i+3]
		switch {
		case d.shape.channels == 3:
			pixels[i], pixels[plane+i], pixels[2*plane+i] = r, g, b
		case r == g && g == b:
			pixels[i] = r
		case d.converts:
			pixels[i], _, _ = color.RGBToYCbCr(r, g, b)
		default:
			return errColour
		}
	}
	if opaque != 255 {
		d.transparent.Add(1)
	}
	return nil
}
