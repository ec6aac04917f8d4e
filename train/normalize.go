package train

import (
	"errors"
	"math"
	"slices"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/random"
)

// Normalization is how features are scaled before the model sees them.
type Normalization string

// The normalizations. Pixels that are bytes are first divided by 255.
const (
	// NormalizeChannel standardizes each channel or column by the base training set's moments.
	NormalizeChannel Normalization = "channel"
	// NormalizeImage standardizes each example by its own mean and max(deviation, 1/√features).
	NormalizeImage Normalization = "image"
	// NormalizeUnit scales each example to length 1.
	NormalizeUnit Normalization = "unit"
	NormalizeNone Normalization = "none"
)

// preprocessing turns stored features into a model's input. It is fitted once and then fixed.
type preprocessing struct {
	data.Schema
	Crop      int           `json:"crop,omitzero"`
	Normalize Normalization `json:"normalize"`
	// Every normalization starts with (x − Shift)·Scale, for each channel or column.
	Shift []float64 `json:"shift"`
	Scale []float64 `json:"scale"`
	// Unseen lists the categories' features that no base training row has. The model does not take
	// them, so it is the same whatever the held-out rows hold.
	Unseen []int `json:"unseen,omitempty"`
}

func fitPreprocessing(set *data.Set, rows []int32, recipe Recipe) preprocessing {
	p := preprocessing{Schema: set.Schema, Crop: recipe.Crop, Normalize: recipe.Normalize}
	channels := p.Shape[0]
	deviations := make([]float64, channels)
	if p.Shift = make([]float64, channels); p.Normalize == NormalizeChannel {
		p.Shift, deviations = set.Train.ChannelMoments(rows)
	}
	for _, deviation := range deviations {
		switch {
		case deviation > 0:
			p.Scale = append(p.Scale, 1/deviation)
		case set.Train.Pixels != nil:
			p.Scale = append(p.Scale, 1.0/255)
		default:
			p.Scale = append(p.Scale, 1)
		}
	}
	for _, feature := range set.Indicators() {
		if !slices.ContainsFunc(rows, func(row int32) bool { return set.Train.Values[int(row)*channels+feature] != 0 }) {
			p.Unseen = append(p.Unseen, feature)
		}
	}
	return p
}

// seen returns the columns of a table that the model takes, each as an index of its own.
func (p preprocessing) seen() (columns [][]int32) {
	for column := range p.Shape[0] {
		if _, unseen := slices.BinarySearch(p.Unseen, column); !unseen {
			columns = append(columns, []int32{int32(column)})
		}
	}
	return columns
}

// check reports preprocessing, read from a file, that fitPreprocessing cannot have made.
func (p preprocessing) check() error {
	if len(p.Shape) == 0 || slices.Min(p.Shape) < 1 || len(p.Shift) != p.Shape[0] || len(p.Scale) != p.Shape[0] ||
		len(p.Shape) != 1 && len(p.Shape) != 3 || len(p.Unseen) >= p.Shape[0] {
		return errors.New("its description of the inputs is damaged")
	}
	return nil
}

// normalized takes [batch, features] as stored or cropped, and returns the model's input in the given type.
// Tables are normalized in float64, so a column with a large mean keeps its digits.
func (p preprocessing) normalized(x *graph.Node, dtype dtypes.DType) *graph.Node {
	if x.DType() == dtypes.Uint8 {
		x = graph.ConvertDType(x, dtype)
	}
	batch, width := x.Shape().Dim(0), x.Shape().Dim(1)
	x = p.shifted(x, random.Sequence(width), width)
	if p.Unseen != nil {
		x = graph.Transpose(graph.Gather(graph.Transpose(x, 0, 1), graph.Const(x.Graph(), p.seen())), 0, 1)
		width = x.Shape().Dim(1)
	}

	rowSum := func(x *graph.Node) *graph.Node { return graph.ReduceAndKeep(x, graph.ReduceSum, 1) }
	switch p.Normalize {
	case NormalizeImage:
		x = graph.Sub(x, graph.DivScalar(rowSum(x), width))
		length := graph.Max(graph.Sqrt(rowSum(graph.Square(x))), constant(x, 1))
		x = graph.Div(x, graph.DivScalar(length, math.Sqrt(float64(width))))
	case NormalizeUnit:
		length := graph.Sqrt(rowSum(graph.Square(x)))
		x = graph.Div(x, graph.Where(graph.Equal(length, constant(x, 0)), constant(x, 1), length))
	}
	return graph.ReshapeWithShape(graph.ConvertDType(x, dtype), p.batchShape(batch, dtype))
}

// shifted is (x − Shift)·Scale, for some of the features of examples that have so many.
func (p preprocessing) shifted(x *graph.Node, features []int32, width int) *graph.Node {
	tiled := func(perChannel []float64) *graph.Node {
		row := make([]float64, len(features))
		for i, feature := range features {
			row[i] = perChannel[int(feature)/(width/len(perChannel))]
		}
		return graph.ConstAsDType(x.Graph(), x.DType(), [][]float64{row})
	}
	return graph.Mul(graph.Sub(x, tiled(p.Shift)), tiled(p.Scale))
}

func (p preprocessing) batchShape(batch int, dtype dtypes.DType) shapes.Shape {
	if p.Crop > 0 {
		return shapes.Make(dtype, batch, p.Shape[0], p.Crop, p.Crop)
	}
	if p.Unseen != nil {
		return shapes.Make(dtype, batch, p.Shape[0]-len(p.Unseen))
	}
	return shapes.Make(dtype, append([]int{batch}, p.Shape...)...)
}
