package backend

import (
	"fmt"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/shapes"

	"github.com/ballast/ballast/internal/tensor"
)

// Resident is a list of tensors that stay on the device between calls.
type Resident []compute.Buffer

// Upload copies tensors to the device.
func (b *Backend) Upload(tensors ...tensor.Tensor) (Resident, error) {
	return upload(b.Backend, tensors)
}

func upload(device compute.Backend, tensors []tensor.Tensor) (Resident, error) {
	var resident Resident
	for _, t := range tensors {
		if t.Buffer != nil && IsGo(device) {
			resident = append(resident, borrowed{t.Buffer})
			continue
		}
		buffer, err := device.BufferFromFlatData(0, t.Flat(), t.Shape)
		if err != nil {
			resident.Free()
			return nil, fmt.Errorf("copying %s to the device: %w", t.Shape, err)
		}
		resident = append(resident, buffer)
	}
	return resident, nil
}

// Free releases the device memory.
func (r Resident) Free() {
	for _, buffer := range r {
		_ = buffer.Finalize() // A failure leaves the buffer to the garbage collector.
	}
}

// SharedZeros returns a tensor that the Go backend reads without a copy.
func (b *Backend) SharedZeros(shape shapes.Shape) (tensor.Tensor, error) {
	buffer, _, err := b.NewSharedBuffer(0, shape)
	if err != nil {
		return tensor.Tensor{}, err
	}
	return tensor.InBuffer(buffer, shape)
}

// borrowed is a tensor's own buffer. It is only read, and lives as long as the tensor.
type borrowed struct{ compute.Buffer }

func (borrowed) Finalize() error { return nil }

func download(device compute.Backend, buffer compute.Buffer) (tensor.Tensor, error) {
	shape, err := buffer.Shape()
	if err != nil {
		return tensor.Tensor{}, err
	} else if IsGo(device) {
		return tensor.InBuffer(buffer, shape.Clone())
	}
	defer Resident{buffer}.Free()
	output := tensor.Zeros(shape)
	return output, buffer.ToFlatData(output.Flat())
}
