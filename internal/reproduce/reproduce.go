// Package reproduce checks papers: it runs their experiments, and sets what comes out beside what they published.
package reproduce

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/internal/figure"
	"github.com/ballast/ballast/train"
)

// Paper is one paper's experiments.
type Paper struct {
	Name, Citation, About string
	// Takes says how long the full protocol takes on two cores.
	Takes string
	// Models are those that the full protocol can be narrowed to.
	Models []string
	// Data is the named set that the full protocol reads, if any. Settings.Data may stand in for it.
	Data string

	run func(context.Context, *lab) error
}

// Papers lists what can be reproduced.
func Papers() []Paper {
	return []Paper{zhang, painless, hardt, regularization, madden, patel, panigrahi, dang}
}

// Settings say how much of a paper to run, and where.
type Settings struct {
	// Quick is a demonstration: under a minute, on data that needs no download.
	Quick  bool
	Models []string // Nil for all. A name may be cut short: "mlp" stands for every MLP.
	Data   string   // A copy of the paper's dataset.

	DataOptions data.Options
	Options     train.Options
}

// Result is a paper's claims beside the measurements.
type Result struct {
	train.StudyHeader
	Paper       string      `json:"paper"`
	Citation    string      `json:"citation"`
	Recipe      Protocol    `json:"recipe"`
	Environment environment `json:"environment"`
	Claims      []Claim     `json:"claims"`
	// Notes say where the protocol departs from the paper's, or fills in what that leaves open.
	Notes   []string        `json:"notes"`
	Figures []figure.Figure `json:"figures"`
}

// Protocol is what was run. Each part's folder has its own full recipe and environment.
type Protocol struct {
	Quick  bool     `json:"quick"`
	Models []string `json:"models,omitempty"`
	Data   string   `json:"data,omitempty"`
}

type environment struct {
	Versions   train.Versions `json:"versions"`
	DataSHA256 string         `json:"data_sha256,omitempty"`
}

// lab is what a paper's run function works with.
type lab struct {
	Settings // With Models spelled out.
	// set is the paper's Data or, in a demonstration, mnist-small. It is nil for a paper without Data.
	set    *data.Set
	study  *train.Study
	result *Result
}

func (l *lab) includes(model string) bool { return slices.Contains(l.Models, model) }

func (l *lab) note(text string) { l.result.Notes = append(l.result.Notes, text) }

func (l *lab) plot(figures ...figure.Figure) {
	l.result.Figures = append(l.result.Figures, figure.Drawable(figures...)...)
}

// Run reproduces the paper of that name. A claim that fails is no error: the result says so.
func Run(ctx context.Context, name string, settings Settings) (_ *Result, err error) {
	paper, err := find(name)
	if err != nil {
		return nil, err
	}
	l := &lab{Settings: settings}
	if l.Models, err = paper.narrow(settings); err != nil {
		return nil, err
	}
	if paper.Data != "" {
		if l.Data = cmp.Or(l.Data, paper.Data); l.Quick {
			l.Data = "mnist-small"
		}
		if l.set, err = data.Load(ctx, data.Source{Data: l.Data}, l.DataOptions); err != nil {
			return nil, err
		}
	}
	kind := "reproduce-" + paper.Name + map[bool]string{true: "-quick"}[l.Quick]
	if l.study, err = train.NewStudy(train.Subject{Kind: kind, Set: l.set}, l.Options); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, l.study.Close()) }()
	l.result = &Result{
		StudyHeader: l.study.Header(), Paper: paper.Name, Citation: paper.Citation,
		Recipe: Protocol{l.Quick, l.Models, l.Data}, Environment: environment{Versions: train.BuildVersions()}, Notes: []string{},
	}
	if l.result.Kind = "reproduce"; l.set != nil {
		l.result.Environment.DataSHA256 = l.set.Checksum
	}
	if l.Quick {
		l.note("This is a demonstration at a small size, not a reproduction.")
	}
	if err := paper.run(ctx, l); err != nil {
		return nil, err
	}
	return l.result, l.study.Save(l.result, l.result.claimTable())
}

func find(name string) (Paper, error) {
	var names []string
	for _, paper := range Papers() {
		if strings.EqualFold(paper.Name, name) {
			return paper, nil
		}
		names = append(names, paper.Name)
	}
	return Paper{}, fault.Input("%q is not a paper that ballast reproduces%s: use one of %s", name, fault.Suggest(name, names...), strings.Join(names, ", "))
}

// narrow returns the models to run, in the paper's order.
func (p Paper) narrow(s Settings) ([]string, error) {
	switch {
	case s.Quick && (s.Models != nil || s.Data != ""):
		return nil, fault.Input("--quick has its own model and data, and takes no --models or --data")
	case s.Data != "" && p.Data == "":
		return nil, fault.Input("%s makes its own data, and takes no --data", p.Name)
	case s.Models != nil && p.Models == nil:
		return nil, fault.Input("%s has no models to choose from, and takes no --models", p.Name)
	case s.Quick:
		return nil, nil
	case s.Models == nil:
		return p.Models, nil
	}
	wanted := map[string]bool{}
	for _, name := range s.Models {
		name, found := strings.ToLower(strings.TrimSpace(name)), false
		for _, model := range p.Models {
			if model == name || name != "" && !slices.Contains(p.Models, name) && strings.HasPrefix(model, name) {
				wanted[model], found = true, true
			}
		}
		if !found {
			return nil, fault.Input("--models %q is not one of %s's: use %s", name, p.Name, strings.Join(p.Models, ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(p.Models), func(model string) bool { return !wanted[model] }), nil
}
