package team

import (
	"cmp"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/support/xsync"

	"github.com/ballast/ballast/internal/fault"
)

// program is a function that has been cut up.
type program struct {
	compute.Executable // Nil: GoMLX only executes and finalizes it.
	given, outputs     []*operation
	phases             [][]*part
}

// buffers holds the values that pass between parts.
type buffers map[*operation]compute.Buffer

func (b buffers) of(values []*operation) (list []compute.Buffer) {
	for _, op := range values {
		list = append(list, b[op])
	}
	return list
}

func (b buffers) keep(values []*operation, list []compute.Buffer) buffers {
	for i, buffer := range list {
		b[values[i]] = buffer
	}
	return b
}

// spins is how long a member stays awake between phases, about a millisecond. One that sleeps may wake on another core, away from its images.
var spins = 200_000

type result struct {
	of      *part
	outputs []compute.Buffer
	err     error
}

// Execute only reads its inputs.
func (p *program) Execute(inputs []compute.Buffer, _ []bool, _ compute.DeviceNum) (_ []compute.Buffer, err error) {
	held := buffers{}.keep(p.given, inputs)
	run := func(own *part) (r result) {
		defer fault.Recover(&r.err)
		r.of = own
		r.outputs, r.err = own.program.Execute(held.of(own.inputs), own.donate, 0)
		return r
	}

	done, orders := xsync.NewSpinChan[result](1).WithPauseIters(spins), map[int]*xsync.SpinChan[*part]{}
	order := func(own *part) {
		if orders[own.member] == nil {
			queue := xsync.NewSpinChan[*part](1).WithPauseIters(spins)
			orders[own.member] = queue
			go func() {
				for next, isOpen := queue.Receive(); isOpen; next, isOpen = queue.Receive() {
					done.Send(run(next))
				}
			}()
		}
		orders[own.member].Send(own)
	}
	defer func() {
		for _, queue := range orders {
			queue.Close()
		}
	}()

	for _, phase := range p.phases {
		var results []result
		for _, own := range phase {
			if own.member > 0 {
				order(own)
			}
		}
		for _, own := range phase {
			if own.member == 0 {
				results = append(results, run(own))
			}
		}
		for len(results) < len(phase) {
			r, _ := done.Receive()
			results = append(results, r)
		}
		for _, r := range results {
			if err = cmp.Or(err, r.err); err == nil {
				held.keep(r.of.outputs, r.outputs)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return held.of(p.outputs), nil
}

func (p *program) Finalize() {
	for _, phase := range p.phases {
		for _, own := range phase {
			own.program.Finalize()
		}
	}
}
