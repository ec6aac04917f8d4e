package figure

import (
	"bytes"
	"fmt"
	"image/color"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/ballast/ballast/internal/fault"
)

// palette is Okabe and Ito's, which colour-blind readers can tell apart.
var palette = []color.NRGBA{
	{0, 114, 178, 255}, {213, 94, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255}, {230, 159, 0, 255}, {86, 180, 233, 255}, {0, 0, 0, 255},
}

const width, height, legendRow = 400, 260, 13 // In points.

// Format is a kind of picture file.
type Format string

// The formats.
const (
	SVG Format = "svg"
	PDF Format = "pdf"
)

// Draw returns the figure as a file. The legend stands below the axes.
func (f Figure) Draw(format Format) (_ []byte, err error) {
	defer fault.Recover(&err)
	p, legend := plot.New(), plot.NewLegend()
	p.Title.Text, p.Title.Padding = f.Title, 6
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = color.Gray{Y: 232}, color.Gray{Y: 232}
	p.Add(grid)
	var named vg.Length
	for i, series := range f.Series {
		thumbnails, err := f.add(p, series, i)
		if err != nil {
			return nil, fmt.Errorf("drawing %s: %w", f.Name, err)
		}
		if series.Name != "" && thumbnails != nil {
			legend.Add(series.Name, thumbnails...)
			named++
		}
	}
	f.X.apply(&p.X)
	f.Y.apply(&p.Y)
	for _, text := range []*font.Font{
		&p.Title.TextStyle.Font, &p.X.Label.TextStyle.Font, &p.Y.Label.TextStyle.Font, &p.X.Tick.Label.Font, &p.Y.Tick.Label.Font, &legend.TextStyle.Font,
	} {
		text.Variant, text.Size = "Sans", 10
	}
	legend.Left, legend.Padding = true, 2

	below := named*legendRow + 8
	var page vg.CanvasWriterTo = vgsvg.New(width, height+below)
	if format == PDF {
		page = newPDFCanvas(width, height+below)
	}
	whole := draw.New(page)
	whole.SetColor(color.White)
	whole.Fill(whole.Path())
	p.Draw(draw.Crop(whole, 6, -12, below, -6))
	legend.Draw(draw.Crop(whole, 50, 0, 6, 0))
	var content bytes.Buffer
	_, err = page.WriteTo(&content)
	return content.Bytes(), err
}

func (a Axis) shows(value float64) bool {
	return !math.IsNaN(value) && !math.IsInf(value, 0) && (!a.Log || value > 0)
}

func (a Axis) apply(axis *plot.Axis) {
	axis.Tick.Marker = plot.TickerFunc(linearTicks)
	if count := len(a.Names); count > 0 {
		const mostNames = 16
		var ticks plot.ConstantTicks
		for i := 0; i < count; i += (count + mostNames - 1) / mostNames {
			ticks = append(ticks, plot.Tick{Value: float64(i), Label: fmt.Sprintf("%.28s", a.Names[i])})
		}
		if axis.Min, axis.Max, axis.Tick.Marker = -0.5, float64(count)-0.5, ticks; len(strings.Join(a.Names, "  ")) > 50 {
			axis.Min -= float64(count) / 8 // Room for the first name.
			axis.Tick.Label.Rotation, axis.Tick.Label.XAlign, axis.Tick.Label.YAlign = 0.6, draw.XRight, draw.YCenter
		}
	}
	if axis.Label.Text = a.Label; a.Log && axis.Min < axis.Max {
		axis.Scale, axis.Tick.Marker = plot.LogScale{}, plot.TickerFunc(logTicks)
	}
}

// add draws a series with its band, and returns what stands for it in the legend.
func (f Figure) add(p *plot.Plot, series Series, index int) ([]plot.Thumbnailer, error) {
	var points, lower, upper plotter.XYs
	for _, at := range series.Points {
		if !f.shows(at) {
			continue
		}
		points = append(points, plotter.XY{X: at.X, Y: at.Y})
		if at.Low != nil && at.High != nil && f.Y.shows(*at.Low) && f.Y.shows(*at.High) {
			lower, upper = append(lower, plotter.XY{X: at.X, Y: *at.Low}), append(upper, plotter.XY{X: at.X, Y: *at.High})
		}
	}
	if points == nil {
		return nil, nil
	}
	ink := palette[index%len(palette)]
	if series.Style == Dots || len(lower) == 1 {
		for i := range lower {
			p.Add(&plotter.Line{XYs: plotter.XYs{lower[i], upper[i]}, LineStyle: draw.LineStyle{Color: ink, Width: 1}})
		}
	} else if slices.Reverse(upper); len(lower) > 1 {
		band, err := plotter.NewPolygon(append(lower, upper...))
		if err != nil {
			return nil, err
		}
		band.Color, band.Width = color.NRGBA{ink.R, ink.G, ink.B, 48}, 0
		p.Add(band)
	}
	line, marks, err := plotter.NewLinePoints(points)
	if err != nil {
		return nil, err
	}
	line.Color, line.Width, line.Dashes = ink, 1.4, plotutil.Dashes(2*(index/len(palette)))
	marks.Color, marks.Radius = ink, 2.2
	marks.Shape = []draw.GlyphDrawer{draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.CrossGlyph{}}[index%4]
	switch {
	case series.Style == Dots || len(points) == 1:
		p.Add(marks)
		return []plot.Thumbnailer{marks}, nil
	case series.Style == Marked:
		p.Add(line, marks)
		return []plot.Thumbnailer{line, marks}, nil
	case series.Style == Dashed:
		line.Dashes = []vg.Length{4, 3}
	}
	p.Add(line)
	return []plot.Thumbnailer{line}, nil
}
