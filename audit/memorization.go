package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/internal/runfolder"
	"github.com/ballast/ballast/train"
)

// MemorizationPlan says how many models a memorization audit trains, and on how much of the training set.
type MemorizationPlan struct {
	// Models counts the runs. Their seeds count up from the recipe's, and each draws its own subset.
	Models int `json:"models"`
	// Subset is the share of the training rows that each sees.
	Subset float64 `json:"subset"`
}

// DefaultMemorizationPlan returns the plan that the command uses when given no flags.
func DefaultMemorizationPlan() MemorizationPlan { return MemorizationPlan{Models: 100, Subset: 0.7} }

// Check reports a plan that cannot be right, whatever the data.
func (p MemorizationPlan) Check() error {
	switch {
	case p.Models < 2 || p.Models > maxSeeds:
		return fault.Input("--models is %d, and must be from 2 to %d", p.Models, maxSeeds)
	case !(p.Subset > 0 && p.Subset < 1):
		return fault.Input("--subset is %v, and must be a fraction above 0 and below 1", p.Subset)
	}
	return nil
}

// MemorizationResult is what Memorization found.
type MemorizationResult struct {
	train.Header
	Plan MemorizationPlan `json:"plan"`

	// Seen and HeldOut are the accuracies on the training rows that a model saw and did not see.
	// Memorization is their difference, and so the mean of the examples' scores.
	Seen         *Estimate   `json:"seen_accuracy"`
	HeldOut      *Estimate   `json:"held_out_accuracy"`
	Memorization *Estimate   `json:"memorization"`
	Test         Performance `json:"test"`

	// MostMemorized have the highest scores, and LikelyLabelErrors the highest held-out losses.
	MostMemorized     []Example `json:"most_memorized"`
	LikelyLabelErrors []Example `json:"likely_label_errors"`
	// Influences are the strongest of PairsSearched pairs.
	Influences    []Influence `json:"influences"`
	PairsSearched int64       `json:"pairs_searched"`

	Models   []SubsetRun   `json:"models"`
	Diverged []DivergedRun `json:"diverged"`
	Warnings []string      `json:"warnings"`

	// Examples has every training row, in the data's order. In the folder it is examples.csv.
	Examples []Example `json:"-"`
	gallery  gallery
}

// Example is one training row. Its estimates are over the models, and nil if none saw it or none did not.
type Example struct {
	Row   int32  `json:"row"`
	Label string `json:"label"` // As it was trained on.
	// Memorization is its accuracy among the models that saw it, minus that among the others.
	Memorization *Estimate `json:"memorization"`
	// The rest is of the models that did not see it: their loss, their commonest answer, and the share that gave it.
	HeldOutLoss    *Estimate `json:"held_out_loss"`
	Predicted      string    `json:"predicted"`
	PredictedShare float64   `json:"predicted_share"`
}

// SubsetRun is one model.
type SubsetRun struct {
	Seed    uint64        `json:"seed"`
	Seen    float64       `json:"seen_accuracy"`
	HeldOut float64       `json:"held_out_accuracy"`
	Test    train.Metrics `json:"test"`
}

// Memorization scores every training example from models trained on random subsets (Feldman and Zhang 2020).
// Runs that diverge are listed in the result and left out of its figures. It fails if fewer than two are left.
func Memorization(ctx context.Context, set *data.Set, recipe train.Recipe, plan MemorizationPlan, options train.Options) (_ *MemorizationResult, err error) {
	runs, err := seedRuns(recipe.Seed, min(max(plan.Models, 0), maxSeeds))
	if err = cmp.Or(plan.Check(), err); err != nil {
		return nil, err
	}
	if set.IsRegression() {
		return nil, fault.Input("memorization is a difference of accuracies, and column %q holds quantities, not classes", set.Targets[0])
	}
	executor, err := train.NewExecutor(ctx, set, recipe, train.Job{Kind: memorizationKind, Subset: plan.Subset}, options)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, executor.Close()) }()
	records, err := executor.Execute(ctx, runs)
	if err != nil {
		return nil, err
	}
	result := &MemorizationResult{Header: executor.Header(), Plan: plan, Diverged: divergedRuns(records)}
	models := usableBases(records)
	if len(models) < 2 {
		return nil, fmt.Errorf("too few models are left; in run %s, %w", result.Diverged[0].Run, &result.Diverged[0].Divergence)
	}
	s := newSubsetRuns(models, executor.Split(), executor.Seen)
	s.classes, s.labels, s.testLabels = set.Classes, executor.Labels(), set.TestExamples().Labels
	if err := s.summarize(ctx, result, executor.Warnings(records)); err != nil {
		return nil, err
	}
	result.gallery = galleryOf(set, slices.Concat(result.MostMemorized, result.LikelyLabelErrors))
	return result, executor.Save(result, result.gallery, result.exampleTable(), result.influenceTable())
}

const memorizationKind = "memorization"

func (r *MemorizationResult) exampleTable() train.Table {
	rows := [][]string{{
		"row", "label", "memorization", "low", "high", "models", "held_out_loss", "held_out_loss_low", "held_out_loss_high", "held_out_models",
		"predicted", "predicted_share",
	}}
	for _, e := range r.Examples {
		rows = append(rows, slices.Concat([]string{fmt.Sprint(e.Row), runfolder.Text(e.Label)}, estimateCells(e.Memorization), estimateCells(e.HeldOutLoss),
			[]string{runfolder.Text(e.Predicted), cell(&e.PredictedShare)}))
	}
	return train.Table{Name: "examples.csv", Rows: rows}
}

func (r *MemorizationResult) influenceTable() train.Table {
	rows := [][]string{{"row", "label", "test_row", "test_label", "influence", "low", "high", "models", "adjusted_p", "detected"}}
	for _, i := range r.Influences {
		rows = append(rows, slices.Concat([]string{fmt.Sprint(i.Row), runfolder.Text(i.Label), fmt.Sprint(i.TestRow), runfolder.Text(i.TestLabel)},
			estimateCells(i.Influence), []string{cell(&i.AdjustedP), fmt.Sprint(i.Detected)}))
	}
	return train.Table{Name: "influences.csv", Rows: rows}
}
