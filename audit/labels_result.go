package audit

import "github.com/ballast/ballast/train"

// LabelsResult is what Labels found.
type LabelsResult struct {
	train.Header
	Plan LabelsPlan `json:"plan"`
	// Conditions starts with the true labels.
	Conditions []Condition `json:"conditions"`

	// Capacity is the training accuracy on random labels, rescaled so that guessing is 0 and a perfect fit 1.
	Capacity *Estimate `json:"capacity"`
	// UniformStabilityAtLeast is a lower bound on the recipe's uniform stability in 0-1 loss: the
	// lower confidence limit of the error gap on random labels. Both are nil without random labels.
	UniformStabilityAtLeast *float64 `json:"uniform_stability_at_least"`

	Findings []string `json:"findings"`
	Warnings []string `json:"warnings"`
}

// Condition is one kind of labels or inputs, under every seed. Its estimates are nil if every run diverged.
type Condition struct {
	Name       string         `json:"name"`
	Corruption float64        `json:"corruption"`
	Inputs     train.Scramble `json:"inputs,omitzero"`

	// TrainAccuracy is on the labels that were trained on. The next two divide it between the rows
	// whose label is wrong and the others.
	TrainAccuracy     *Estimate `json:"train_accuracy"`
	CorruptedAccuracy *Estimate `json:"corrupted_accuracy"`
	UntouchedAccuracy *Estimate `json:"untouched_accuracy"`
	// TestAccuracy is on the true labels, and NoisyTestAccuracy on equally corrupted ones. The gap is to the second.
	TestAccuracy      *Estimate `json:"test_accuracy"`
	NoisyTestAccuracy *Estimate `json:"noisy_test_accuracy"`
	Gap               Gap       `json:"gap"`

	// Fitted counts the runs that reached the plan's FitAt. StepsToFit is nil unless all did, and
	// Slowdown, its ratio to the true labels' under the same seed, unless all of those did too.
	Fitted     int       `json:"fitted"`
	StepsToFit *Estimate `json:"steps_to_fit"`
	Slowdown   *Estimate `json:"slowdown"`

	// MemorizingFrom is the epoch from which the wrong labels are being learned, if they are.
	MemorizingFrom *int       `json:"memorizing_from"`
	EarlyStop      *EarlyStop `json:"early_stop"`

	Curve    []CurvePoint   `json:"curve"`
	Runs     []ConditionRun `json:"runs"`
	Diverged []DivergedRun  `json:"diverged"`
}

// CurvePoint is the end of an epoch, on fixed samples of the rows. A run that has stopped keeps its last figures.
type CurvePoint struct {
	Epoch             int       `json:"epoch"`
	Step              int       `json:"step"`
	TrainLoss         *Estimate `json:"train_loss"`
	TrainAccuracy     *Estimate `json:"train_accuracy"`
	CorruptedAccuracy *Estimate `json:"corrupted_accuracy"`
	UntouchedAccuracy *Estimate `json:"untouched_accuracy"`
	TestAccuracy      *Estimate `json:"test_accuracy"`
	NoisyTestAccuracy *Estimate `json:"noisy_test_accuracy"`
}

// EarlyStop is the epoch that did best on some held-out rows, and how it does on others.
type EarlyStop struct {
	Epoch int `json:"epoch"`
	// Gain is the test accuracy there, minus that at the end.
	Gain *Estimate `json:"gain"`
}

// ConditionRun is one seed's run.
type ConditionRun struct {
	BaseRun
	Steps      int  `json:"steps"`
	StepsToFit *int `json:"steps_to_fit"`
}

// Condition returns the one of a corruption rate and of inputs, or nil. The true inputs are "".
func (r *LabelsResult) Condition(corruption float64, inputs train.Scramble) *Condition {
	for i, c := range r.Conditions {
		if c.Corruption == corruption && c.Inputs == inputs {
			return &r.Conditions[i]
		}
	}
	return nil
}
