package audit

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/train"
)

func summarizeLabels(header train.Header, plan LabelsPlan, trained []trainedCondition, classes int) (*LabelsResult, error) {
	r := &LabelsResult{Header: header, Plan: plan, Findings: []string{}, Warnings: []string{}}
	truth, usable := trained[0].Condition, false
	for _, t := range trained {
		c := t.Condition
		c.compareWith(truth)
		r.Conditions, usable = append(r.Conditions, c), usable || len(c.Runs) > 0
		if len(c.Diverged) > 0 {
			r.Warnings = append(r.Warnings, fmt.Sprintf("under %s, %d of %d runs diverged and are in no figure; in run %s, %v",
				c.Name, len(c.Diverged), plan.Seeds, c.Diverged[0].Run, &c.Diverged[0].Divergence))
		}
	}
	if !usable {
		return nil, fmt.Errorf("every run diverged; on the true labels, %w", &truth.Diverged[0].Divergence)
	}
	if plan.Seeds == 1 {
		r.Warnings = append(r.Warnings, "with one seed, the result holds for that seed only")
	}
	if random := r.Condition(1, ""); random != nil && len(random.Runs) > 0 {
		chance := 1 / float64(classes)
		var beyondChance []float64
		for _, run := range random.Runs {
			beyondChance = append(beyondChance, (*run.Train.Accuracy-chance)/(1-chance))
		}
		r.Capacity = stats.OverSeeds(beyondChance, signedRate)
		if low := random.Gap.Error.Low; low != nil {
			r.UniformStabilityAtLeast = new(max(*low, 0))
		}
	}
	r.Findings = slices.DeleteFunc([]string{r.onCapacity(), r.onEarlyStopping(), r.onUnfitted()}, func(text string) bool { return text == "" })
	return r, nil
}

func (r *LabelsResult) onCapacity() string {
	random, gap := r.Condition(1, ""), r.Conditions[0].Gap.Error
	if r.UniformStabilityAtLeast == nil {
		return "Without runs on random labels (--corruption 1), nothing follows for capacity or for stability."
	}
	bound := *r.UniformStabilityAtLeast
	text := fmt.Sprintf("The recipe fits %.1f%% of random labels: a capacity of %.2f, where guessing is 0 and a perfect fit is 1. ",
		100*random.TrainAccuracy.Mean, r.Capacity.Mean)
	if bound == 0 {
		return text + "Its error gap on them cannot be told from 0, so it gives no lower bound on uniform stability. That does not prove the recipe stable."
	}
	text += fmt.Sprintf("Its error gap on them puts its uniform stability, in 0-1 loss, at %g or more. ", roundedDown(bound))
	const large = 0.1
	if gap == nil || gap.High == nil || bound < max(large, 2**gap.High) {
		return text + "That is small, or close to the gap on the true labels, so it is inconclusive whether a stability bound could explain that gap."
	}
	return text + fmt.Sprintf("So no data-independent stability bound can explain its gap of %.3f on the true labels.", gap.Mean)
}

// roundedDown keeps a lower bound true at three decimals.
func roundedDown(bound float64) float64 { return math.Floor(1000*bound) / 1000 }

// onEarlyStopping tells of the condition in which it gains most, if that is clear of 0.
func (r *LabelsResult) onEarlyStopping() (text string) {
	const worthTelling = 0.02
	most := worthTelling
	for _, c := range r.Conditions {
		if c.Inputs != "" || c.Corruption == 1 || c.EarlyStop == nil {
			continue
		}
		if gain := c.EarlyStop.Gain; gain != nil && gain.Mean > most && (gain.Low == nil || *gain.Low > 0) {
			most, text = gain.Mean, fmt.Sprintf("Under %s, stopping after epoch %d would have gained %.1f points of test accuracy", c.Name, c.EarlyStop.Epoch, 100*gain.Mean)
			if c.MemorizingFrom != nil {
				text += fmt.Sprintf("; the wrong labels are memorized from epoch %d", *c.MemorizingFrom)
			}
			text += "."
		}
	}
	return text
}

func (r *LabelsResult) onUnfitted() string {
	var names []string
	for _, c := range r.Conditions {
		if c.Fitted < len(c.Runs) {
			names = append(names, c.Name)
		}
	}
	if names == nil {
		return ""
	}
	changes := []string{"more --epochs", "a larger --model", "a smaller --train-size"}
	if recipe := r.Recipe; recipe.WeightDecay > 0 || recipe.Dropout > 0 || recipe.Augment != (train.Augment{}) {
		changes = append(changes, "no --weight-decay, --dropout or --augment")
	}
	if r.Recipe.LearningRate == 0 {
		changes = append(changes, "--optimizer momentum, as line searches stall on noise")
	} else {
		changes = append(changes, "another --lr")
	}
	return fmt.Sprintf("Within %d steps, some or all runs never reached %.4g%% training accuracy under: %s. They have no time to fit. To see whether the model can fit, try %s or %s.",
		r.Steps, 100*r.Plan.FitAt, strings.Join(names, ", "), strings.Join(changes[:len(changes)-1], ", "), changes[len(changes)-1])
}
