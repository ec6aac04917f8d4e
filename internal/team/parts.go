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
	p := &program{given: given, outputs: r.outputs}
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
	p.shareThreads(r.team.members)
	for _, op := range operations {
		isOutput := slices.Contains(p.outputs, op)
		if isOutput || readBy[op] != nil {
			madeBy[op].outputs = append(madeBy[op].outputs, op)
		}
		if !isOutput && readBy[op] != nil {
			p.planRelease(op, madeBy[op], readBy[op])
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
	for len(p.phases) <= at.phase {
		p.phases = append(p.phases, nil)
	}
	phase := p.phases[at.phase]
	if i := slices.IndexFunc(phase, func(other *part) bool { return other.slot == at }); i >= 0 {
		return phase[i]
	}
	p.phases[at.phase] = append(phase, &part{slot: at})
	return p.phases[at.phase][len(phase)]
}

// shareThreads divides them among each phase's parts. Parts with one each share a backend, and so one pool of buffers.
// The others need their own: a backend that is busy cuts operations in other places.
func (p *program) shareThreads(members []compute.Backend) {
	for _, phase := range p.phases {
		for _, own := range phase {
			if own.backend, own.threads = members[0], max(1, len(members)/len(phase)); own.threads > 1 {
				own.backend = members[own.member]
			}
		}
	}
}

// planRelease lets a value's last reader use it up. If that cannot, a later part is given it for nothing,
// as only so does a buffer return to its pool.
func (p *program) planRelease(op *operation, maker *part, readers []*part) {
	canTake := func(own *part) bool { return own.backend == maker.backend && own.control == nil }
	last := slices.MaxFunc(readers, func(a, b *part) int { return a.phase - b.phase })
	if canTake(last) && !slices.ContainsFunc(readers, func(other *part) bool { return other != last && other.phase == last.phase }) {
		last.donate[slices.Index(last.inputs, op)] = true
		return
	}
	for _, phase := range p.phases[last.phase+1:] {
		if i := slices.IndexFunc(phase, canTake); i >= 0 {
			phase[i].inputs, phase[i].donate = append(phase[i].inputs, op), append(phase[i].donate, true)
			return
		}
	}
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
