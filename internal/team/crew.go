package team

import (
	"time"

	"github.com/gomlx/compute/support/xsync"
)

// crew is the threads of all members but the first. They last for one call of a graph, with its loops.
type crew struct {
	orders map[int]chan func() result
	done   chan result
}

// muster returns what dismisses the crew, unless it is at work already.
func (c *crew) muster() (dismiss func()) {
	if c.orders != nil {
		return func() {}
	}
	c.orders, c.done = map[int]chan func() result{}, make(chan result, 1)
	return func() {
		for _, queue := range c.orders {
			close(queue)
		}
		c.orders = nil
	}
}

func (c *crew) order(member int, work func() result) {
	if c.orders[member] == nil {
		c.orders[member] = make(chan func() result, 1)
		go serve(c.orders[member], c.done)
	}
	c.orders[member] <- work
}

func serve(orders <-chan func() result, done chan<- result) {
	for work := <-orders; work != nil; {
		started := time.Now()
		done <- work()
		work = await(orders, time.Since(started))
	}
}

// await stays awake at first, as a thread that sleeps may wake on another core, away from its values.
// It does so for no longer than it has just worked: the thread that it waits for may have lost its core to another program.
func await[T result | func() result](from <-chan T, worked time.Duration) T {
	const longest = 2 * time.Millisecond
	for until := time.Now().Add(min(worked, longest)); len(from) == 0 && time.Now().Before(until); {
		xsync.CPUPause()
	}
	return <-from
}
