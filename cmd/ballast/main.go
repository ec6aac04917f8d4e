// Command ballast trains small neural networks and audits their stability.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/train"
)

type commands struct {
	Train   trainCommand   `cmd:"" help:"Train one model."`
	Eval    evalCommand    `cmd:"" help:"Score a trained model on labelled data."`
	Predict predictCommand `cmd:"" help:"Print a trained model's predictions as CSV."`
	Audit   struct {
		Stability    stabilityCommand    `cmd:"" help:"Measure how much the model depends on any one training example."`
		Labels       labelsCommand       `cmd:"" help:"See whether the recipe fits random labels as well as true ones."`
		Memorization memorizationCommand `cmd:"" help:"Find the examples that the model memorizes, and likely label errors."`
		assumptionCommands
	} `cmd:"" help:"Retrain a recipe many times to see how far it can be trusted."`
	Data      dataCommands     `cmd:"" help:"Manage datasets."`
	Compare   compareCommand   `cmd:"" help:"Set finished runs side by side."`
	Reproduce reproduceCommand `cmd:"" help:"Check a paper's published figures."`
	Backend   backendCommands  `cmd:"" help:"List, install and check backends."`
	Version   versionCommand   `cmd:"" help:"Print the versions in this binary."`
}

const exitFailed, exitBadInput, exitGate = 1, 2, 3

func main() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(25) // The heap is a few large arrays, so collecting often is cheap.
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

func dispatch(ctx context.Context, args []string, screen *console) error {
	parser, err := kong.New(&commands{}, kong.Name("ballast"),
		kong.Description("Trains small neural networks and audits their stability."),
		kong.Writers(screen.stdout, screen.stderr), kong.BindTo(ctx, (*context.Context)(nil)),
		kong.WithHyphenPrefixedParameters(true), flagDefaults())
	if err != nil {
		return fmt.Errorf("defining the flags: %w", err)
	}
	if len(args) == 0 {
		args = []string{"--help"}
	}
	if args, err = withConfig(parser, args); err != nil {
		return fault.Input("%w", err)
	}
	command, err := parser.Parse(args)
	if err != nil {
		return fault.Input("%w", err)
	}
	return command.Run(screen)
}
