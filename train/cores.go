package train

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
)

// shareOut calls work for each number below count, in order: here, and on any other core for as long as no run needs it.
// The first error ends the context that work is given.
func (s *scorer) shareOut(given context.Context, count int, work func(context.Context, int) error) error {
	ctx, fail := context.WithCancelCause(given)
	defer fail(nil)
	var taken atomic.Int64
	var helpers sync.WaitGroup
	var doNext func() bool
	doNext = func() bool {
		number := int(taken.Add(1)) - 1
		if number >= count || ctx.Err() != nil {
			return false
		}
		if free := s.freeCores.Load(); free > 0 && number < count-1 && s.freeCores.CompareAndSwap(free, free-1) {
			helpers.Go(func() {
				defer s.freeCores.Add(1)
				for isFree := true; isFree && doNext(); {
					isFree = s.freeCores.Load() >= 0
				}
			})
		}
		if err := work(ctx, number); err != nil {
			fail(err)
		}
		return true
	}
	for more := true; more; {
		more = doNext()
	}
	helpers.Wait()
	return cmp.Or(given.Err(), context.Cause(ctx))
}

// turns lets as many goroutines compute as it has room for. A nil one lets them all.
type turns chan struct{}

func (t turns) take() {
	if t != nil {
		t <- struct{}{}
	}
}

func (t turns) end() {
	if t != nil {
		<-t
	}
}
