package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/internal/runfolder"
	"github.com/ballast/ballast/internal/stats"
)

// Options say where runs are done and kept. Only Backend and Stack change a result, and only in its last bits.
// The zero value uses the best backend at hand, keeps nothing on disk and prints nothing.
type Options struct {
	Backend string // auto, go, xla:cpu, xla:cuda or xla:PATH.
	Workers int    // Runs that compute at a time. 0 fills the cores or the GPUs, as far as memory allows.
	Stack   int    // Runs in one graph, on XLA. 0 stacks an audit's small models on a GPU.
	// Folder is the run folder. If it is empty and Under is not, one is made there, named after the recipe.
	Folder, Under string
	Shard         Shard
	// Progress and Notify are never called by two goroutines at once.
	Progress func(Progress)
	Notify   func(message string)

	in *membership // Set for the parts of a study.
}

// Executor does a job's runs side by side, and keeps each in the run folder as it ends.
type Executor struct {
	trainer      *trainer // The first of devices.
	devices      []*trainer
	stack, cores int
	job          Job
	options      Options
	header       Header
	manifest     runfolder.Manifest
	snapshots    []int
	observed     []int
	pool         *pool
	hasTurn      bool
	folder       *runfolder.Folder
	guessingLoss float64
	rows         int  // In the training file.
	heldOut      bool // The test rows come from the training file.
}

const snapshotsAlongTheWay = 10

// NewExecutor checks the recipe against the data and the machine, and compiles it.
// It touches no folder yet. Close it when done.
func NewExecutor(ctx context.Context, set *data.Set, recipe Recipe, job Job, options Options) (*Executor, error) {
	if err := cmp.Or(notNegative("workers", options.Workers), options.checkShard(), job.Swapping.Check()); err != nil {
		return nil, err
	}
	set = new(*set) // For load to change.
	t, err := newTrainer(set, recipe, job)
	if err != nil {
		return nil, err
	}
	if job.Swapping.Kind == Worst {
		if t.swaps, err = worstSwaps(ctx, set, recipe, job.Neighbors, options); err != nil {
			return nil, err
		}
	}
	if t.forcedLate = job.Swapping.At == Late; job.Swapping.At != "" {
		t.forced = t.forcedPositions()
	}
	e := &Executor{trainer: t, job: job, options: options, snapshots: []int{t.recipe.Steps}, rows: set.Train.Len(), heldOut: set.Test == nil, pool: options.pool()}
	if e.observed, err = job.Observer.steps(t.recipe); err != nil {
		return nil, err
	}
	if job.Coupled {
		e.snapshots = slices.Compact(stats.EvenSteps(t.recipe.Steps, snapshotsAlongTheWay))
	}
	if err := e.takeTurn(ctx); err != nil {
		return nil, err
	}
	if err = e.vetOnce(ctx, set); err == nil {
		err = e.loadDevices(set)
	}
	if err == nil {
		e.guessingLoss, err = e.trainer.guessingLoss(set), e.describe(ctx, set)
	}
	if err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

// Close releases the device's memory and the run folder.
func (e *Executor) Close() error {
	e.endTurn()
	for _, t := range e.devices {
		t.free()
	}
	return e.folder.Close()
}

// Split returns the rows' roles.
func (e *Executor) Split() *data.Split { return e.trainer.split }

// Labels returns the label that each row of the training file is trained under.
func (e *Executor) Labels() []int32 { return e.trainer.labels }

// Seen returns the places in Split.Train of the rows that a seed trains on, in a job with a Subset.
func (e *Executor) Seen(seed uint64) []int32 { return e.trainer.subset(seed) }

// Snapshots returns the steps after which runs are compared with their base. The last is the run's end.
func (e *Executor) Snapshots() []int { return slices.Clone(e.snapshots) }

// Layers names the model's layers.
func (e *Executor) Layers() []string { return e.trainer.network.layers() }

func (e *Executor) notify(format string, args ...any) {
	if e.options.Notify != nil {
		e.options.Notify(fmt.Sprintf(format, args...))
	}
}

// Execute returns a record for each run, and trains those that the folder does not hold.
// The list must have the Base run of each of its seeds. A run that diverges is no error: its record says so.
// A shard returns no records, and the error is a *ShardDone once its share is stored.
func (e *Executor) Execute(ctx context.Context, runs []Run) ([]Record, error) {
	records, _, err := e.execute(ctx, runs)
	return records, err
}

// execute also returns the last seed's base path, if it was trained or loaded.
func (e *Executor) execute(ctx context.Context, runs []Run) (records []Record, last basePath, err error) {
	if err := e.checkRecordsFit(len(runs)); err != nil {
		return nil, nil, err
	}
	records = make([]Record, len(runs))
	families, err := e.groupBySeed(runs, records)
	if err != nil {
		return nil, nil, err
	}
	if err := e.openFolder(); err != nil {
		return nil, nil, err
	}
	if err := e.takeTurn(ctx); err != nil {
		return nil, nil, err
	}
	families = e.options.Shard.shareOf(families)
	progress, wanted := &progressCounter{report: e.options.Progress}, 0
	for _, f := range families {
		if err := e.plan(f); err != nil {
			return nil, nil, err
		}
		progress.expect(f.tasks, e.trainer.recipe.Steps)
		wanted += 1 + len(f.others)
	}
	if stored := wanted - progress.Runs; stored > 0 && e.options.in == nil {
		e.notify("resuming %s: %d of %d runs are done", e.folder.Path, stored, wanted)
	}
	progress.add(0, 0)
	seats := e.seats()

	// A task waits only for tasks started before it, so this cannot deadlock.
	workers, working := errgroup.WithContext(ctx)
	for _, f := range families {
		if last, err = e.startFamily(working, f, func(job task) {
			e.start(working, workers, func() error {
				device := <-seats
				defer func() { seats <- device }()
				return e.perform(working, device, job, progress)
			})
		}); err != nil {
			workers.Go(func() error { return err })
			break
		}
	}
	e.endTurn()
	if err := cmp.Or(workers.Wait(), ctx.Err()); err != nil {
		return nil, nil, err
	}
	if e.options.Shard.Count > 0 {
		return nil, nil, &ShardDone{e.options.Shard, progress.Runs, e.folder.Path}
	}
	for _, f := range families {
		if err := f.settle(); err != nil {
			return nil, nil, err
		}
	}
	return records, last, nil
}

func (e *Executor) groupBySeed(runs []Run, records []Record) (families []*family, err error) {
	bySeed, seen := map[uint64]*family{}, map[Run]bool{}
	for i, run := range runs {
		known := slices.Contains([]Change{Base, Identical, Neighbor, Nudge, Reorder, Reseed}, run.Change)
		if !known || seen[run] || run.Draw < 0 || run.Change == Base && run.Draw > 0 || run.Change != Base && !e.job.Coupled ||
			run.Change == Neighbor && run.Draw >= e.job.Neighbors {
			return nil, fault.Input("run %s is listed twice, or cannot be done in this job", run)
		}
		seen[run], records[i].Run = true, run
		if bySeed[run.Seed] == nil {
			bySeed[run.Seed] = &family{}
			families = append(families, bySeed[run.Seed])
		}
		if f := bySeed[run.Seed]; run.Change == Base {
			f.base = &records[i]
		} else {
			f.others = append(f.others, &records[i])
		}
	}
	for _, f := range families {
		if f.base == nil {
			return nil, fault.Input("run %s is listed without its base run", f.others[0].Run)
		}
	}
	return families, nil
}
