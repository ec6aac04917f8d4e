package train

import (
	"slices"

	"github.com/gomlx/compute/shapes"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/backend"
	"github.com/ballast/ballast/internal/random"
	"github.com/ballast/ballast/internal/tensor"
)

// residentExamples are the rows of a file that runs need, on the device as they were stored.
// A view of them is a list of rows.
type residentExamples struct {
	tensors []tensor.Tensor // Only the shapes: of the features, then of the labels or targets, then of any weights in the loss.
	buffers backend.Resident
	rows    []int32 // In ascending order.
	sources []int32 // The same, with each copy as the row that it copies.
	slots   []int32 // For each row of the file, its place in rows.
	labels  []int32 // For each row of the file.
	file    string  // For messages.
}

// upload puts some rows on the device, until the scorer is freed. Unlabelled ones get zeros.
func (s *scorer) upload(examples *data.Examples, rows []int32, file string) (*residentExamples, error) {
	return s.uploadContent(examples, residentContent{rows: rows, labels: examples.Labels, file: file})
}

// residentContent is a view of a file.
type residentContent struct {
	rows []int32
	// copies are rows of the file that stand a second time, numbered after its end, under labels of their own.
	copies   []int32
	labels   []int32
	scramble scrambler
	file     string
}

func (s *scorer) uploadContent(examples *data.Examples, content residentContent) (*residentExamples, error) {
	count := examples.Len()
	r := &residentExamples{rows: slices.Compact(slices.Sorted(slices.Values(content.rows))), slots: make([]int32, count+len(content.copies)), file: content.file}
	sources := slices.Clone(r.rows)
	for slot, row := range r.rows {
		if r.slots[row] = int32(slot); int(row) >= count {
			sources[slot] = content.copies[int(row)-count]
		}
	}
	r.sources = sources
	stored := tensor.Of(examples.Values)
	if examples.Pixels != nil {
		stored = tensor.Of(examples.Pixels)
	}
	features, err := pickRows(stored, sources, examples.Width())
	if err == nil {
		err = s.hold(r, content.scramble.apply(features, sources))
	}
	if err != nil {
		return nil, err
	}
	if outputs := s.inputs.Outputs(); s.inputs.IsRegression() {
		return r, s.holdRows(r, tensor.Of(orZeros(examples.Targets, count*outputs)), sources, outputs)
	}
	return s.relabel(r, orZeros(content.labels, count))
}

// relabel returns the same features under other labels.
func (s *scorer) relabel(r *residentExamples, labels []int32) (*residentExamples, error) {
	other := *r
	other.tensors, other.buffers, other.labels = r.tensors[:1:1], r.buffers[:1:1], labels
	return &other, s.holdRows(&other, tensor.Of(labels), r.rows, 1)
}

func (s *scorer) holdRows(r *residentExamples, values tensor.Tensor, rows []int32, width int) error {
	picked, err := pickRows(values, rows, width)
	if err != nil {
		return err
	}
	return s.hold(r, picked)
}

func (s *scorer) hold(r *residentExamples, t tensor.Tensor) error {
	buffers, err := s.backend.Upload(t)
	r.tensors, r.buffers = append(r.tensors, tensor.Tensor{Shape: t.Shape}), append(r.buffers, buffers...)
	s.held = append(s.held, buffers...)
	return err
}

// toSlots replaces rows of the file by their places on the device.
func (r *residentExamples) toSlots(rows []int32) []int32 {
	for i, row := range rows {
		rows[i] = r.slots[row]
	}
	return rows
}

// pickRows copies nothing if it is asked for every row in order. What it does copy, the Go backend need not copy again.
func pickRows(values tensor.Tensor, rows []int32, width int) (tensor.Tensor, error) {
	shape := shapes.Make(values.Shape.DType, len(rows), width)
	if slices.Equal(rows, random.Sequence(values.Shape.Size()/width)) {
		return tensor.Tensor{Shape: shape, Bytes: values.Bytes}, nil
	}
	host, err := backend.Host()
	if err != nil {
		return tensor.Tensor{}, err
	}
	picked, err := host.SharedZeros(shape)
	for i, size := 0, width*shape.DType.Size(); err == nil && i < len(rows); i++ {
		copy(picked.Bytes[i*size:], values.Bytes[int(rows[i])*size:][:size])
	}
	return picked, err
}

func orZeros[T int32 | float64](values []T, length int) []T {
	if values == nil {
		return make([]T, length)
	}
	return values
}
