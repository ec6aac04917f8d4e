package backend

import (
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/shapes"
)

// lean is the Go backend without the operations that change nothing. That backend executes every
// node as it is given, and copies a value for an identity; a small step has more such nodes than any other kind.
type lean struct{ compute.Backend }

func leanIfGo(b compute.Backend) compute.Backend {
	if IsGo(b) {
		return lean{b}
	}
	return b
}

func (b lean) Builder(name string) compute.Builder {
	builder := &leanBuilder{Builder: b.Backend.Builder(name), unshaped: map[compute.Value]compute.Value{}}
	builder.main = &leanFunction{builder.Builder.Main(), builder}
	return builder
}

type leanBuilder struct {
	compute.Builder
	main     *leanFunction
	unshaped map[compute.Value]compute.Value // What each reshaped value was made from.
}

func (b *leanBuilder) Main() compute.Function { return b.main }

type leanFunction struct {
	compute.Function
	builder *leanBuilder
}

func (f *leanFunction) Identity(x compute.Value) (compute.Value, error) { return x, nil }

func (f *leanFunction) OptimizationBarrier(values ...compute.Value) ([]compute.Value, error) {
	return values, nil
}

func (f *leanFunction) Reshape(x compute.Value, dimensions ...int) (compute.Value, error) {
	if source, isReshaped := f.builder.unshaped[x]; isReshaped {
		x = source
	}
	if shape, err := f.Shape(x); err != nil || slices.Equal(shape.Dimensions, dimensions) {
		return x, err
	}
	reshaped, err := f.Function.Reshape(x, dimensions...)
	f.builder.unshaped[reshaped] = x
	return reshaped, err
}

func (f *leanFunction) BroadcastInDim(x compute.Value, to shapes.Shape, axes []int) (compute.Value, error) {
	if to.IsScalar() {
		return x, nil
	}
	return f.Function.BroadcastInDim(x, to, axes)
}

// Return gives a repeated output a node of its own, which the backend needs.
func (f *leanFunction) Return(outputs []compute.Value, shardings []*compute.ShardingSpec) (err error) {
	distinct := slices.Clone(outputs)
	for i, output := range outputs {
		if slices.Contains(outputs[:i], output) {
			if distinct[i], err = f.Function.Identity(output); err != nil {
				return err
			}
		}
	}
	return f.Function.Return(distinct, shardings)
}

func (f *leanFunction) Closure() (compute.Function, error) {
	closure, err := f.Function.Closure()
	return &leanFunction{closure, f.builder}, err
}

// The backend takes only its own functions.
func own(f compute.Function) compute.Function {
	if wrapped, isWrapped := f.(*leanFunction); isWrapped {
		return wrapped.Function
	}
	return f
}

func (f *leanFunction) While(condition, body compute.Function, state ...compute.Value) ([]compute.Value, error) {
	return f.Function.While(own(condition), own(body), state...)
}

func (f *leanFunction) If(condition compute.Value, ifTrue, ifFalse compute.Function) ([]compute.Value, error) {
	return f.Function.If(condition, own(ifTrue), own(ifFalse))
}

func (f *leanFunction) Sort(comparator compute.Function, axis int, isStable bool, values ...compute.Value) ([]compute.Value, error) {
	return f.Function.Sort(own(comparator), axis, isStable, values...)
}
