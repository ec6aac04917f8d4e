package report

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/ballast/ballast/audit"
	"github.com/ballast/ballast/internal/figure"
	"github.com/ballast/ballast/internal/runfolder"
)

//go:embed report.html.tmpl
var layoutText string

var layout = sync.OnceValue(func() *template.Template { return template.Must(template.New("report").Parse(layoutText)) })

// document is what the template shows. The template escapes all of it but the plots.
type document struct {
	Title, Subject string
	Findings       []audit.Finding
	Warnings       []string
	Sections       []section
	Settings       [][2]string
	Commands       []string
}

type section struct {
	Title     string
	Plots     []plot
	Galleries []gallery
	Blocks    []block
}

type plot struct {
	Name, Title string
	SVG         template.HTML
}

type gallery struct {
	Title    string
	Pictures []picture
}

type picture struct {
	Source  template.URL
	Caption []string
}

// newSection also writes the view's figures into the folder.
func newSection(v view, folder *runfolder.Folder) (section, error) {
	s := section{Title: v.title, Blocks: v.summary.blocks()}
	if r := v.examples; r != nil {
		s.addGallery(folder, "Most memorized", r.MostMemorized, func(e audit.Example) string { return fmt.Sprintf("score %.2f", e.Memorization.Mean) })
		s.addGallery(folder, "Likely label errors", r.LikelyLabelErrors, func(e audit.Example) string { return "taken for " + e.Predicted })
	}
	if v.figures == nil {
		return s, nil
	}
	figures := figure.Drawable(v.figures()...)
	s.Plots = make([]plot, len(figures))
	var drawing errgroup.Group
	for i, f := range figures {
		drawing.Go(func() error {
			files, err := f.Files()
			for name, content := range files {
				if err = cmp.Or(err, folder.Write(name, content)); strings.HasSuffix(name, ".svg") {
					_, inline, _ := bytes.Cut(content, []byte("<svg")) // gonum has escaped its text.
					s.Plots[i] = plot{f.Name, f.Title, template.HTML("<svg" + string(inline))}
				}
			}
			return err
		})
	}
	return s, drawing.Wait()
}

// addGallery adds nothing for a table's rows, which have no pictures.
func (s *section) addGallery(folder *runfolder.Folder, title string, examples []audit.Example, remark func(audit.Example) string) {
	g := gallery{Title: title}
	for _, e := range examples {
		if content, err := folder.Read(fmt.Sprintf("gallery/row-%d.png", e.Row)); err == nil {
			source := template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(content))
			g.Pictures = append(g.Pictures, picture{source, []string{e.Label, remark(e), fmt.Sprint("row ", e.Row)}})
		}
	}
	if g.Pictures != nil {
		s.Galleries = append(s.Galleries, g)
	}
}
