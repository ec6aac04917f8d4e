package train

import (
	"slices"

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
	var features tensor.Tensor
	if examples.Pixels != nil {
		features = pickRows(examples.Pixels, sources, examples.Width())
	} else {
		features = pickRows(examples.Values, sources, examples.Width())
	}
	if err := s.hold(r, content.scramble.apply(features, sources)); err != nil {
		return nil, err
	}
	if outputs := s.inputs.Outputs(); s.inputs.IsRegression() {
		return r, s.hold(r, pickRows(orZeros(examples.Targets, count*outputs), sources, outputs))
	}
	return s.relabel(r, orZeros(content.labels, count))
}

// relabel returns the same features under other labels.
func (s *scorer) relabel(r *residentExamples, labels []int32) (*residentExamples, error) {
	other := *r
	other.tensors, other.buffers, other.labels = r.tensors[:1:1], r.buffers[:1:1], labels
	return &other, s.hold(&other, pickRows(labels, r.rows, 1))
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

// pickRows copies nothing if it is asked for every row in order.
func pickRows[T tensor.Element](values []T, rows []int32, width int) tensor.Tensor {
	if !slices.Equal(rows, random.Sequence(len(values)/width)) {
		picked := make([]T, 0, len(rows)*width)
		for _, row := range rows {
			picked = append(picked, values[int(row)*width:][:width]...)
		}
		values = picked
	}
	return tensor.Of(values, len(rows), width)
}

func orZeros[T int32 | float64](values []T, length int) []T {
	if values == nil {
		return make([]T, length)
	}
	return values
}
