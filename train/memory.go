package train

import (
	"runtime"

	"github.com/pbnjay/memory"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/backend"
	"github.com/ballast/ballast/internal/fault"
)

const gigabyte = 1e9

// This is never touched, so it takes no memory. Without it a small job's heap is so small that the collector runs all the time.
var headroom = make([]byte, 32<<20)

func (t *trainer) weightBytes() float64 {
	return float64(t.network.parameterCount()) * float64(graphTypes[t.recipe.DType].Size())
}

// stateBytes counts a state before and after a call, on the host and the device, beside gradients and garbage.
func (t *trainer) stateBytes() float64 { return t.weightBytes() * float64(10+4*len(t.stages)) }

// bytesPerRun assumes that half of what a forward pass computes is kept for the backward pass.
func (t *trainer) bytesPerRun() float64 {
	return t.stateBytes() + t.network.activationBytes/2 + 4*t.network.largestActivation
}

// workersThatFit lowers the worker count to what the host's memory holds, and refuses a recipe of
// which not even one stack fits: an allocation that fails would kill the process.
// A GPU reports its own lack of memory as an error.
func (e *Executor) workersThatFit(set *data.Set, device *backend.Backend, wanted int) (int, error) {
	runtime.KeepAlive(headroom)
	t := e.trainer
	perRun, shared := t.bytesPerRun(), 2*t.weightBytes()*float64(len(e.snapshots))
	if device.IsGPU {
		perRun = t.stateBytes()
	}
	pixelBytes := 1
	if e.job.Scramble == GaussianPixels {
		pixelBytes = 4
	}
	for _, examples := range []*data.Examples{set.Train, set.Test} {
		if examples != nil {
			shared += 2 * float64(pixelBytes*len(examples.Pixels)+8*len(examples.Values))
		}
	}
	switch needed, total := shared+float64(e.stack)*perRun, float64(memory.TotalMemory()); {
	case total == 0: // Unknown on this system.
		return wanted, nil
	case needed > total:
		return 0, fault.Input("--model %s with --batch-size %d needs about %.1f GB of memory, and this machine has %.1f GB",
			t.recipe.Model, t.recipe.BatchSize, needed/gigabyte, total/gigabyte)
	case e.options.in != nil && e.job.logsEpochs(): // The other runs may each be of another part, with its own data.
		return min(wanted, e.stack*int(total/needed)), nil
	default:
		return min(wanted, int((total-shared)/perRun)), nil
	}
}

func (e *Executor) checkRecordsFit(runs int) error {
	const bytesPerScore = 12
	scores := e.trainer.recipe.TestSize
	if e.job.Subset > 0 {
		scores += 2 * len(e.trainer.split.Train)
	}
	needed, total := float64(runs)*float64(scores)*bytesPerScore, float64(memory.TotalMemory())
	if total > 0 && needed > total/2 {
		return fault.Input("the scores of %d runs need %.1f GB, over half of this machine's memory: "+
			"ask for fewer runs or a smaller --test-size", runs, needed/gigabyte)
	}
	return nil
}

// Estimate checks a recipe against the data, and returns roughly the seconds that one core needs for
// a run, and the training set's size in a stability audit. It trains nothing.
func Estimate(set *data.Set, recipe Recipe) (seconds float64, trainSize int, err error) {
	t, err := newTrainer(set, recipe, Job{Coupled: true})
	if err != nil {
		return 0, 0, err
	}
	lens := &Lens{trainer: t}
	return float64(t.recipe.Steps)*lens.Cost(t.recipe.BatchSize) + lens.Cost(t.recipe.TestSize)/3, t.recipe.TrainSize, nil
}
