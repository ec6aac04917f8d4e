package main

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"strings"

	"github.com/ballast/ballast/audit"
	"github.com/ballast/ballast/internal/reproduce"
)

type reproduceCommand struct {
	Name   string   `arg:"" optional:"" help:"The paper. Without one, they are listed."`
	Quick  bool     `help:"Run a demonstration: under a minute, with no download."`
	Models []string `placeholder:"NAME,…" help:"Run only these of the paper's models."`
	Data   string   `group:"Data" placeholder:"PATH" help:"Your copy of the paper's dataset (default: download it)."`
	downloadFlags
	machineFlags
	Shard shardFlag `group:"Running" placeholder:"I/N" help:"Do one share of the runs. In a Slurm job array: auto, or auto/N."`
	Out   string    `group:"Running" placeholder:"DIR" help:"Run folder (default: one under runs/, named after the paper)."`
	JSON  bool      `group:"Running" name:"json" help:"Print result.json instead of the table."`
	gateFlags
}

func (c *reproduceCommand) Run(ctx context.Context, screen *console) error {
	if c.Name == "" {
		return screen.print(paperList())
	}
	gates, gateErr := c.gatesFor(reflect.TypeFor[reproduce.Result]())
	options, err := c.options(screen)
	if err := cmp.Or(gateErr, err); err != nil {
		return err
	}
	options.Folder, options.Under, options.Shard = c.Out, "runs", c.Shard.Shard
	result, err := reproduce.Run(ctx, c.Name, reproduce.Settings{
		Quick: c.Quick, Models: c.Models, Data: c.Data, DataOptions: c.dataOptions(screen), Options: options,
	})
	if err != nil {
		return err
	}
	return cmp.Or(show(screen, c.JSON, result, claimsSummary), gates.test("", result))
}

func paperList() string {
	p := blankPage()
	p.line("Paper\tWhat it shows, and how long it takes on two cores")
	for _, paper := range reproduce.Papers() {
		p.line("%s\t%s\n\t  takes %s", paper.Name, paper.About, paper.Takes)
		if paper.Models != nil {
			p.line("\t  --models %s", strings.Join(paper.Models, ","))
		}
	}
	p.paragraph("Each has --quick, a demonstration that takes under a minute and downloads nothing.")
	return p.String()
}

func claimsSummary(r *reproduce.Result) string {
	p := blankPage()
	p.line("%s", r.Citation)
	p.line("\nClaim\tPublished\tAccepted\tMeasured\tRuns\tResult")
	counts := map[string]int{}
	for _, c := range r.Claims {
		format, outcome, runs := plain, "not run", "-"
		if c.Percent {
			format = percent
		}
		number := func(value *float64) string {
			if value == nil {
				return "-"
			}
			return format(&audit.Estimate{Mean: *value})
		}
		accepted := number(c.Accepts.Low) + " to " + number(c.Accepts.High)
		if c.Accepts.High == nil {
			accepted = "≥ " + number(c.Accepts.Low)
		} else if c.Accepts.Low == nil {
			accepted = "≤ " + number(c.Accepts.High)
		}
		if c.Holds != nil {
			outcome = map[bool]string{true: "holds", false: "FAILED"}[*c.Holds]
		}
		if c.Estimate != nil {
			runs = fmt.Sprint(c.Estimate.N)
		}
		counts[outcome]++
		p.line("%s\t%s\t%s\t%s\t%s\t%s", c.Name, number(c.Published), accepted, format(c.Estimate), runs, outcome)
	}
	p.line("\nHeld: %d. Failed: %d. Not run: %d.", counts["holds"], counts["FAILED"], counts["not run"])
	for _, note := range r.Notes {
		p.paragraph(note)
	}
	p.line("\nSaved in %s", r.Folder)
	return p.String()
}
