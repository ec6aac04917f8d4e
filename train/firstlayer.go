package train

import (
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/internal/backend"
	"github.com/ballast/ballast/internal/factored"
	"github.com/ballast/ballast/internal/team"
)

// firstLayer says how a dense model's first weights are cut up for the length of a call: into a band of rows for
// each thread, and each band by the margin. A nil one leaves them whole.
type firstLayer struct {
	whole  shapes.Shape // That of the weights, and of nothing else but what an optimizer keeps for them.
	bands  int
	margin *boundMargin
}

const tileRows = 32

// suitsBands reports whether each thread is to keep its own rows of the first layer. That layer must be most of the work, and
// larger batches are as well served by the backend's threads. A line search takes sums over the layer, which bands would reorder;
// and on inputs that are mostly zero, a trial step might not show that a product's sums have been.
func (t *trainer) suitsBands(threads int) bool {
	const leastShare, mostBatch = 0.8, 256
	r := t.recipe
	if searches := r.LearningRate == 0; searches || !r.canStack() || r.Normalize == NormalizeNone || r.BatchSize > mostBatch {
		return false
	}
	first := t.network.variables[0].shape
	return first.Dim(0) >= threads*tileRows && float64(first.Size()) >= leastShare*float64(t.network.parameterCount())
}

// startOf returns a band's first row. Each starts where one of the backend's tiles would.
func (f *firstLayer) startOf(band int) int {
	rows := f.whole.Dim(0)
	return min(rows, (rows+tileRows-1)/tileRows*band/f.bands*tileRows)
}

// split puts its parts in the place of each value that has the first layer's shape.
func (f *firstLayer) split(values nodes) (parts nodes) {
	for _, value := range values {
		if f == nil || !value.Shape().Equal(f.whole) {
			parts = append(parts, value)
			continue
		}
		for i := range f.bands {
			band := value
			if f.bands > 1 {
				band = graph.Slice(value, graph.AxisRange(f.startOf(i), f.startOf(i+1)))
			}
			for _, part := range f.margin.split(band) {
				backend.TeamOf(part).Place(part, team.Share(i)/team.Share(f.bands))
				parts = append(parts, part)
			}
		}
	}
	return parts
}

// merge undoes the split of values like these.
func (f *firstLayer) merge(parts, like nodes) (values nodes) {
	for _, value := range like {
		if f == nil || !value.Shape().Equal(f.whole) {
			values, parts = append(values, parts[0]), parts[1:]
			continue
		}
		var bands nodes
		for range f.bands {
			var band *graph.Node
			band, parts = f.margin.merge(parts)
			bands = append(bands, band)
		}
		whole := graph.Concatenate(bands, 0)
		if f.bands > 1 {
			factored.UseBands(whole, bands)
		}
		values = append(values, whole)
	}
	return values
}
