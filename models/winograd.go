package models

import (
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/internal/backend"
	"github.com/ballast/ballast/internal/handgrad"
)

// Winograd's F(4, 3) gives 4 rows of a 3×3 convolution from 6 convolutions of one row each, in place of 12
// (Lavin and Gray 2016):
//
//	y = Aᵀ[(Gk) ∗ (Bᵀx)]
//
// The three matrices evaluate and interpolate polynomials at the points 0, 1, −1, 2, −2 and ∞.
const tileRows, tilePoints = 4, 6

const leastWinogradBatch = 8

var (
	kernelToPoints = [][]float64{
		{1. / 4, 0, 0}, {-1. / 6, -1. / 6, -1. / 6}, {-1. / 6, 1. / 6, -1. / 6}, {1. / 24, 1. / 12, 1. / 6}, {1. / 24, -1. / 12, 1. / 6}, {0, 0, 1},
	}
	// A gives the values of the polynomial that has a tile's rows as its coefficients.
	rowsToPoints = [][]float64{{1, 0, 0, 0}, {1, 1, 1, 1}, {1, -1, 1, -1}, {1, 2, 4, 8}, {1, -2, 4, -8}, {0, 0, 0, 1}}
	// Bᵀ takes a tile with the rows above and below it.
	tileToPoints = [][]float64{
		{4, 0, -5, 0, 1, 0}, {0, -4, -4, 1, 1, 0}, {0, 4, -4, -1, 1, 0}, {0, -2, -1, 2, 1, 0}, {0, 2, -1, -2, 1, 0}, {0, 4, 0, -5, 0, 1},
	}
)

// suitsWinograd compares the multiplications for one column, and charges for the extra passes over the images.
func suitsWinograd(x, kernel *graph.Node, w window) bool {
	const leastChannels, costOfPasses, leastSaving = 32, 16, 0.15
	batch, height, _ := sides(x)
	channels, filters := kernel.Shape().Dim(2), kernel.Shape().Dim(3)
	if !backend.OnGo(x) || x.DType() != dtypes.Float32 || w != padded(3, 1) || batch < leastWinogradBatch || min(channels, filters) < leastChannels {
		return false
	}
	values, rows := height*(channels+filters), tilePoints*((height+tileRows-1)/tileRows)
	return float64(rows*(values+3*channels*filters)+costOfPasses*values) < (1-leastSaving)*float64(9*height*channels*filters)
}

// winograd is a 3×3 convolution at stride 1. Its result is tiled if the tiles are whole.
func winograd(images piece, kernel *graph.Node) *graph.Node {
	if _, height, _ := sides(images.value()); height%tileRows != 0 {
		extended := images.then(func(x *graph.Node) *graph.Node {
			return zeroPad(x, compute.PadAxis{}, compute.PadAxis{End: tileRows - height%tileRows})
		})
		return graph.Slice(untiled(winograd(extended, kernel)), graph.AxisRange(), graph.AxisRange(0, height))
	}
	images = images.then(tiled)
	x := images.value()
	tiles, width, batch := x.Shape().Dim(1), x.Shape().Dim(2), x.Shape().Dim(3)
	alongRow := [][2]int{{1, 1}, {}}
	split := func(values *graph.Node, parts int) []*graph.Node {
		return graph.Split(graph.Reshape(values, parts*tiles, width, batch, -1), 0, parts)
	}
	toPoints := func(images *graph.Node) []*graph.Node {
		return split(mixRows(imageToPoints(tiles), images), tilePoints)
	}
	convolved := func(points []*graph.Node, kernel *graph.Node) *graph.Node {
		sums := graph.Split(graph.Reshape(mixRows(kernelToPoints, kernel), -1, 1, kernel.Shape().Dim(2), kernel.Shape().Dim(3)), 0, tilePoints)
		for p, point := range points {
			sums[p] = slide(point, sums[p], nil, alongRow)
		}
		return graph.Reshape(backend.Combinations(transposed(rowsToPoints), sums), tileRows, tiles, width, batch, -1)
	}
	turned := func(kernel *graph.Node) *graph.Node { return graph.Transpose(graph.Reverse(kernel, 0, 1), 2, 3) }

	// x's gradient is δ convolved with the turned kernel. That kernel's gradient is the same convolution's, with x in δ's place.
	return handgrad.With(convolved(toPoints(x), kernel), []*graph.Node{x, kernel}, func(delta *graph.Node) []*graph.Node {
		deltas, rows := toPoints(delta), split(images.again(), tileRows)
		// The first and the last point are rows as they stand.
		sums := slices.Concat(rows[:1], split(mixRows(rowsToPoints[1:tilePoints-1], images.again()), tilePoints-2), rows[tileRows-1:])
		for p, point := range deltas {
			sums[p] = correlate(point, sums[p], nil, alongRow)
		}
		ofTurned := graph.Reshape(mixRows(transposed(kernelToPoints), graph.Concatenate(sums, 0)), 3, 3, kernel.Shape().Dim(3), -1)
		return []*graph.Node{convolved(deltas, turned(kernel)), turned(ofTurned)}
	})
}

// mixRows is the product of a matrix with x, cut into as many rows as that has columns.
// The constant is made in its final shape: the backend packs it in place, and fails if a loop's invariants then move.
func mixRows(matrix [][]float64, x *graph.Node) *graph.Node {
	return graph.Einsum("pr,rc->pc", graph.ConstAsDType(x.Graph(), x.DType(), matrix), graph.Reshape(x, len(matrix[0]), -1))
}

// imageToPoints is Bᵀ for every tile of a tiled image. Neighbouring tiles overlap, and the padding is left out.
func imageToPoints(tiles int) (matrix [][]float64) {
	for _, weights := range tileToPoints {
		for tile := range tiles {
			row := make([]float64, tileRows*tiles)
			for i, weight := range weights {
				if at := tile*tileRows + i - 1; at >= 0 && at < len(row) {
					row[at%tileRows*tiles+at/tileRows] = weight
				}
			}
			matrix = append(matrix, row)
		}
	}
	return matrix
}

func transposed(matrix [][]float64) [][]float64 {
	columns := make([][]float64, len(matrix[0]))
	for _, row := range matrix {
		for i, value := range row {
			columns[i] = append(columns[i], value)
		}
	}
	return columns
}
