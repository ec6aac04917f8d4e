package train

import (
	"math"

	"github.com/ballast/ballast/internal/tensor"
)

// Record is all that is kept of a run. If it is not Usable, it has no figures.
type Record struct {
	Run          Run         `json:"run"`
	Diverged     *Divergence `json:"diverged,omitempty"`
	BaseDiverged bool        `json:"-"` // There is nothing to compare the run with.

	WeightsSHA256 string `json:"weights_sha256,omitempty"`
	OptimizerReport
	Performance
	// The scores on each of Split.Test. Only a base run has their Wrong and, under label noise, the second.
	TestScores      Scores  `json:"-"`
	NoisyTestScores Scores  `json:"-"`
	Epochs          []Epoch `json:"epochs,omitempty"`
	// TrainScores are those on each of Split.Train, seen or not, in a job with a Subset.
	TrainScores Scores `json:"-"`
	// Along has a coupled base run's scores at each snapshot but the last, and TrainClipped its final
	// training loss with each example's cut off at 1. Records from before these were kept lack them.
	Along        []SampleScores `json:"-"`
	TrainClipped *float64       `json:"train_clipped,omitempty"`
	// Fit is that of the final weights to the whole training set, under a job's FitRule.
	Fit *Fit `json:"fit,omitempty"`
	// Observed holds a base run's measurements at each of Executor.ObservedSteps, or at those before it diverged.
	Observed [][]float64 `json:"-"`

	// BaseSHA256 is the WeightsSHA256 of the base run that this one was compared with.
	BaseSHA256 string `json:"base_sha256,omitempty"`
	// Path compares the weights with the base run's, at each of Executor.Snapshots and in each of Executor.Layers.
	Path [][]Separation `json:"path,omitempty"`
	// Swapped is set for a Neighbor.
	Swapped *SwappedLosses `json:"swapped,omitempty"`
	// SwappedPath is Swapped at each snapshot but the last, unless it is too short.
	SwappedPath []SwappedLosses `json:"swapped_path,omitempty"`
}

// Performance is a run's final metrics. All but Test are for base runs only.
type Performance struct {
	Train      *Metrics `json:"train,omitempty"`
	Validation *Metrics `json:"validation,omitempty"`
	Test       Metrics  `json:"test"`
	// NoisyTest is the test set under the same label noise as the training set, if that has any.
	NoisyTest *Metrics `json:"noisy_test,omitempty"`
}

// PopulationScores returns a base run's scores on fresh examples from the distribution that it was
// trained on, label noise included. A generalization gap is measured against these.
func (r *Record) PopulationScores() Scores {
	if r.NoisyTest != nil {
		return r.NoisyTestScores
	}
	return r.TestScores
}

// Usable reports whether the run, and its base run, ended without diverging.
func (r *Record) Usable() bool { return r.Diverged == nil && !r.BaseDiverged }

// Separation is how far some weights w′ are from the base run's w.
type Separation struct {
	SquaredDistance float64 `json:"squared_distance"` // ‖w − w′‖²
	SquaredSize     float64 `json:"squared_size"`     // ‖w‖² + ‖w′‖²
}

// Plus returns the separation of both sets of weights together.
func (s Separation) Plus(other Separation) Separation {
	return Separation{s.SquaredDistance + other.SquaredDistance, s.SquaredSize + other.SquaredSize}
}

// Distance returns ‖w − w′‖.
func (s Separation) Distance() float64 { return math.Sqrt(s.SquaredDistance) }

// Normalized returns √(‖w − w′‖² / (‖w‖² + ‖w′‖²)), or 0 if both are zero.
func (s Separation) Normalized() float64 {
	if s.SquaredSize == 0 {
		return 0
	}
	return math.Sqrt(s.SquaredDistance / s.SquaredSize)
}

// SwappedLosses are the final losses on a neighbour's two swapped examples.
type SwappedLosses struct {
	BaseOnRemoved     float64 `json:"base_on_removed"`
	BaseOnAdded       float64 `json:"base_on_added"`
	NeighborOnRemoved float64 `json:"neighbor_on_removed"`
	NeighborOnAdded   float64 `json:"neighbor_on_added"`
}

func (s SwappedLosses) areFinite() bool {
	return isFinite(s.BaseOnRemoved + s.BaseOnAdded + s.NeighborOnRemoved + s.NeighborOnAdded)
}

// separations compares two sets of weights layer by layer. Running statistics do not count.
func (n *network) separations(a, b []tensor.Tensor) (layers []Separation) {
	for i, w := range n.variables[:n.trained] {
		if i == 0 || w.layer != n.variables[i-1].layer {
			layers = append(layers, Separation{})
		}
		difference, size := tensor.Compare(a[i], b[i])
		layers[len(layers)-1] = layers[len(layers)-1].Plus(Separation{difference, size})
	}
	return layers
}
