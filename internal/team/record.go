package team

import (
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/shapes"
)

type (
	function = compute.Function
	value    = compute.Value
)

// cost is free for a constant or a view. Each part that needs one makes its own.
type cost bool

const free, costly cost = false, true

// operation is one node of a graph, in a form that can be added to another.
type operation struct {
	inputs    []*operation
	shape     shapes.Shape
	cost      cost
	addTo     func(f function, inputs []value) (value, error) // Nil for a parameter, a control and a control's result.
	control   *control
	isLongSum bool
	isUsedUp  bool // By the loop that starts from it.
	owner     owner
	slot      slot
}

// sources are the given values, with each free one replaced by what it is made from.
func sources(values []*operation) (found []*operation) {
	for _, op := range values {
		if op.cost == free {
			found = append(found, sources(op.inputs)...)
		} else {
			found = append(found, op)
		}
	}
	return found
}

// recorder notes a function's operations as it passes them on.
type recorder struct {
	function
	team                            *Team
	parameters, operations, outputs []*operation
	isLoopBody                      bool
}

func (r *recorder) lookUp(values []value) (found []*operation) {
	for _, v := range values {
		if r.team.noted[v] == nil {
			r.team.noted[v], r.team.hasOther = &operation{}, true
		}
		found = append(found, r.team.noted[v])
	}
	return found
}

func (r *recorder) add(op *operation) *operation {
	r.operations = append(r.operations, op)
	return op
}

func (r *recorder) note(cost cost, addTo func(function, []value) (value, error), inputs ...value) (value, error) {
	result, err := addTo(r.function, inputs)
	if err != nil || r.team.noted[result] != nil { // The backend makes equal operations one.
		return result, err
	}
	shape, err := r.Shape(result)
	r.team.noted[result] = r.add(&operation{inputs: r.lookUp(inputs), shape: shape, cost: cost, addTo: addTo})
	return result, err
}

func (r *recorder) view(apply func(function, value) (value, error), x value) (value, error) {
	return r.note(free, func(f function, in []value) (value, error) { return apply(f, in[0]) }, x)
}

func (r *recorder) unary(apply func(function, value) (value, error), x value) (value, error) {
	return r.note(costly, func(f function, in []value) (value, error) { return apply(f, in[0]) }, x)
}

func (r *recorder) binary(apply func(function, value, value) (value, error), x, y value) (value, error) {
	return r.note(costly, func(f function, in []value) (value, error) { return apply(f, in[0], in[1]) }, x, y)
}

func (r *recorder) withAxes(apply func(function, value, ...int) (value, error), x value, axes []int) (value, error) {
	return r.unary(func(f function, x value) (value, error) { return apply(f, x, axes...) }, x)
}

// sum looks out for a long one to one number, which threads would split. It stays on one thread, as the
// other order often gives the same number, and so no trial can show that it always does.
func (r *recorder) sum(apply func(function, value, ...int) (value, error), x value, axes []int) (value, error) {
	const splitFrom = 1 << 16
	total, err := r.withAxes(apply, x, axes)
	if err == nil && must(r.Shape(total)).Size() == 1 && must(r.Shape(x)).Size() >= splitFrom {
		r.team.noted[total].isLongSum, r.team.hasLongSum = true, true
	}
	return total, err
}

// computedHere copies the values that have no buffer of their own, and of this function's making.
func (r *recorder) computedHere(values []value) []*operation {
	found := r.lookUp(values)
	for i, op := range found {
		if op.cost == free || !slices.Contains(r.operations, op) || slices.Contains(found[:i], op) {
			found[i] = r.copyOf(op)
		}
	}
	return found
}

func (r *recorder) copyOf(op *operation) *operation {
	return r.add(&operation{inputs: []*operation{op}, shape: op.shape, cost: costly, addTo: func(f function, in []value) (value, error) { return f.Identity(in[0]) }})
}

// needed leaves out the operations that no output depends on.
func (r *recorder) needed() []*operation {
	isNeeded := map[*operation]bool{}
	for _, output := range r.outputs {
		isNeeded[output] = true
	}
	for _, op := range slices.Backward(r.operations) {
		for i := 0; isNeeded[op] && i < len(op.inputs); i++ {
			isNeeded[op.inputs[i]] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(r.operations), func(op *operation) bool { return !isNeeded[op] })
}

func (r *recorder) Parameter(name string, shape shapes.Shape, sharding *compute.ShardingSpec) (value, error) {
	parameter, err := r.function.Parameter(name, shape, sharding)
	op := &operation{shape: shape, cost: costly}
	r.team.noted[parameter], r.parameters = op, append(r.parameters, op)
	return parameter, err
}

func (r *recorder) Return(outputs []value, shardings []*compute.ShardingSpec) error {
	r.outputs = r.computedHere(outputs)
	return r.function.Return(outputs, shardings)
}

// SchedulingBarrier is how Place names a value.
func (r *recorder) SchedulingBarrier(x value, _ ...value) (value, error) {
	r.lookUp([]value{x})[0].owner = ownerOf(r.team.placing, len(r.team.members))
	return x, nil
}
