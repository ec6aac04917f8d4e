package team

import (
	"cmp"
	"time"

	"github.com/gomlx/compute"

	"github.com/ballast/ballast/internal/fault"
)

// program is a function that has been cut up.
type program struct {
	compute.Executable // Nil: GoMLX only executes and finalizes it.
	given, outputs     []*operation
	phases             [][]*part
	crew               *crew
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

type result struct {
	of      *part
	outputs []compute.Buffer
	err     error
}

// Execute only reads its inputs, but for a loop's body, which uses up its state.
func (p *program) Execute(inputs []compute.Buffer, _ []bool, _ compute.DeviceNum) (_ []compute.Buffer, err error) {
	held := buffers{}.keep(p.given, inputs)
	run := func(own *part) (r result) {
		defer fault.Recover(&r.err)
		r.of = own
		r.outputs, r.err = own.program.Execute(held.of(own.inputs), own.donate, 0)
		return r
	}

	defer p.crew.muster()()
	for _, phase := range p.phases {
		var results []result
		started := time.Now()
		for _, own := range phase {
			if own.member > 0 {
				p.crew.order(own.member, func() result { return run(own) })
			}
		}
		for _, own := range phase {
			if own.member == 0 {
				results = append(results, run(own))
			}
		}
		for worked := time.Since(started); len(results) < len(phase); {
			results = append(results, await(p.crew.done, worked))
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
