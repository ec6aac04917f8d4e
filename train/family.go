package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/ballast/ballast/internal/tensor"
)

var errBaseDiverged = errors.New("the base run diverged")

// family is the runs of one seed: a base run, and the others, which are compared with it.
type family struct {
	base   *Record
	others []*Record
	tasks  []task // The runs that the folder lacks, the base and then the longest first.
}

// basePath holds a base run's weights at each snapshot, as it reaches them.
// The runs that are compared with it train beside it, and need not wait for its end.
type basePath []*promise[[]tensor.Tensor]

func newBasePath(snapshots int) basePath {
	path := make(basePath, snapshots)
	for i := range path {
		path[i] = newPromise[[]tensor.Tensor]()
	}
	return path
}

// reached counts the snapshots that the base run has provided.
func (p basePath) reached() (count int) {
	for count < len(p) && p[count].isKept() {
		count++
	}
	return count
}

// task is a run that has to be trained.
type task struct {
	record     *Record // Where its result goes.
	base       basePath
	from       int         // The step at which its own training starts.
	checkpoint *checkpoint // Nil unless the run was begun before.

	received *promise[state] // A state of the base run to fork from; nil to start from scratch.
	owed     []fork          // The states that it must pass on, in order.
}

// plan loads the family's stored records and lists the rest as tasks.
func (e *Executor) plan(f *family) error {
	baseIsStored := e.loadRecord(f.base)
	if f.base.Diverged != nil {
		return nil
	}
	firstDraws := sync.OnceValue(e.trainer.order(f.base.Run.Seed).firstDraws)
	add := func(record *Record) (err error) {
		job := task{record: record}
		if job.checkpoint, err = e.loadCheckpoint(record.Run); job.checkpoint != nil {
			job.from = job.checkpoint.Step
			e.notify("resuming %s: run %s continues after step %d", e.folder.Path, record.Run, job.from)
		} else if record.Run.Change == Neighbor && e.stack == 1 { // A stack is fullest if its runs keep in step.
			job.from = min(firstDraws()[e.trainer.swap(record.Run).Removed], e.trainer.recipe.Steps)
		}
		f.tasks = append(f.tasks, job)
		return err
	}
	for _, record := range f.others {
		if !e.loadRecord(record) || baseIsStored && record.Usable() && record.BaseSHA256 != f.base.WeightsSHA256 {
			*record = Record{Run: record.Run}
			if err := add(record); err != nil {
				return err
			}
		}
	}
	slices.SortStableFunc(f.tasks, func(a, b task) int { return cmp.Compare(a.from, b.from) })

	if baseIsStored && (len(f.tasks) > 0 || e.job.isOneModel()) {
		_, err := e.loadBasePath(f.base.Run)
		baseIsStored = e.isWhole(f.base.Run, err)
	}
	if baseIsStored {
		return nil
	}
	*f.base = Record{Run: f.base.Run}
	others := f.tasks
	f.tasks = nil
	err := add(f.base)
	f.tasks = append(f.tasks, others...)
	return err
}

// startFamily hands the tasks to the workers as they come free.
func (e *Executor) startFamily(ctx context.Context, f *family, start func(task)) (path basePath, err error) {
	if len(f.tasks) == 0 {
		return nil, nil
	}
	if path = newBasePath(len(e.snapshots)); f.tasks[0].record != f.base {
		if path, err = e.loadBasePath(f.base.Run); err != nil {
			return nil, err
		}
	}
	tasks := f.tasks
	f.tasks = nil // Or the family would keep every fork's state alive.
	linkForks(tasks)
	for i, job := range tasks {
		job.base, tasks[i] = path, task{}
		if ctx.Err() != nil {
			break
		}
		start(job)
	}
	return path, nil
}

// settle blanks the runs of a diverged base, as how far each of them got depends on timing.
// It fails if a run was compared with a base run of other bits.
func (f *family) settle() error {
	for _, record := range f.others {
		if f.base.Diverged != nil {
			*record = Record{Run: record.Run, BaseDiverged: true}
		} else if record.Usable() && record.BaseSHA256 != f.base.WeightsSHA256 {
			return fmt.Errorf("run %s was compared with a base run of other bits than this folder's; the same command trains it again", record.Run)
		}
	}
	return nil
}
