// Package figure draws plots that are fit for a paper.
package figure

import (
	"slices"

	"github.com/ballast/ballast/internal/runfolder"
	"github.com/ballast/ballast/internal/stats"
)

// Figure is one plot. In a run folder it is figures/NAME.svg, .pdf and .csv.
type Figure struct {
	Name   string   `json:"name"`
	Title  string   `json:"title"`
	X      Axis     `json:"x"`
	Y      Axis     `json:"y"`
	Series []Series `json:"series"`
}

// Axis is linear unless Log is set. A log axis leaves out the values that are not positive.
type Axis struct {
	Label string `json:"label"`
	Log   bool   `json:"log,omitzero"`
	// Names, if set, stand at 0, 1, 2 and so on.
	Names []string `json:"names,omitzero"`
}

// Style is how a series is drawn.
type Style int

// The styles.
const (
	Line   Style = iota
	Marked       // A line with a mark at each point.
	Dashed       // For theory and published values.
	Dots
)

// Series is one named curve.
type Series struct {
	Name   string  `json:"name"`
	Style  Style   `json:"style,omitzero"`
	Points []Point `json:"points"`
}

// Point has a band where Low and High are both set.
type Point struct {
	X    float64  `json:"x"`
	Y    float64  `json:"y"`
	Low  *float64 `json:"low,omitzero"`
	High *float64 `json:"high,omitzero"`
}

// Add appends a point without a band.
func (s *Series) Add(x, y float64) { s.Points = append(s.Points, Point{X: x, Y: y}) }

// AddEstimate appends a mean with its interval. It passes over nil.
func (s *Series) AddEstimate(x float64, e *stats.Estimate) {
	if e != nil {
		s.Points = append(s.Points, Point{x, e.Mean, e.Low, e.High})
	}
}

// Drawable drops the points that are not finite, and then the figures that have none to show.
func Drawable(figures ...Figure) []Figure {
	return slices.DeleteFunc(figures, func(f Figure) bool {
		var shows bool
		for i, series := range f.Series {
			f.Series[i].Points = slices.DeleteFunc(slices.Clone(series.Points), func(p Point) bool { return !Figure{}.shows(p) })
			shows = shows || slices.ContainsFunc(series.Points, f.shows)
		}
		return !shows
	})
}

func (f Figure) shows(p Point) bool { return f.X.shows(p.X) && f.Y.shows(p.Y) }

// Files returns the figure as SVG and PDF, and its numbers as CSV.
func (f Figure) Files() (files map[string][]byte, err error) {
	rows := [][]string{{"series", "x", "y", "low", "high"}}
	for _, series := range f.Series {
		for _, p := range series.Points {
			x := runfolder.Cell(&p.X)
			if f.X.Names != nil {
				x = runfolder.Text(f.X.Names[int(p.X)])
			}
			rows = append(rows, []string{runfolder.Text(series.Name), x, runfolder.Cell(&p.Y), runfolder.Cell(p.Low), runfolder.Cell(p.High)})
		}
	}
	name, files := "figures/"+f.Name+".", map[string][]byte{}
	files[name+"csv"], err = runfolder.EncodeCSV(rows)
	for _, format := range []Format{SVG, PDF} {
		if err == nil {
			files[name+string(format)], err = f.Draw(format)
		}
	}
	return files, err
}
