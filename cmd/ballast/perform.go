package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/gate"
	"github.com/ballast/ballast/report"
	"github.com/ballast/ballast/train"
)

// jobFlags are those of train and of every audit.
type jobFlags struct {
	recipeFlags
	Vary []string `group:"Running" sep:"none" placeholder:"FLAG=A,B" help:"Run once for each value of a recipe flag, and compare. Repeat it for a grid."`
	gateFlags
}

type gateFlags struct {
	FailIf []string `group:"Running" sep:"none" placeholder:"'FIELD>VALUE'" help:"Exit with 3 if this holds for the result's JSON. It may be repeated."`
}

// task is what a command does with a recipe.
type task[Result train.Report] struct {
	kind string
	runs int
	run  func(context.Context, *data.Set, train.Recipe, train.Options) (Result, error)
}

// planned gives an audit its plan.
func planned[Plan, Result any](plan Plan, audit func(context.Context, *data.Set, train.Recipe, Plan, train.Options) (Result, error),
) func(context.Context, *data.Set, train.Recipe, train.Options) (Result, error) {
	return func(ctx context.Context, set *data.Set, recipe train.Recipe, options train.Options) (Result, error) {
		return audit(ctx, set, recipe, plan, options)
	}
}

// perform checks the flags, runs the task once or over a grid, prints the result and applies the gates.
func (t task[Result]) perform(ctx context.Context, screen *console, f *jobFlags) error {
	gates, err := f.gatesFor(reflect.TypeFor[Result]())
	if err != nil {
		return err
	}
	if f.Vary != nil {
		return t.performGrid(ctx, screen, f, gates)
	}
	j, err := f.prepare(ctx, screen)
	if err != nil {
		return err
	}
	result, err := t.run(ctx, j.set, j.recipe, j.options)
	if err != nil {
		return err
	}
	return cmp.Or(show(screen, f.JSON, result), gates.test("", result))
}

// show writes the report, if the result has a folder, and prints the result even if that fails.
func show(screen *console, asJSON bool, result train.Report) (err error) {
	if folder := result.SavedIn(); folder != "" {
		_, err = report.Write(folder)
	}
	if asJSON {
		return cmp.Or(screen.printJSON(result), err)
	}
	return cmp.Or(screen.print(report.Text(result)), err)
}

type gates []gate.Condition

// errGate is behind every --fail-if condition that held.
var errGate = errors.New("--fail-if")

func (f gateFlags) gatesFor(result reflect.Type) (all gates, err error) {
	for _, text := range f.FailIf {
		condition, err := gate.Parse(text, result)
		if err != nil {
			return nil, err
		}
		all = append(all, condition)
	}
	return all, nil
}

// test names the result in its message with the given words.
func (g gates) test(words string, result train.Report) (held error) {
	if g == nil {
		return nil
	}
	text, err := json.Marshal(result)
	for _, condition := range g {
		if reason, testErr := condition.Test(text); reason != "" {
			held = errors.Join(held, fmt.Errorf("%w %s%s", errGate, reason, words))
		} else {
			err = cmp.Or(err, testErr)
		}
	}
	return cmp.Or(err, held)
}
