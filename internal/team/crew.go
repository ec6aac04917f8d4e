package team

import "github.com/gomlx/compute/support/xsync"

// spins is how long a member stays awake between phases, about a millisecond. One that sleeps may wake on another core, away from its values.
var spins = 200_000

// crew is the threads of all members but the first. They last for one call of a graph, with its loops.
type crew struct {
	orders map[int]*xsync.SpinChan[func() result]
	done   *xsync.SpinChan[result]
}

// muster returns what dismisses the crew, unless it is at work already.
func (c *crew) muster() (dismiss func()) {
	if c.orders != nil {
		return func() {}
	}
	c.orders, c.done = map[int]*xsync.SpinChan[func() result]{}, xsync.NewSpinChan[result](1).WithPauseIters(spins)
	return func() {
		for _, queue := range c.orders {
			queue.Close()
		}
		c.orders = nil
	}
}

func (c *crew) order(member int, work func() result) {
	if c.orders[member] == nil {
		queue, done := xsync.NewSpinChan[func() result](1).WithPauseIters(spins), c.done
		c.orders[member] = queue
		go func() {
			for next, isOpen := queue.Receive(); isOpen; next, isOpen = queue.Receive() {
				done.Send(next())
			}
		}()
	}
	c.orders[member].Send(work)
}
