package team

import (
	"slices"

	"github.com/gomlx/compute"
)

// control is a loop or a choice. The first member directs it, and the whole team computes its closures.
type control struct {
	closures                     []*recorder
	arguments, captured, results []*operation
	direct                       func(call closureCall, arguments []compute.Buffer) (results []compute.Buffer)
}

// closureCall only reads its arguments, unless they are those of a loop's body.
type closureCall func(closure int, arguments ...compute.Buffer) []compute.Buffer

func (op *operation) isResult() bool { return len(op.inputs) == 1 && op.inputs[0].control != nil }

func (r *recorder) Closure() (function, error) {
	closure, err := r.function.Closure()
	return &recorder{function: closure, team: r.team}, err
}

// While uses up a copy of the state. That comes from the first member's pool, to which the results will return.
func (r *recorder) While(condition, body function, state ...value) ([]value, error) {
	c := &control{closures: []*recorder{condition.(*recorder), body.(*recorder)}}
	c.direct = func(call closureCall, state []compute.Buffer) []compute.Buffer {
		for isTrue(call(0, state...)[0]) {
			state = call(1, state...)
		}
		return state
	}
	starts := r.lookUp(state)
	for _, start := range starts {
		own := r.copyOf(start)
		own.owner, own.isUsedUp, c.arguments = everybody, true, append(c.arguments, own)
	}
	results := r.noteControl(c, must(r.function.While(c.closures[0].function, c.closures[1].function, state...)))
	c.closures[1].isLoopBody = true
	for i, start := range starts { // Each part of the state stays with its owner.
		c.closures[1].parameters[i].owner, c.results[i].owner = start.owner, start.owner
	}
	return results, nil
}

func (r *recorder) If(condition value, ifTrue, ifFalse function) ([]value, error) {
	c := &control{closures: []*recorder{ifTrue.(*recorder), ifFalse.(*recorder)}, arguments: r.computedHere([]value{condition})}
	c.direct = func(call closureCall, condition []compute.Buffer) []compute.Buffer {
		if isTrue(condition[0]) {
			return call(0)
		}
		return call(1)
	}
	return r.noteControl(c, must(r.function.If(condition, c.closures[0].function, c.closures[1].function))), nil
}

// Sort is not noted, but the backend takes only its own functions.
func (r *recorder) Sort(comparator function, axis int, isStable bool, values ...value) ([]value, error) {
	return r.function.Sort(comparator.(*recorder).function, axis, isStable, values...)
}

func isTrue(condition compute.Buffer) bool { return must(condition.Data()).([]bool)[0] }

func (r *recorder) noteControl(c *control, results []value) []value {
	for _, closure := range c.closures {
		isListed := map[*operation]bool{}
		for _, op := range slices.Concat(closure.parameters, closure.operations, c.captured) {
			isListed[op] = true
		}
		for _, op := range closure.needed() {
			for _, source := range sources(op.inputs) {
				if !isListed[source] {
					isListed[source], c.captured = true, append(c.captured, source)
				}
			}
		}
	}
	op := r.add(&operation{inputs: slices.Concat(c.arguments, c.captured), cost: costly, control: c, owner: everybody})
	for _, v := range results {
		r.team.noted[v] = r.add(&operation{inputs: []*operation{op}, shape: must(r.Shape(v)), cost: costly})
	}
	c.results = r.lookUp(results)
	return results
}

// directed is a control as the program of its part.
type directed struct {
	compute.Executable // Nil.
	*part
	closures []*program
}

func (c *control) compile(own *part) compute.Executable {
	d := directed{part: own}
	for _, closure := range c.closures {
		d.closures = append(d.closures, must(closure.compile(slices.Concat(closure.parameters, c.captured))))
	}
	c.closures = nil
	return d
}

func (d directed) Execute(inputs []compute.Buffer, _ []bool, _ compute.DeviceNum) ([]compute.Buffer, error) {
	c, held := d.control, buffers{}.keep(d.inputs, inputs)
	held.keep(c.results, c.direct(func(closure int, arguments ...compute.Buffer) []compute.Buffer {
		return must(d.closures[closure].Execute(slices.Concat(arguments, held.of(c.captured)), nil, 0))
	}, held.of(c.arguments)))
	return held.of(d.outputs), nil
}

func (d directed) Finalize() {
	for _, closure := range d.closures {
		closure.Finalize()
	}
}
