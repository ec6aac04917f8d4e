package audit

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/testkit"
	"github.com/ballast/ballast/models"
	"github.com/ballast/ballast/train"
)

func memorizingRecipe() train.Recipe {
	r := train.DefaultRecipe()
	r.Model, r.TrainSize, r.TestSize, r.BatchSize, r.LearningRate, r.Epochs = models.MLP(64), 200, 400, 50, 0.05, 40
	return r
}

func asJSON(t *testing.T, result train.Report) string {
	text, err := json.Marshal(result)
	testkit.Check(t, err)
	return string(text)
}

func smallMNIST(t *testing.T) *data.Set { return testkit.Load(t, data.Source{Data: "mnist-small"}) }

func TestConditionsAreTheRunsThatTrainGives(t *testing.T) {
	set, recipe := smallMNIST(t), memorizingRecipe()
	plan := LabelsPlan{Corruption: []float64{1, 0.5, 0.5}, Seeds: 2, FitAt: 0.99}
	result, err := Labels(t.Context(), set, recipe, plan, train.Options{})
	testkit.Check(t, err)
	split, err := set.Split(data.Sizes{Train: recipe.TrainSize, Test: recipe.TestSize})
	testkit.Check(t, err)
	if len(result.Conditions) != 3 {
		t.Fatalf("%d conditions", len(result.Conditions))
	}
	for _, c := range result.Conditions {
		trained := func(steps int) *train.Result {
			r := recipe
			r.LabelNoise, r.Seed, r.Steps = c.Corruption, 1, steps
			result, err := train.Train(t.Context(), set, r, train.Options{})
			testkit.Check(t, err)
			return result
		}
		run := c.Runs[1]
		if whole := trained(0); run.WeightsSHA256 != whole.WeightsSHA256 || run.Steps != 160 {
			t.Errorf("%s is not what train gives", c.Name)
		}
		// A fit needs the same labels in every epoch.
		if at, before := *trained(*run.StepsToFit).Train.Accuracy, *trained(*run.StepsToFit - 4).Train.Accuracy; at < 0.99 || before >= 0.99 {
			t.Errorf("%s fits at step %d with accuracy %v, after %v", c.Name, *run.StepsToFit, at, before)
		}
		if c.Corruption == 0 {
			continue
		}
		labels, _ := set.NoisyLabels(c.Corruption, 0)
		var wrong float64
		for _, row := range split.Train {
			if labels[row] != set.Train.Labels[row] {
				wrong += 1.0 / 200
			}
		}
		testkit.Near(t, "the share of wrong labels", wrong, 0.9*c.Corruption, 0.1)
		early := c.Curve[4]
		testkit.Near(t, "the two accuracies, weighted", wrong*early.CorruptedAccuracy.Mean+(1-wrong)*early.UntouchedAccuracy.Mean, early.TrainAccuracy.Mean, 1e-9)
		if c.Slowdown.Mean <= 1 || c.MemorizingFrom == nil || c.Corruption < 1 && early.CorruptedAccuracy.Mean >= early.UntouchedAccuracy.Mean {
			t.Errorf("%s: slowdown %v, early point %+v", c.Name, c.Slowdown.Mean, early)
		}
	}
	testkit.Near(t, "capacity", result.Capacity.Mean, 1, 0.02)
	testkit.Near(t, "the bound", *result.UniformStabilityAtLeast, 0.8, 0.1)
	if gap := result.Condition(1, "").Gap.Error; *result.UniformStabilityAtLeast >= gap.Mean {
		t.Errorf("the bound is not below the gap, %v", gap.Mean)
	}
}

func TestStoppingAtTheFitResumesAndLengthens(t *testing.T) {
	set, recipe := smallMNIST(t), memorizingRecipe()
	plan := LabelsPlan{Corruption: []float64{1}, Inputs: []train.Scramble{train.RandomPixels}, Seeds: 2, FitAt: 0.99, StopAt: 0.99}
	testkit.OnEachBackend(t, func(t *testing.T, backend string) {
		want, err := Labels(t.Context(), set, recipe, plan, train.Options{Backend: backend, Workers: 1})
		testkit.Check(t, err)
		for _, c := range want.Conditions {
			for _, run := range c.Runs {
				if run.Steps != *run.StepsToFit || run.Steps >= 160 || *run.Train.Accuracy < 0.99 {
					t.Errorf("%s ended at step %d with %v", c.Name, run.Steps, *run.Train.Accuracy)
				}
			}
		}
		options, short := train.Options{Backend: backend, Folder: t.TempDir()}, recipe
		short.Epochs = want.Conditions[0].Curve[len(want.Conditions[0].Curve)-1].Epoch + 1
		first, err := Labels(t.Context(), set, short, plan, options)
		testkit.Check(t, err)
		if c := first.Condition(1, ""); c.Fitted > 0 || c.StepsToFit != nil || c.Slowdown != nil || !strings.Contains(strings.Join(first.Findings, ""), "never reached") {
			t.Errorf("a run cut short counts as fitted: %+v", c)
		}
		got, err := Labels(t.Context(), set, recipe, plan, options)
		testkit.Check(t, err)
		if asJSON(t, got) != asJSON(t, want) {
			t.Error("the lengthened audit differs from a fresh one")
		}
	})
}

func TestRunsThatNeverFitAreNotAveragedIn(t *testing.T) {
	record := func(seed uint64, fitted bool) train.Record {
		return train.Record{
			Run: train.Run{Seed: seed, Change: train.Base}, Fit: &train.Fit{}, TestScores: train.Scores{Losses: []float64{0}, Wrong: []int32{0}},
			Performance: train.Performance{Train: &train.Metrics{Accuracy: new(1.0)}}, Epochs: []train.Epoch{{Epoch: 1, Step: 10, Curve: &train.CurvePoint{Fitted: fitted}}},
		}
	}
	diverged := train.Record{Run: train.Run{Seed: 1, Change: train.Base}, Diverged: &train.Divergence{}}
	for _, second := range []train.Record{record(1, false), diverged} {
		var c Condition
		if c.summarize([]train.Record{record(0, true), second}, 10, 1); c.Fitted != 1 || c.StepsToFit != nil {
			t.Errorf("%d fitted, in %+v steps", c.Fitted, c.StepsToFit)
		}
	}
}

func TestARecipeThatCannotMemorizeGetsNoLargeBound(t *testing.T) {
	recipe := train.DefaultRecipe()
	recipe.Model, recipe.Crop, recipe.Epochs = models.Linear(), 2, 1
	result, err := Labels(t.Context(), smallMNIST(t), recipe, LabelsPlan{Corruption: []float64{1}, Seeds: 2, FitAt: 0.999}, train.Options{})
	testkit.Check(t, err)
	testkit.Near(t, "capacity", result.Capacity.Mean, 0, 0.02)
	if *result.UniformStabilityAtLeast > 0.01 || result.Condition(1, "").MemorizingFrom != nil {
		t.Errorf("bound %v: %q", *result.UniformStabilityAtLeast, result.Findings)
	}
}
