package train

import (
	"bytes"
	"slices"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/backend"
	"github.com/ballast/ballast/internal/factored"
	"github.com/ballast/ballast/internal/tensor"
)

// marginStepper takes the steps whose batches fit a margin's rows; the plain graph takes the few others.
// Its calls start and end with whole weights, so which graph takes a step depends on that step's batch alone.
type marginStepper struct {
	*margin
	program *backend.Program
	// The resident rows' pixels. The margin's end with a black row.
	innerPixels, outerPixels tensor.Tensor
	isInked                  []bool
}

func (t *trainer) newMarginStepper(m *margin, examples *data.Examples, sources []int32) (s *marginStepper, err error) {
	s = &marginStepper{margin: m}
	if s.innerPixels, err = t.pickPixels(examples, sources, m.inner); err != nil {
		return nil, err
	}
	if s.outerPixels, err = t.pickPixels(examples, sources, m.outer); err != nil {
		return nil, err
	}
	black := make([]uint8, len(m.outer))
	for pixels := range slices.Chunk(s.outerPixels.Bytes, len(m.outer)) {
		s.isInked = append(s.isInked, !bytes.Equal(pixels, black))
	}
	s.program = t.stepProgram(stepGraph{stack: 1, margin: s})
	return s, nil
}

// pickPixels copies some pixels of each row, and adds a black row.
func (t *trainer) pickPixels(examples *data.Examples, rows, pixels []int32) (tensor.Tensor, error) {
	var runs [][2]int32
	for i, pixel := range pixels {
		if i == 0 || pixel != pixels[i-1]+1 {
			runs = append(runs, [2]int32{pixel})
		}
		runs[len(runs)-1][1] = pixel + 1
	}
	picked, err := t.backend.SharedZeros(shapes.Make(dtypes.Uint8, len(rows)+1, len(pixels)))
	for i, rest := 0, picked.Bytes; err == nil && i < len(rows); i++ {
		image := examples.Pixels[int(rows[i])*examples.Width():]
		for _, run := range runs {
			rest = rest[copy(rest, image[run[0]:run[1]]):]
		}
	}
	return picked, err
}

// inputsFor returns what the graph takes beside a plain call's inputs, and for how many steps the batches fit.
func (s *marginStepper) inputsFor(batches tensor.Tensor, count int) (inputs []tensor.Tensor, fitting int) {
	capacity, size := batches.Shape.Dim(0), batches.Shape.Dim(1)
	rows, places := slices.Repeat([]int32{int32(len(s.isInked) - 1)}, capacity*s.rows), make([]int32, capacity*size)
	inputs = []tensor.Tensor{s.innerPixels, s.outerPixels, tensor.Of(rows, capacity, s.rows, 1), tensor.Of(places, capacity, size, 1)}
	for step := range count {
		place := 0
		for i, slot := range tensor.View[int32](batches)[step*size:][:size] {
			if !s.isInked[slot] {
				continue
			} else if place++; place == s.rows {
				return inputs, step
			}
			rows[step*s.rows+place], places[step*size+i] = slot, int32(place)
		}
	}
	return inputs, count
}

// boundMargin is a margin within one graph.
type boundMargin struct {
	*margin
	inputs nodes
	batch  *factored.Blocks // That of the step being built, once it is.
}

// split returns a matrix's inner columns and the margin's. A nil margin leaves it whole.
func (m *boundMargin) split(matrix *graph.Node) nodes {
	if m == nil {
		return nodes{matrix}
	}
	return nodes{columnsOf(matrix, m.inner), columnsOf(matrix, m.outer)}
}

// merge makes a matrix of the first parts, and offers them to the layer that takes it.
func (m *boundMargin) merge(parts nodes) (matrix *graph.Node, rest nodes) {
	if m == nil {
		return parts[0], parts[1:]
	}
	places := make([]int32, len(m.inner)+len(m.outer))
	for place, pixel := range slices.Concat(m.inner, m.outer) {
		places[pixel] = int32(place)
	}
	matrix = columnsOf(graph.Concatenate(parts[:2], 1), places)
	m.batch.UseFor(matrix, [2]*graph.Node(parts))
	return matrix, parts[2:]
}

func columnsOf(matrix *graph.Node, columns []int32) *graph.Node {
	return graph.GatherAxis(matrix, graph.Const(matrix.Graph(), columns), 1)
}

// blocks returns a step's batch in two blocks.
func (m *boundMargin) blocks(t *trainer, d stepDraws) factored.Blocks {
	block := func(resident, rows *graph.Node, pixels []int32) *graph.Node {
		return t.inputs.shifted(graph.ConvertDType(graph.Gather(resident, rows), graphTypes[t.recipe.DType]), pixels, len(m.inner)+len(m.outer))
	}
	return factored.NewBlocks(
		block(m.inputs[0], graph.InsertAxes(d.of(drawnRows), -1), m.inner), block(m.inputs[1], d.entry(m.inputs[2]), m.outer), d.entry(m.inputs[3]))
}
