package train

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"

	"github.com/ballast/ballast/internal/tensor"
)

// runFile names a run's file. Runs of each length have their own folder, so lengths never mix.
func (e *Executor) runFile(run Run, suffix string) string {
	return fmt.Sprintf("runs/%d-steps/%s%s.safetensors", e.trainer.recipe.Steps, run, suffix)
}

func (e *Executor) storeRecord(record *Record) error {
	note, err := json.Marshal(record)
	if err != nil {
		return fmt.Errorf("run %s: %w", record.Run, err)
	}
	file := tensor.File{Note: string(note), Tensors: map[string]tensor.Tensor{}}
	record.TestScores.store("test", file)
	record.NoisyTestScores.store("noisy_test", file)
	record.TrainScores.store("train", file)
	storeAlong(record.Along, file)
	storeObserved(record.Observed, file)
	return e.folder.WriteTensors(e.runFile(record.Run, ""), file)
}

// loadRecord fills in the record, if the folder holds it whole.
func (e *Executor) loadRecord(record *Record) bool {
	var stored Record
	file, err := e.folder.ReadTensors(e.runFile(record.Run, ""))
	if err == nil {
		err = json.Unmarshal([]byte(file.Note), &stored)
	}
	if err == nil && stored.Run != record.Run {
		err = fmt.Errorf("it holds run %s", stored.Run)
	}
	if !e.isWhole(record.Run, err) {
		return false
	}
	stored.TestScores, stored.NoisyTestScores = loadScores("test", file), loadScores("noisy_test", file)
	stored.TrainScores, stored.Along = loadScores("train", file), loadAlong(file)
	if stored.Observed = loadObserved(file); stored.Usable() && len(stored.Observed) < e.observationsBy(stored.Run, math.MaxInt) {
		return false
	}
	*record = stored
	return true
}

func (s Scores) store(set string, file tensor.File) {
	if s.Losses != nil {
		file.Tensors[set+".loss"] = tensor.Of(s.Losses)
	}
	if s.Predicted != nil {
		file.Tensors[set+".prediction"] = tensor.Of(s.Predicted)
	}
	if s.Wrong != nil {
		file.Tensors[set+".wrong"] = tensor.Of(s.Wrong)
	}
}

func loadScores(set string, file tensor.File) Scores {
	return Scores{valuesIn[float64](file, set+".loss"), valuesIn[int32](file, set+".prediction"), valuesIn[int32](file, set+".wrong")}
}

func valuesIn[T tensor.Element](file tensor.File, name string) []T {
	if t, ok := file.Tensors[name]; ok {
		return tensor.View[T](t)
	}
	return nil
}

// isWhole reports whether a run's file was read, and tells of one that is there but damaged.
func (e *Executor) isWhole(run Run, readErr error) bool {
	if readErr != nil && !errors.Is(readErr, fs.ErrNotExist) {
		e.notify("a file of run %s is damaged (%v), so the run is trained again", run, readErr)
	}
	return readErr == nil
}

func snapshotPrefix(step int) string { return fmt.Sprintf("step-%d.", step) }

func (e *Executor) namedSnapshots(path basePath) map[string]tensor.Tensor {
	byName := map[string]tensor.Tensor{}
	for i, variables := range path {
		maps.Copy(byName, e.trainer.network.named(snapshotPrefix(e.snapshots[i]), variables.value))
	}
	return byName
}

// pickSnapshots returns a file's first snapshots.
func (e *Executor) pickSnapshots(file tensor.File, count int) (snapshots [][]tensor.Tensor, err error) {
	snapshots = make([][]tensor.Tensor, min(count, len(e.snapshots)))
	for i := range snapshots {
		if snapshots[i], err = e.trainer.network.pick(snapshotPrefix(e.snapshots[i]), file.Tensors); err != nil {
			return nil, err
		}
	}
	return snapshots, nil
}

func (e *Executor) storeBasePath(run Run, path basePath) error {
	return e.folder.WriteTensors(e.runFile(run, "-weights"), tensor.File{Tensors: e.namedSnapshots(path)})
}

func (e *Executor) loadBasePath(run Run) (basePath, error) {
	file, err := e.folder.ReadTensors(e.runFile(run, "-weights"))
	if err != nil {
		return nil, err
	}
	snapshots, err := e.pickSnapshots(file, len(e.snapshots))
	path := newBasePath(len(snapshots))
	for i, variables := range snapshots {
		path[i].keep(variables, nil)
	}
	return path, err
}
