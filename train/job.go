package train

import "github.com/ballast/ballast/internal/backend"

// Job says what a list of runs is for. In the zero Job, one run stands alone and logs its epochs.
type Job struct {
	Kind string // Names the command in results and folders.
	// Coupled jobs compare runs with their base runs. They get spare rows, and snapshots along the way.
	// In other jobs each run is the Base of its seed.
	Coupled bool
	// Neighbors is how many swaps the runs use: a Neighbor's Draw is below it.
	Neighbors int
	Swapping  Swapping
	// Subset, if positive, is the share of the training rows that each seed draws for itself.
	// An epoch is then a pass over those.
	Subset float64

	Scramble Scramble  // Replaces the inputs, in training and in testing.
	Fit      *FitRule  // Follows the fit to the training set from epoch to epoch.
	Observer *Observer // Measures the base runs as they train.

	isVetting bool
}

// logsEpochs also means that a run keeps its last checkpoint, and that a longer one continues it.
func (j Job) logsEpochs() bool { return !j.Coupled && j.Observer == nil && j.Subset == 0 }

// isOneModel is set where the run's weights are the point of the job.
func (j Job) isOneModel() bool { return j.logsEpochs() && j.Fit == nil }

// takesTurnsOn is set where many runs do nothing but train and score, on the Go backend.
func (j Job) takesTurnsOn(device *backend.Backend) bool {
	return device.Label == backend.Go && !j.logsEpochs() && j.Observer == nil
}

// jobSettings are those of a job that change what its runs record.
type jobSettings struct {
	Swapping
	Forced   int      `json:"neighbors,omitzero"` // Forced rows change every run's order.
	Subset   float64  `json:"subset,omitzero"`
	Inputs   Scramble `json:"inputs,omitzero"`
	FitAt    float64  `json:"fit_at,omitzero"`
	StopAt   float64  `json:"stop_at,omitzero"`
	Measures string   `json:"measures,omitzero"`
}

func (j Job) settings() jobSettings {
	s := jobSettings{Swapping: j.Swapping, Subset: j.Subset, Inputs: j.Scramble}
	if j.Swapping.At != "" {
		s.Forced = j.Neighbors
	}
	if j.Fit != nil {
		s.FitAt, s.StopAt = j.Fit.Accuracy, j.Fit.StopAt
	}
	if j.Observer != nil && !j.Coupled {
		s.Measures = j.Observer.Settings
	}
	return s
}
