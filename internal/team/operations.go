package team

import (
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
)

// These are the operations that the built-in models train with. A graph that has any other is not cut up.

func (r *recorder) Constant(flat any, dimensions ...int) (value, error) {
	return r.note(free, func(f function, _ []value) (value, error) { return f.Constant(flat, dimensions...) })
}

func (r *recorder) Iota(shape shapes.Shape, axis int) (value, error) {
	return r.note(free, func(f function, _ []value) (value, error) { return f.Iota(shape, axis) })
}

func (r *recorder) Reshape(x value, dimensions ...int) (value, error) {
	return r.view(func(f function, x value) (value, error) { return f.Reshape(x, dimensions...) }, x)
}

func (r *recorder) Slice(x value, starts, limits, strides []int) (value, error) {
	return r.view(func(f function, x value) (value, error) { return f.Slice(x, starts, limits, strides) }, x)
}

func (r *recorder) BroadcastInDim(x value, to shapes.Shape, axes []int) (value, error) {
	return r.view(func(f function, x value) (value, error) { return f.BroadcastInDim(x, to, axes) }, x)
}

func (r *recorder) ConvertDType(x value, to dtypes.DType) (value, error) {
	return r.unary(func(f function, x value) (value, error) { return f.ConvertDType(x, to) }, x)
}

func (r *recorder) FusedActivation(x value, config compute.ActivationConfig) (value, error) {
	return r.unary(func(f function, x value) (value, error) { return f.FusedActivation(x, config) }, x)
}

func (r *recorder) Pad(x, fill value, axes ...compute.PadAxis) (value, error) {
	return r.binary(func(f function, x, fill value) (value, error) { return f.Pad(x, fill, axes...) }, x, fill)
}

func (r *recorder) Concatenate(axis int, parts ...value) (value, error) {
	return r.note(costly, func(f function, in []value) (value, error) { return f.Concatenate(axis, in...) }, parts...)
}

func (r *recorder) Where(condition, ifTrue, ifFalse value) (value, error) {
	return r.note(costly, func(f function, in []value) (value, error) { return f.Where(in[0], in[1], in[2]) }, condition, ifTrue, ifFalse)
}

func (r *recorder) Gather(x, indices value, indexAxis int, offsets, collapsed, starts, sizes []int, areSorted bool) (value, error) {
	return r.binary(func(f function, x, indices value) (value, error) {
		return f.Gather(x, indices, indexAxis, offsets, collapsed, starts, sizes, areSorted)
	}, x, indices)
}

func (r *recorder) DotGeneral(x value, xSummed, xBatch []int, y value, ySummed, yBatch []int, config compute.DotGeneralConfig) (value, error) {
	return r.binary(func(f function, x, y value) (value, error) {
		return f.DotGeneral(x, xSummed, xBatch, y, ySummed, yBatch, config)
	}, x, y)
}

func (r *recorder) ConvGeneral(x, kernel value, axes compute.ConvolveAxesConfig, strides []int, pads [][2]int, xDilations, kernelDilations []int, groups, batchGroups int) (value, error) {
	return r.binary(func(f function, x, kernel value) (value, error) {
		return f.ConvGeneral(x, kernel, axes, strides, pads, xDilations, kernelDilations, groups, batchGroups)
	}, x, kernel)
}

func (r *recorder) ReduceWindow(x value, kind compute.ReduceOpType, sizes, strides, xDilations, dilations []int, pads [][2]int) (value, error) {
	return r.unary(func(f function, x value) (value, error) {
		return f.ReduceWindow(x, kind, sizes, strides, xDilations, dilations, pads)
	}, x)
}

func (r *recorder) SelectAndScatterMax(x, source value, sizes, strides []int, pads [][2]int) (value, error) {
	return r.binary(func(f function, x, source value) (value, error) {
		return f.SelectAndScatterMax(x, source, sizes, strides, pads)
	}, x, source)
}

// RNGBitGenerator is noted once for each result, so a part that needs both draws twice.
func (r *recorder) RNGBitGenerator(state value, shape shapes.Shape, algorithm compute.RNGAlgorithm) (next, bits value, err error) {
	result := func(which int) (value, error) {
		return r.unary(func(f function, state value) (value, error) {
			next, bits, err := f.RNGBitGenerator(state, shape, algorithm)
			return []value{next, bits}[which], err
		}, state)
	}
	if next, err = result(0); err == nil {
		bits, err = result(1)
	}
	return next, bits, err
}

func (r *recorder) Transpose(x value, axes ...int) (value, error) {
	return r.withAxes(function.Transpose, x, axes)
}

func (r *recorder) Reverse(x value, axes ...int) (value, error) {
	return r.withAxes(function.Reverse, x, axes)
}

func (r *recorder) ReduceSum(x value, axes ...int) (value, error) {
	return r.sum(function.ReduceSum, x, axes)
}

func (r *recorder) ReduceProduct(x value, axes ...int) (value, error) {
	return r.sum(function.ReduceProduct, x, axes)
}

func (r *recorder) ReduceMax(x value, axes ...int) (value, error) {
	return r.withAxes(function.ReduceMax, x, axes)
}

func (r *recorder) Identity(x value) (value, error)   { return r.unary(function.Identity, x) }
func (r *recorder) Neg(x value) (value, error)        { return r.unary(function.Neg, x) }
func (r *recorder) Abs(x value) (value, error)        { return r.unary(function.Abs, x) }
func (r *recorder) Sign(x value) (value, error)       { return r.unary(function.Sign, x) }
func (r *recorder) Sqrt(x value) (value, error)       { return r.unary(function.Sqrt, x) }
func (r *recorder) Rsqrt(x value) (value, error)      { return r.unary(function.Rsqrt, x) }
func (r *recorder) Exp(x value) (value, error)        { return r.unary(function.Exp, x) }
func (r *recorder) Expm1(x value) (value, error)      { return r.unary(function.Expm1, x) }
func (r *recorder) Log1p(x value) (value, error)      { return r.unary(function.Log1p, x) }
func (r *recorder) Log(x value) (value, error)        { return r.unary(function.Log, x) }
func (r *recorder) Cos(x value) (value, error)        { return r.unary(function.Cos, x) }
func (r *recorder) Tanh(x value) (value, error)       { return r.unary(function.Tanh, x) }
func (r *recorder) Erf(x value) (value, error)        { return r.unary(function.Erf, x) }
func (r *recorder) Logistic(x value) (value, error)   { return r.unary(function.Logistic, x) }
func (r *recorder) IsFinite(x value) (value, error)   { return r.unary(function.IsFinite, x) }
func (r *recorder) LogicalNot(x value) (value, error) { return r.unary(function.LogicalNot, x) }

func (r *recorder) Add(x, y value) (value, error)      { return r.binary(function.Add, x, y) }
func (r *recorder) Sub(x, y value) (value, error)      { return r.binary(function.Sub, x, y) }
func (r *recorder) Mul(x, y value) (value, error)      { return r.binary(function.Mul, x, y) }
func (r *recorder) Div(x, y value) (value, error)      { return r.binary(function.Div, x, y) }
func (r *recorder) Min(x, y value) (value, error)      { return r.binary(function.Min, x, y) }
func (r *recorder) Max(x, y value) (value, error)      { return r.binary(function.Max, x, y) }
func (r *recorder) Equal(x, y value) (value, error)    { return r.binary(function.Equal, x, y) }
func (r *recorder) LessThan(x, y value) (value, error) { return r.binary(function.LessThan, x, y) }
func (r *recorder) LessOrEqual(x, y value) (value, error) {
	return r.binary(function.LessOrEqual, x, y)
}
func (r *recorder) GreaterThan(x, y value) (value, error) {
	return r.binary(function.GreaterThan, x, y)
}
func (r *recorder) GreaterOrEqual(x, y value) (value, error) {
	return r.binary(function.GreaterOrEqual, x, y)
}
func (r *recorder) LogicalAnd(x, y value) (value, error) { return r.binary(function.LogicalAnd, x, y) }
func (r *recorder) ShiftRightLogical(x, y value) (value, error) {
	return r.binary(function.ShiftRightLogical, x, y)
}
func (r *recorder) LogicalOr(x, y value) (value, error) { return r.binary(function.LogicalOr, x, y) }
