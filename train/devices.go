package train

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/backend"
	"github.com/ballast/ballast/internal/fault"
)

var (
	chooseBackend   = backend.Choose // Tests stand in for several GPUs here.
	warnOfSlowBuild sync.Once
)

// openDevices returns one backend for each GPU, or the CPU's.
func openDevices(precision Precision, options Options) ([]*backend.Backend, error) {
	choice, err := chooseBackend(options.Backend, precision == TF32)
	if err != nil {
		return nil, err
	}
	onGo := choice.Devices[0].Label == backend.Go
	if precision == BFloat16 && onGo {
		return nil, fault.Input("--precision bfloat16 needs an XLA backend")
	}
	if options.Notify != nil && choice.Remark != "" {
		options.Notify(choice.Remark)
	}
	if options.Notify != nil && onGo && !backend.BuiltWithSIMD {
		warnOfSlowBuild.Do(func() {
			options.Notify("this binary was built without SIMD and trains many times slower; rebuild it with: GOEXPERIMENT=simd go build ./cmd/ballast")
		})
	}
	return choice.Devices, nil
}

// loadDevices chooses the stack and the workers, and puts the data on each device.
func (e *Executor) loadDevices(set *data.Set) error {
	devices, err := openDevices(e.trainer.recipe.Precision, e.options)
	if err != nil {
		return err
	}
	if in := e.options.in; in != nil { // A study's small parts take the GPUs in turn.
		devices = slices.Concat(devices[in.index%len(devices):], devices[:in.index%len(devices)])
	}
	if e.job.isOneModel() {
		devices = devices[:1]
	}
	if e.stack, err = e.trainer.stackSize(e.job, e.options.Stack, devices[0]); err != nil {
		return err
	}
	workers := runtime.GOMAXPROCS(0)
	e.cores = e.options.cores()
	if devices[0].IsGPU || e.stack > 1 { // One stack trains while the host deals with the other.
		workers = 2 * e.stack * len(devices)
	}
	workers, company := cmp.Or(e.options.Workers, workers), 1
	takeTurns := e.job.takesTurnsOn(devices[0])
	if takeTurns {
		const stacksForEachCore = 3 // With fewer under way, calls often find too few others waiting.
		if company = e.trainer.companySize(); company > 1 {
			workers = stacksForEachCore * company * e.cores
		} else if e.cores > 1 {
			workers = 2 * e.cores // The last runs then end together, and leave no core idle.
		}
	}
	if e.options.Workers, err = e.workersThatFit(set, devices[0], workers); err != nil {
		return err
	}
	if err := e.load(devices, set, company); err != nil {
		return err
	}
	if e.trainer = e.devices[0]; takeTurns {
		e.trainer.turns = e.pool.turns
	}
	return nil
}

// load empties the set's test part on the way, so that the training rows can have its memory.
func (e *Executor) load(devices []*backend.Backend, set *data.Set, company int) error {
	scramble := newScrambler(e.job.Scramble, set, e.trainer.split.Train, e.trainer.recipe)
	for _, device := range devices {
		loaded, err := e.trainer.on(device, set, scramble)
		if e.devices = append(e.devices, loaded); err != nil {
			return err
		}
	}
	if set.Test != nil {
		set.Test = &data.Examples{}
		e.collectData()
	}
	for _, t := range e.devices {
		if err := t.getReady(set, e.job, scramble, e.stack, company); err != nil {
			return err
		}
	}
	return nil
}

// collectData frees the examples that nothing holds any more. A command holds none, but a study keeps them for its other parts.
func (e *Executor) collectData() {
	if e.options.in == nil && (e.options.Folder != "" || e.options.Under != "") {
		runtime.GC()
	}
}

// probeDevices returns the first device's numerics, and drops the devices whose own are others.
func (e *Executor) probeDevices(ctx context.Context) (numerics string, err error) {
	hashes, failures := make([]string, len(e.devices)), make([]error, len(e.devices))
	var probing sync.WaitGroup
	for i, t := range e.devices {
		probing.Go(func() { hashes[i], failures[i] = t.numerics(ctx) })
	}
	probing.Wait()
	if err := cmp.Or(failures...); err != nil {
		return "", err
	}
	var alike []*trainer
	for i, t := range e.devices {
		if hashes[i] == hashes[0] {
			alike = append(alike, t)
		} else {
			e.notify("GPU %d is left out: its runs differ in their last bits from GPU 0's", i)
			t.free()
		}
	}
	e.devices = alike
	return hashes[0], nil
}

// numerics hashes the variables after the recipe's first steps.
func (t *trainer) numerics(ctx context.Context) (string, error) {
	base := Run{Seed: t.recipe.Seed, Change: Base}
	s, err := t.start(base)
	if err == nil {
		s, err = t.advance(ctx, s, t.chanceOf(base), min(2, t.stepper.capacity))
	}
	t.firstSteps = s
	return hashWeights(s.variables), err
}

// seats holds a device for each worker. Neighbouring seats share one, so that stacks fill.
func (e *Executor) seats() chan *trainer {
	seats := make(chan *trainer, e.options.Workers)
	for _, t := range e.devices {
		t.freeCores.Store(0)
	}
	for seat := range e.options.Workers {
		t := e.devices[seat/e.stack%len(e.devices)]
		if t.turns == nil || seat < e.cores {
			t.freeCores.Add(1)
		}
		seats <- t
	}
	return seats
}
