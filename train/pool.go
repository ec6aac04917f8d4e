package train

import (
	"cmp"
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
)

// pool shares the machine between the executors of a study.
type pool struct {
	// turn is held from loading an executor's data until its last run has started, so the parts
	// that are waiting hold no memory.
	turn *semaphore.Weighted
	// Each run takes the share of the machine that its executor's worker count gives it.
	machine *semaphore.Weighted
	// turns has room for as many calls as there are cores, for the jobs that have more runs under way.
	turns turns
	// computing counts the runs that are under way and not waiting for another.
	computing atomic.Int64
	vetted    map[string]bool // Custom recipes that have passed. The turn guards it.
}

const wholeMachine = 1 << 40

// pool returns that of the study which the options come from, or else a new one.
func (o Options) pool() *pool {
	if o.in != nil {
		return o.in.study.pool
	}
	return &pool{turn: semaphore.NewWeighted(1), machine: semaphore.NewWeighted(wholeMachine), turns: make(turns, o.cores()), vetted: map[string]bool{}}
}

func (o Options) cores() int {
	all := runtime.GOMAXPROCS(0)
	return max(1, min(all, cmp.Or(o.Workers, all)))
}

func (p *pool) countIn() (undo func()) {
	p.computing.Add(1)
	return func() { p.computing.Add(-1) }
}

func (p *pool) countOut() (undo func()) {
	p.computing.Add(-1)
	return func() { p.computing.Add(1) }
}

func (e *Executor) takeTurn(ctx context.Context) error {
	if e.hasTurn {
		return nil
	}
	err := e.pool.turn.Acquire(ctx, 1)
	e.hasTurn = err == nil
	return err
}

func (e *Executor) endTurn() {
	if e.hasTurn {
		e.pool.turn.Release(1)
	}
	e.hasTurn = false
}

// start runs work in the group once a worker is free. It starts nothing if ctx ends first.
func (e *Executor) start(ctx context.Context, group *errgroup.Group, work func() error) {
	share := wholeMachine / int64(e.options.Workers)
	if e.pool.machine.Acquire(ctx, share) == nil {
		group.Go(func() error {
			defer e.pool.machine.Release(share)
			return work()
		})
	}
}
