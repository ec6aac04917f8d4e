package audit

import (
	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/train"
)

// Estimate is a mean with a 95% interval, the number of runs behind it, and what the interval is over.
// A nil *Estimate is a figure that does not apply, as accuracy to a regression, or that too few runs support.
type Estimate = stats.Estimate

// StabilityResult is what Stability found.
type StabilityResult struct {
	train.Header
	Plan StabilityPlan `json:"plan"`

	// These describe the base runs. Under label noise, the gap is to NoisyTest.
	Train      Performance  `json:"train"`
	Validation *Performance `json:"validation,omitempty"`
	Test       Performance  `json:"test"`
	NoisyTest  *Performance `json:"noisy_test,omitempty"`
	Gap        Gap          `json:"gap"`

	Stability StabilityFigures `json:"stability"`
	Controls  *Controls        `json:"controls"` // Nil if the plan has none.
	Verdict   Verdict          `json:"verdict"`

	AlongTraining []StepFigures `json:"along_training"`
	Bounds        []Bound       `json:"bounds"`
	// With Sizes in the plan, every other field is of the largest.
	Scaling *Scaling `json:"scaling,omitempty"`
	// With Datasets in the plan, every estimate outside this list is over them all, and Bounds are of the first.
	Datasets []DatasetFigures `json:"datasets,omitempty"`

	Bases     []BaseRun     `json:"bases"`
	Neighbors []NeighborRun `json:"neighbors"`
	Diverged  []DivergedRun `json:"diverged"`
	// Warnings say where the figures are weaker than they look.
	Warnings []string `json:"warnings"`
}

// Performance is the final loss and accuracy on a whole set.
type Performance struct {
	Loss     *Estimate `json:"loss"`
	Accuracy *Estimate `json:"accuracy"`
}

// Gap is the test figure minus the training figure.
type Gap struct {
	Loss  *Estimate `json:"loss"`
	Error *Estimate `json:"error"`
}

// Distances are ‖w − w′‖ and √(‖w − w′‖² / (‖w‖² + ‖w′‖²)) between runs and their base runs.
type Distances struct {
	Distance           *Estimate `json:"distance"`
	NormalizedDistance *Estimate `json:"normalized_distance"`
}

// Comparison is how one kind of run differs from the base runs.
type Comparison struct {
	Distances
	// Disagreement is the share of test examples given another class.
	Disagreement *Estimate `json:"disagreement"`
	// LossChange is the mean absolute change of a test example's loss.
	LossChange *Estimate        `json:"loss_change"`
	Layers     []LayerDistances `json:"layers"`
	OverTime   []StepDistances  `json:"over_time"`
}

// LayerDistances are one layer's, at the end of training.
type LayerDistances struct {
	Layer string `json:"layer"`
	Distances
	OverTime []StepDistances `json:"over_time,omitempty"` // For the neighbours only.
}

// StepDistances are the whole model's, after some steps.
type StepDistances struct {
	Step int `json:"step"`
	Distances
}

// StabilityFigures compare the neighbours with the base runs.
type StabilityFigures struct {
	Comparison
	// OnAverage is how much higher an example's loss is when it is not trained on.
	// Its expectation is that of Gap.Loss.
	OnAverage *Estimate `json:"on_average"`
	// Uniform is a lower estimate of uniform stability: the mean loss change at UniformAt,
	// which was chosen on other seeds. It needs two seeds, and its interval three.
	Uniform   *Estimate     `json:"uniform"`
	UniformAt *UniformPoint `json:"uniform_at"`
}

// UniformPoint is the neighbour and the example at which the loss changed most.
type UniformPoint struct {
	Neighbor int `json:"neighbor"`
	data.Swap
	Point string `json:"point"` // "removed", "added" or "test".
	Row   int32  `json:"row"`
	Sign  int    `json:"sign"` // 1 if the neighbour's loss is the higher, or −1.
}

// Controls change something other than the data, to show what a distance means.
type Controls struct {
	Identical Comparison `json:"identical"`
	Nudge     Comparison `json:"nudge"`
	Reorder   Comparison `json:"reorder"`
	Reseed    Comparison `json:"reseed"`
}

// BaseRun is one seed's run on the training set itself.
type BaseRun struct {
	Seed    uint64 `json:"seed"`
	Dataset int    `json:"dataset,omitzero"` // Its place in StabilityResult.Datasets.
	train.Performance
	train.OptimizerReport
	WeightsSHA256 string `json:"weights_sha256"`
}

// NeighborRun is one neighbouring dataset under one seed.
type NeighborRun struct {
	Neighbor int    `json:"neighbor"`
	Seed     uint64 `json:"seed"`
	Dataset  int    `json:"dataset,omitzero"`
	data.Swap
	AddedLabel         string   `json:"added_label,omitzero"` // If it is not the added row's own.
	Distance           float64  `json:"distance"`
	NormalizedDistance float64  `json:"normalized_distance"`
	Disagreement       *float64 `json:"disagreement"`
	LossChange         float64  `json:"loss_change"`
	// OnRemoved and OnAdded are the example's loss in the run that lacks it, minus that in the run that has it.
	OnRemoved     float64 `json:"on_removed"`
	OnAdded       float64 `json:"on_added"`
	WeightsSHA256 string  `json:"weights_sha256"`
}

// DivergedRun is a run that no figure includes. If it is a base run, its whole seed is left out.
type DivergedRun struct {
	train.Run
	train.Divergence
}
