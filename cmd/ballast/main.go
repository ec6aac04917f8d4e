// Command ballast trains small neural networks and audits their stability.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/train"
)

type commands struct {
	Audit      auditCommands     `cmd:"" help:"Retrain a recipe many times to see how far it can be trusted."`
	Train      trainCommand      `cmd:"" help:"Train one model."`
	Eval       evalCommand       `cmd:"" help:"Score a trained model on labelled data."`
	Predict    predictCommand    `cmd:"" help:"Print a trained model's predictions as CSV."`
	Compare    compareCommand    `cmd:"" help:"Set finished runs side by side."`
	Report     reportCommand     `cmd:"" help:"Write a finished run's report.html and figures again."`
	Reproduce  reproduceCommand  `cmd:"" help:"Check a paper's published figures."`
	Data       dataCommands      `cmd:"" help:"Manage datasets."`
	Backend    backendCommands   `cmd:"" help:"List, install and check backends."`
	Completion completionCommand `cmd:"" help:"Print the lines that set up a shell's completion."`
	Version    versionCommand    `cmd:"" help:"Print the versions in this binary."`
}

type auditCommands struct {
	All          batteryCommand      `cmd:"" default:"withargs" help:"The standard battery: stability, random labels, memorization and noise. Plain \"audit\" is the same."`
	Stability    stabilityCommand    `cmd:"" help:"Measure how much the model depends on any one training example."`
	Labels       labelsCommand       `cmd:"" help:"See whether the recipe fits random labels as well as true ones."`
	Memorization memorizationCommand `cmd:"" help:"Find the examples that the model memorizes, and likely label errors."`
	Noise        noiseCommand        `cmd:"" help:"Measure the gradient's noise, its tails and the curvature along a run."`
	Convergence  convergenceCommand  `cmd:"" help:"See how bad the unlucky runs are, over many seeds."`
}

const exitFailed, exitBadInput, exitGate = 1, 2, 3

func main() {
	if os.Getenv("GOGC") == "" {
		paceCollector(mostGarbage)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal kills at once.
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	screen := newConsole(stdout, stderr)
	err := dispatch(ctx, args, screen)
	switch _, isShard := errors.AsType[*train.ShardDone](err); {
	case isShard:
		screen.flushAnnouncements()
		screen.notify(err.Error())
		return 0
	case err == nil:
		return 0
	case errors.Is(err, errGate):
		screen.notify(strings.ReplaceAll(err.Error(), "\n", "; "))
		return exitGate
	case ctx.Err() != nil:
		screen.notify("interrupted; the same command resumes")
		return exitFailed
	}
	status := exitBadInput
	if !errors.Is(err, fault.ErrInput) {
		status = exitFailed
		screen.flushAnnouncements()
	}
	screen.notify(strings.ReplaceAll(err.Error(), "\n", "; "))
	return status
}

func newParser(ctx context.Context, screen *console) (*kong.Kong, error) {
	return kong.New(&commands{}, kong.Name("ballast"),
		kong.Description("Trains small neural networks and audits how far the result can be trusted."),
		kong.Writers(screen.stdout, screen.stderr), kong.BindTo(ctx, (*context.Context)(nil)),
		kong.WithHyphenPrefixedParameters(true), flagDefaults())
}

func dispatch(ctx context.Context, args []string, screen *console) error {
	parser, err := newParser(ctx, screen)
	if err != nil {
		return fmt.Errorf("defining the flags: %w", err)
	}
	completeForShell(parser)
	if len(args) == 0 {
		args = []string{"--help"}
	}
	if args, err = withConfig(parser, args); err != nil {
		return fault.Input("%w", err)
	}
	command, err := parser.Parse(args)
	if err != nil && len(args) > 1 && args[0] == "audit" && err.Error() == "unexpected argument "+args[1] { // kong takes it for the battery's.
		audits := []string{"all", "stability", "labels", "memorization", "noise", "convergence"}
		return fault.Input("audit %q is unknown%s: use one of %v", args[1], fault.Suggest(args[1], audits...), audits)
	} else if err != nil {
		return fault.Input("%w", err)
	}
	return command.Run(screen)
}
