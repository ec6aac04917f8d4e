package figure

import (
	"image/color"
	"sync"
	"time"

	"codeberg.org/go-pdf/fpdf"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgpdf"
)

// pdfCanvas draws text as outlines, because gonum's own garbles all but ASCII.
type pdfCanvas struct{ *vgpdf.Canvas }

// Identical figures must be identical files.
var fixPDFDates = sync.OnceFunc(func() {
	fpdf.SetDefaultCreationDate(time.Unix(0, 0).UTC())
	fpdf.SetDefaultModificationDate(time.Unix(0, 0).UTC())
})

func newPDFCanvas(width, height vg.Length) pdfCanvas {
	fixPDFDates()
	return pdfCanvas{vgpdf.New(width, height)}
}

func (c pdfCanvas) FillString(face font.Face, start vg.Point, text string) {
	const unitsPerEm = 2048
	var buffer sfnt.Buffer
	var path vg.Path
	for i, letter := range text {
		glyph, _ := face.Face.GlyphIndex(&buffer, letter) // On failure, the font's empty box.
		segments, _ := face.Face.LoadGlyph(&buffer, glyph, fixed.I(unitsPerEm), nil)
		left, scale := start.X+face.Width(text[:i]), face.Font.Size/(64*unitsPerEm)
		var pen vg.Point
		for _, segment := range segments {
			at := func(arg int) vg.Point {
				return vg.Point{X: left + scale*vg.Length(segment.Args[arg].X), Y: start.Y - scale*vg.Length(segment.Args[arg].Y)}
			}
			switch segment.Op {
			case sfnt.SegmentOpMoveTo:
				pen = at(0)
				path.Move(pen)
			case sfnt.SegmentOpLineTo:
				pen = at(0)
				path.Line(pen)
			default: // TrueType's curves are quadratic, and PDF's cubic.
				pull := at(0).Scale(2.0 / 3)
				path.CubeTo(pen.Scale(1.0/3).Add(pull), at(1).Scale(1.0/3).Add(pull), at(1))
				pen = at(1)
			}
		}
	}
	if path != nil {
		c.Fill(path)
	}
}

// SetColor keeps a translucent colour from darkening: gonum's PDF takes RGBA as not premultiplied.
func (c pdfCanvas) SetColor(ink color.Color) {
	if straight, ok := ink.(color.NRGBA); ok {
		ink = color.RGBA(straight)
	}
	c.Canvas.SetColor(ink)
}
