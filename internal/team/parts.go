package team

import (
	"slices"
	"strconv"

	"github.com/gomlx/compute"

	"github.com/ballast/ballast/internal/fault"
)

// part is the operations of one slot, as a program of their own.
type part struct {
	slot
	operations, inputs, outputs []*operation
	donate                      []bool // For each input.
	backend                     compute.Backend
	threads                     int
	program                     compute.Executable
}

// compile cuts a function into parts. It will be given these values.
func (r *recorder) compile(given []*operation) (_ *program, err error) {
	defer fault.Recover(&err)
	p := &program{given: given, outputs: r.outputs, crew: &r.team.crew}
	operations := r.needed()
	schedule(operations, len(r.team.members))
	operations = slices.DeleteFunc(operations, func(op *operation) bool { return op.cost == free })

	madeBy, readBy := map[*operation]*part{}, map[*operation][]*part{}
	for _, op := range operations {
		own := p.partAt(op.slot)
		madeBy[op], own.operations = own, append(own.operations, op)
		for _, source := range sources(op.inputs) {
			if madeBy[source] != own && !slices.Contains(readBy[source], own) {
				readBy[source], own.inputs, own.donate = append(readBy[source], own), append(own.inputs, source), append(own.donate, false)
			}
		}
	}
	p.shareThreads(r.team.members, r.isLoopBody)
	for _, op := range operations {
		isOutput := slices.Contains(p.outputs, op)
		if isOutput || readBy[op] != nil {
			madeBy[op].outputs = append(madeBy[op].outputs, op)
		}
		if !isOutput && !op.isUsedUp && readBy[op] != nil {
			p.planRelease(op, madeBy[op].backend, readBy[op])
		}
	}
	for i := 0; r.isLoopBody && i < len(r.parameters); i++ {
		if state := r.parameters[i]; readBy[state] != nil {
			p.planRelease(state, madeBy[p.outputs[i]].backend, readBy[state])
		}
	}
	for _, phase := range p.phases {
		for _, own := range phase {
			if own.control != nil {
				own.program = own.control.compile(own)
			} else {
				own.program = own.compile()
			}
			own.operations = nil
		}
	}
	return p, nil
}

func (p *program) partAt(at slot) *part {
	for i := 0; at.phase < len(p.phases) && i < len(p.phases[at.phase]); i++ {
		if own := p.phases[at.phase][i]; own.slot == at {
			return own
		}
	}
	return p.add(&part{slot: at})
}

func (p *program) add(own *part) *part {
	for len(p.phases) <= own.phase {
		p.phases = append(p.phases, nil)
	}
	p.phases[own.phase] = append(p.phases[own.phase], own)
	return own
}

// shareThreads divides them among each phase's parts, where an operation is large enough for several. Parts with one each share a
// backend, and so one pool of buffers, unless they are kept apart so that a loop's state stays in its owner's cache.
// The others need their own: a backend that is busy cuts operations in other places.
func (p *program) shareThreads(members []compute.Backend, keepApart bool) {
	const leastForSeveral = 1 << 18
	for _, phase := range p.phases {
		for _, own := range phase {
			own.backend, own.threads = members[0], 1
			if slices.ContainsFunc(own.operations, func(op *operation) bool { return op.shape.Size() >= leastForSeveral }) {
				own.threads = max(1, len(members)/len(phase))
			}
			if own.threads > 1 || keepApart {
				own.backend = members[own.member]
			}
		}
	}
}

// planRelease lets a value's last reader use it up. If that cannot, a later part is given it for nothing,
// as only so does a buffer return to its pool.
func (p *program) planRelease(op *operation, pool compute.Backend, readers []*part) {
	canTake := func(own *part) bool { return own.backend == pool && own.control == nil }
	last := slices.MaxFunc(readers, func(a, b *part) int { return a.phase - b.phase })
	if canTake(last) && !slices.ContainsFunc(readers, func(other *part) bool { return other != last && other.phase == last.phase }) {
		last.donate[slices.Index(last.inputs, op)] = true
		return
	}
	later := slices.Concat(p.phases[last.phase+1:]...)
	if !slices.ContainsFunc(later, canTake) {
		later = []*part{p.addIdlePart(last.phase+1, pool)}
	}
	taker := later[slices.IndexFunc(later, canTake)]
	taker.inputs, taker.donate = append(taker.inputs, op), append(taker.donate, true)
}

// addIdlePart adds one that only takes buffers back. The backend wants a result of every program.
func (p *program) addIdlePart(phase int, pool compute.Backend) *part {
	nothing := &operation{addTo: func(f function, _ []value) (value, error) { return f.Constant([]bool{false}) }}
	return p.add(&part{slot: slot{phase: phase}, outputs: []*operation{nothing}, backend: pool, threads: 1})
}

func (p *part) compile() compute.Executable {
	builder, values := p.backend.Builder("part"), map[*operation]value{}
	for i, input := range p.inputs {
		values[input] = must(builder.Main().Parameter(strconv.Itoa(i), input.shape, nil))
	}
	var added func([]*operation) []value
	added = func(operations []*operation) (list []value) {
		for _, op := range operations {
			if values[op] == nil {
				values[op] = must(op.addTo(builder.Main(), added(op.inputs)))
			}
			list = append(list, values[op])
		}
		return list
	}
	added(p.operations)
	compiled := must(must(builder, builder.Main().Return(added(p.outputs), nil)).Compile())
	if p.threads == 1 || slices.ContainsFunc(p.operations, func(op *operation) bool { return op.isLongSum }) {
		return compiled
	}
	return threaded{compiled, p.backend, p.threads}
}

// must is for where a panic is recovered, as GoMLX's own are.
func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}
