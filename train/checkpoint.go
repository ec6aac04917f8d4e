package train

import (
	"encoding/json"
	"fmt"
	"maps"
	"time"

	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/internal/tensor"
)

// nextCheckpoint keeps writing under a hundredth of the time. An audit loses little with the runs
// in flight, so it waits longer.
func (e *Executor) nextCheckpoint(lastWrite time.Duration) time.Time {
	least := time.Second
	if !e.job.isOneModel() {
		least = 30 * time.Second
	}
	return time.Now().Add(max(least, 100*lastWrite))
}

// checkpoint is an unfinished run: its state, and what it has recorded so far.
type checkpoint struct {
	Step    int             `json:"step"`
	Path    [][]Separation  `json:"path,omitempty"`
	Swapped []SwappedLosses `json:"swapped_path,omitempty"`
	Epochs  []Epoch         `json:"epochs,omitempty"`
	// Snapshots counts those of a base run that are in the file.
	Snapshots int `json:"snapshots"`

	state     state
	snapshots [][]tensor.Tensor
	observed  [][]float64
}

// checkpointFile does not name the length for a run that logs its epochs, so a longer one continues it.
func (e *Executor) checkpointFile(run Run) string {
	if !e.job.logsEpochs() {
		return e.runFile(run, "-checkpoint")
	}
	return fmt.Sprintf("runs/%s-checkpoint.safetensors", run)
}

func stateName(i int) string { return fmt.Sprint("state.", i) }

func (r *running) saveCheckpoint() error {
	if r.folder == nil {
		return nil
	}
	started, saved := time.Now(), checkpoint{Step: r.state.step, Path: r.record.Path, Swapped: r.record.SwappedPath, Epochs: r.record.Epochs}
	file := tensor.File{Tensors: map[string]tensor.Tensor{}}
	for i, t := range r.state.tensors() {
		file.Tensors[stateName(i)] = t
	}
	if r.record.Run.Change == Base && r.job.Coupled {
		saved.Snapshots = r.base.reached()
		maps.Copy(file.Tensors, r.namedSnapshots(r.base[:saved.Snapshots]))
	}
	storeObserved(r.record.Observed, file)
	note, err := json.Marshal(saved)
	if file.Note = string(note); err == nil {
		err = r.folder.WriteTensors(r.checkpointFile(r.record.Run), file)
	}
	if err == nil && r.job.isOneModel() {
		err = r.writeEpochs(r.record.Epochs)
	}
	r.saveAt = r.nextCheckpoint(time.Since(started))
	return err
}

// loadCheckpoint returns nil if the run has none that is whole.
func (e *Executor) loadCheckpoint(run Run) (*checkpoint, error) {
	saved, err := e.readCheckpoint(run)
	switch {
	case !e.isWhole(run, err) || len(saved.observed) < e.observationsBy(run, saved.Step):
		return nil, nil
	case saved.Step > e.trainer.recipe.Steps:
		return nil, fault.Input("%s holds a run at step %d, which one of %d steps would replace: choose another --out",
			e.folder.Path, saved.Step, e.trainer.recipe.Steps)
	}
	return saved, nil
}

func (e *Executor) readCheckpoint(run Run) (*checkpoint, error) {
	saved := &checkpoint{}
	file, err := e.folder.ReadTensors(e.checkpointFile(run))
	if err == nil {
		err = json.Unmarshal([]byte(file.Note), saved)
	}
	if err != nil {
		return nil, err
	}
	layout := e.trainer.stepper.layout
	tensors := layout.tensors()
	for i, wanted := range tensors {
		if tensors[i] = file.Tensors[stateName(i)]; !tensors[i].Shape.Equal(wanted.Shape) {
			return nil, fmt.Errorf("%s is not %s", stateName(i), wanted.Shape)
		}
	}
	saved.state, saved.observed = layout.like(saved.Step, tensors), loadObserved(file)
	saved.snapshots, err = e.pickSnapshots(file, saved.Snapshots)
	return saved, err
}

func (r *running) resume() {
	r.state, r.record.Path, r.record.Epochs = r.checkpoint.state, r.checkpoint.Path, r.checkpoint.Epochs
	r.record.Observed, r.record.SwappedPath = r.checkpoint.observed, r.checkpoint.Swapped
	for i, variables := range r.checkpoint.snapshots {
		r.base[i].keep(variables, nil)
	}
}
