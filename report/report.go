// Package report presents results: as text for a terminal, and as report.html with its figures.
package report

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/ballast/ballast/audit"
	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/internal/figure"
	"github.com/ballast/ballast/internal/reproduce"
	"github.com/ballast/ballast/internal/runfolder"
	"github.com/ballast/ballast/train"
)

const fileName = "report.html"

// view is a result as a report shows it.
type view struct {
	title    string
	summary  *page
	findings []audit.Finding
	figures  func() []figure.Figure
	examples *audit.MemorizationResult // For the gallery.
	parts    []view                    // They take the place of the summary in HTML.
}

func viewOf(result train.Report) view {
	switch r := result.(type) {
	case *train.Result:
		return view{title: "Training", summary: trainSummary(r), findings: trainDigest(r)}
	case *audit.StabilityResult:
		return view{title: "Stability", summary: stabilitySummary(r), findings: r.Digest(), figures: r.Figures}
	case *audit.LabelsResult:
		return view{title: "Random labels", summary: labelsSummary(r), findings: r.Digest(), figures: r.Figures}
	case *audit.MemorizationResult:
		return view{title: "Memorization", summary: memorizationSummary(r), findings: r.Digest(), examples: r}
	case *audit.NoiseResult:
		return view{title: "Gradient noise", summary: noiseSummary(r), findings: r.Digest(), figures: r.Figures}
	case *audit.ConvergenceResult:
		return view{title: "Convergence", summary: convergenceSummary(r), findings: r.Digest(), figures: r.Figures}
	case *audit.Contrast:
		return view{title: "Comparison", summary: contrastSummary(r), findings: contrastDigest(r), figures: r.Figures}
	case *reproduce.Result:
		return view{title: "Reproduction", summary: claimsSummary(r), findings: claimsDigest(r), figures: func() []figure.Figure { return r.Figures }}
	case *audit.BatteryResult:
		v := view{title: "Audit", summary: batterySummary(r), findings: r.Findings, parts: []view{viewOf(r.Stability)}}
		if r.Labels != nil {
			v.parts = append(v.parts, viewOf(r.Labels), viewOf(r.Memorization))
		}
		v.parts = append(v.parts, viewOf(r.Noise))
		return v
	}
	return view{summary: blankPage()}
}

// Text returns the summary that the command prints for a result of train.Train or of the audit package.
func Text(result train.Report) string { return viewOf(result).summary.String() }

// Write makes report.html in a finished run folder, and each figure as SVG, PDF and CSV under figures/.
// It trains nothing and reads no data. It returns the report's path.
func Write(path string) (_ string, err error) {
	defer func() {
		if err != nil && !errors.Is(err, fault.ErrInput) {
			err = fmt.Errorf("the report of %s cannot be made: %w", path, err)
		}
	}()
	defer fault.Recover(&err) // A result.json that was edited may not hang together.
	folder := runfolder.ReadOnly(path)
	result, err := open(folder)
	if err != nil {
		return "", err
	}
	v := viewOf(result)
	if _, isTraining := result.(*train.Result); isTraining {
		figures, err := trainFigures(folder)
		if err != nil {
			return "", err
		}
		v.figures = func() []figure.Figure { return figures }
	}
	d := document{Title: v.title, Findings: v.findings}
	if err := d.describe(folder); err != nil {
		return "", err
	}
	if v.parts == nil {
		v.parts = []view{v}
	}
	for _, part := range v.parts {
		s, err := newSection(part, folder)
		if err != nil {
			return "", err
		}
		d.Sections = append(d.Sections, s)
	}
	var html bytes.Buffer
	if err := layout().Execute(&html, d); err != nil {
		return "", err
	}
	return filepath.Join(path, fileName), folder.Write(fileName, html.Bytes())
}

func open(folder *runfolder.Folder) (train.Report, error) {
	var header train.StudyHeader
	if folder.ReadJSON("result.json", &header) == nil && header.Kind == "reproduce" && header.Format <= runfolder.Format {
		result := &reproduce.Result{}
		return result, folder.ReadJSON("result.json", result)
	}
	return audit.Open(folder.Path)
}
