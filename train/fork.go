package train

import (
	"context"
	"slices"
)

// fork is a base run's state at a step where a neighbour leaves it.
type fork struct {
	step  int
	state *promise[state]
}

// The base run hands at most this many states to its neighbours, so memory does not grow with their number.
const maxForksFromBase = 8

// linkForks lets each neighbour skip the steps in which it equals its base. Some get their state
// from the base run as it passes. Each of the others takes the state of the one before it, and
// replays the base run from there. The tasks are in order of their first step.
func linkForks(tasks []task) {
	var forking []*task
	for i := range tasks {
		if tasks[i].record.Run.Change == Neighbor && tasks[i].checkpoint == nil {
			forking = append(forking, &tasks[i])
		}
	}
	if forking == nil {
		return
	}
	base := &tasks[0]
	for chain := range slices.Chunk(forking, (len(forking)+maxForksFromBase-1)/maxForksFromBase) {
		for i, neighbor := range chain {
			giver, step := base, neighbor.from
			if i > 0 {
				giver, step = chain[i-1], chain[i-1].from
			} else if base.record.Run.Change != Base || base.from > step {
				continue // The base run will not pass that step.
			}
			neighbor.received = newPromise[state]()
			giver.owed = append(giver.owed, fork{step, neighbor.received})
		}
	}
}

// begin sets the state from which the task's own steps start.
func (r *running) begin(ctx context.Context) (err error) {
	t, run := r.trainer, r.record.Run
	switch {
	case r.checkpoint != nil:
		r.resume()
	case r.received != nil:
		countIn := r.pool.countOut()
		r.state, err = r.received.wait(ctx)
		countIn()
	default:
		r.state, err = t.start(run)
	}
	if err == nil {
		r.state, err = t.advance(ctx, r.state, t.chanceOf(Run{Seed: run.Seed, Change: Base}), r.from)
	}
	if err == nil {
		r.passOnForks()
	}
	return err
}

// passOnForks hands over the states that are due. A diverged state is due to all, and tells them so.
// It returns the step of the next fork.
func (r *running) passOnForks() (next int) {
	for len(r.owed) > 0 {
		if due := r.owed[0]; due.step > r.state.step && r.state.watch.calm() {
			return due.step
		}
		r.owed[0].state.keep(r.state, nil)
		r.owed[0], r.owed = fork{}, r.owed[1:]
	}
	return r.trainer.recipe.Steps
}
