// Package tensor holds arrays in host memory and in safetensors files.
package tensor

import (
	"reflect"
	"unsafe"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
)

// Element is a type that a Tensor can hold.
type Element interface {
	uint8 | int32 | int64 | uint64 | float32 | float64
}

// Tensor is a row-major array. It is never changed once filled, so runs share tensors freely.
type Tensor struct {
	Shape shapes.Shape
	Bytes []byte
	// Buffer is set if the bytes are those of a Go backend's buffer, which it can then read again without a copy.
	Buffer compute.Buffer
}

// Zeros returns a tensor of zeros.
func Zeros(shape shapes.Shape) Tensor {
	size := int(shape.ByteSize())
	words := make([]int64, (size+7)/8) // Aligned for every element type.
	return Tensor{Shape: shape, Bytes: Of(words).Bytes[:size]}
}

// Of wraps values without copying them. With no dimensions the result is a vector.
func Of[T Element](values []T, dimensions ...int) Tensor {
	if dimensions == nil {
		dimensions = []int{len(values)}
	}
	shape := shapes.Make(dtypes.FromGenericsType[T](), dimensions...)
	start := (*byte)(unsafe.Pointer(unsafe.SliceData(values)))
	return Tensor{Shape: shape, Bytes: unsafe.Slice(start, len(values)*int(unsafe.Sizeof(values[0])))}
}

// InBuffer wraps a Go backend's buffer without copying it.
func InBuffer(buffer compute.Buffer, shape shapes.Shape) (Tensor, error) {
	flat, err := buffer.Data()
	if err != nil {
		return Tensor{}, err
	}
	return Tensor{shape, unsafe.Slice((*byte)(reflect.ValueOf(flat).UnsafePointer()), shape.ByteSize()), buffer}, nil
}

// Scalar returns a tensor of rank 0.
func Scalar[T Element](value T) Tensor { return Of([]T{value}, []int{}...) }

// View returns the elements without copying them. T must be the tensor's element type.
func View[T Element](t Tensor) []T {
	if t.Shape.DType != dtypes.FromGenericsType[T]() {
		panic("tensor: viewing " + t.Shape.String() + " as another type")
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(t.Bytes))), t.Shape.Size())
}

// Item returns a copy of one item along the first axis.
func (t Tensor) Item(index int) Tensor {
	item := Zeros(shapes.Make(t.Shape.DType, t.Shape.Dimensions[1:]...))
	copy(item.Bytes, t.Bytes[index*len(item.Bytes):])
	return item
}

// Flat returns the elements as a slice of their own type, as GoMLX's backends take them.
func (t Tensor) Flat() any {
	return dtypes.UnsafeAnySliceFromBytes(unsafe.Pointer(unsafe.SliceData(t.Bytes)), t.Shape.DType, t.Shape.Size())
}
