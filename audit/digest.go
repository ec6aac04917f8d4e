package audit

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// Finding is one thing that an audit shows, in plain words.
type Finding struct {
	Topic string `json:"topic"`
	// Text holds the figure and its interval, which are also in Figure.
	Text   string    `json:"text"`
	Figure *Estimate `json:"figure"`
	Next   string    `json:"next"` // What to try.
}

var plain, percent = (*Estimate).Plain, (*Estimate).Percent

// Digest returns the main findings.
func (r *StabilityResult) Digest() []Finding {
	gap := Finding{"Generalization", fmt.Sprintf("Test loss is %s, and %s above the training loss.", plain(r.Test.Loss), plain(r.Gap.Loss)), r.Gap.Loss,
		"No gap is detected: a larger --model or more --epochs may do better."}
	if r.Gap.Error != nil {
		gap.Text, gap.Figure = fmt.Sprintf("Test accuracy is %s, and the gap to training is %s.", percent(r.Test.Accuracy), percent(r.Gap.Error)), r.Gap.Error
	}
	if gap.Figure.Sign() > 0 {
		gap.Next = "See whether --vary weight-decay=0,0.001,0.01 closes the gap and lowers the test loss."
	}
	s := r.Stability
	moved := Finding{"Stability", fmt.Sprintf("Changing one training example moves a test example's loss by %s", plain(s.LossChange)), s.LossChange, ""}
	if s.Disagreement != nil {
		moved.Text, moved.Figure = fmt.Sprintf("Changing one training example changes %s of test predictions", percent(s.Disagreement)), s.Disagreement
	}
	switch r.Verdict.Cause {
	case Data:
		moved.Text, moved.Next = moved.Text+", and that is the data's doing.", "audit stability --sizes shows how fast more data shrinks it."
	case Chaos:
		moved.Text, moved.Next = moved.Text+", but a tiny nudge moves the weights about as far: it is chaos.", "Go by on-average stability, "+plain(s.OnAverage)+", or take smaller steps."
	default:
		moved.Text, moved.Next = moved.Text+"; it is inconclusive whether by the data or by chaos.", "More --seeds and --controls, or audit --thorough, may settle it."
	}
	if r.Scaling == nil {
		return []Finding{gap, moved}
	}
	moved.Next = strings.Replace(moved.Next, "audit stability --sizes shows how fast more data shrinks it", "--swap worst shows how large it can get", 1)
	return []Finding{gap, moved, {"Scaling", fmt.Sprintf("Distance goes like n to the power of %s; theory's 1/n is −1.", plain(r.Scaling.Slope)), r.Scaling.Slope,
		"With --epochs, larger sets also get more steps; --steps holds those fixed."}}
}

// Digest returns the main findings, and none for nil.
func (r *LabelsResult) Digest() []Finding {
	if r == nil || r.UniformStabilityAtLeast == nil {
		return nil
	}
	random := r.Condition(1, "")
	bound := "which gives no lower bound on its uniform stability"
	if least := roundedDown(*r.UniformStabilityAtLeast); least > 0 {
		bound = fmt.Sprint("so its uniform stability is at least ", least)
	}
	f := Finding{"Random labels", fmt.Sprintf("The recipe fits %s of random labels, %s.", percent(random.TrainAccuracy), bound),
		random.TrainAccuracy, "It does not fit noise at this length; audit labels with more --epochs shows when it would."}
	if r.Capacity.Mean > 0.5 {
		f.Next = "It would fit noise too, so judge it on held-out rows; fewer --epochs or --weight-decay limit that."
	}
	return []Finding{f}
}

// Digest returns the main findings, and none for nil.
func (r *MemorizationResult) Digest() []Finding {
	if r == nil {
		return nil
	}
	findings := []Finding{{"Memorization", fmt.Sprintf("Seeing a row raises the accuracy on it by %s, on average.", percent(r.Memorization)), r.Memorization,
		"examples.csv has every row's score."}}
	if len(r.LikelyLabelErrors) > 0 {
		e := r.LikelyLabelErrors[0]
		findings = append(findings, Finding{"Label errors", fmt.Sprintf("Row %d, labelled %.40q, is the likeliest: unseen, it has loss %s and is taken for %.40q.", e.Row, e.Label, plain(e.HeldOutLoss), e.Predicted),
			e.HeldOutLoss, "Check it, and the others in the report, by eye."})
	}
	return findings
}

// Digest returns the main findings.
func (r *NoiseResult) Digest() []Finding {
	last := r.Checkpoints[len(r.Checkpoints)-1]
	b := slices.MinFunc(last.Batches, func(a, b BatchNoise) int { // Of the sizes that have noise, the nearest to the recipe's.
		off := func(b BatchNoise) float64 {
			if b.NoiseShape == nil {
				return math.Inf(1)
			}
			return math.Abs(math.Log(float64(b.Size) / float64(r.Recipe.BatchSize)))
		}
		return cmp.Compare(off(a), off(b))
	})
	f := Finding{Topic: "Gradient noise", Text: fmt.Sprintf("At step %d, batches of %d have no noise to describe.", last.Step, b.Size), Next: "audit noise takes other --batch-sizes."}
	if b.NoiseShape != nil {
		f.Figure, f.Text = b.WeibullTheta, fmt.Sprintf("At step %d, batches of %d have %s: θ is %s, where a Gaussian's is 0.5.",
			last.Step, b.Size, map[bool]string{true: "heavier tails than Gaussian noise", false: "no sign of heavy tails"}[b.HeavyTailed], plain(b.WeibullTheta))
	}
	if step := r.Advice.Step; step != nil {
		f.Next = fmt.Sprintf("The curvature suggests --optimizer sgd --lr %.2g%s.", *step, map[Answer]string{Yes: ", or armijo", No: ", and no line search"}[r.Advice.LineSearchSafe])
	}
	return []Finding{f}
}

// Digest returns the main findings.
func (r *ConvergenceResult) Digest() []Finding {
	if len(r.Gradient.Quantiles) == 0 {
		return nil
	}
	q := r.Gradient.Quantiles[len(r.Gradient.Quantiles)-1]
	return []Finding{{"Unlucky runs", fmt.Sprintf("One run in %.0f keeps ‖∇f‖² above %s; the mean is %s.", 1/q.Delta, plain(q.Value), plain(r.Gradient.Mean)), q.Value,
		"More --seeds reach rarer runs."}}
}
