package models

import (
	"math"
	"slices"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ballast/ballast/internal/backend"
	"github.com/ballast/ballast/internal/handgrad"
)

// Winograd's F(4, 3) gives 4 rows of a 3×3 convolution from 6 convolutions of one row each, in place of 12:
//
//	y = Aᵀ[(Gk) ∗ (Bᵀx)]
//
// The three matrices evaluate and interpolate polynomials at six points, the last of them ∞.
const tileRows, tilePoints = 4, 6

// These keep the rounding error within a few times the plain sum's.
var finitePoints = [tilePoints - 1]float64{0, 1, -1, 0.5, -2}

// tiled returns images as [row of a tile, tile, width, batch, channels], or as [row, 1, …] if the tiles would
// not be whole. The backend's kernels then run along the batch, where they meet no border.
func tiled(x *graph.Node) *graph.Node {
	if isTiled(x) {
		return x
	}
	batch, rows := x.Shape().Dim(0), x.Shape().Dim(1)
	if rows%tileRows == 0 {
		rows = tileRows
	}
	return graph.TransposeAllAxes(graph.Reshape(x, batch, -1, rows, x.Shape().Dim(2), x.Shape().Dim(channelAxis)), 2, 1, 3, 0, 4)
}

func untiled(x *graph.Node) *graph.Node {
	if !isTiled(x) {
		return x
	}
	x = graph.TransposeAllAxes(x, 3, 1, 0, 2, 4)
	return graph.Reshape(x, x.Shape().Dim(0), -1, x.Shape().Dim(3), x.Shape().Dim(channelAxis))
}

func isTiled(x *graph.Node) bool { return x.Rank() == 5 }

// suitsWinograd compares the multiplications for one column, and charges for the extra passes over the images.
func suitsWinograd(x, kernel *graph.Node, w window) bool {
	const leastBatch, leastChannels, costOfPasses, leastSaving = 8, 32, 16, 0.15
	batch, height, channels, filters := x.Shape().Dim(0), x.Shape().Dim(1), kernel.Shape().Dim(2), kernel.Shape().Dim(3)
	if isTiled(x) {
		batch, height = x.Shape().Dim(3), x.Shape().Dim(0)*x.Shape().Dim(1)
	}
	if !backend.OnGo(x) || x.DType() != dtypes.Float32 || w != padded(3, 1) || batch < leastBatch || min(channels, filters) < leastChannels {
		return false
	}
	values, rows := height*(channels+filters), tilePoints*((height+tileRows-1)/tileRows)
	return float64(rows*(values+3*channels*filters)+costOfPasses*values) < (1-leastSaving)*float64(9*height*channels*filters)
}

// winograd is a 3×3 convolution at stride 1, from tiled images to tiled images.
func winograd(x, kernel *graph.Node) *graph.Node {
	rows, tiles, width, batch := x.Shape().Dim(0), x.Shape().Dim(1), x.Shape().Dim(2), x.Shape().Dim(3)
	a, g, b := toomCook(rows, tiles)
	alongRow := [][2]int{{1, 1}, {}}
	toPoints := func(matrix mat.Matrix, images *graph.Node) []*graph.Node {
		return graph.Split(graph.Reshape(mixRows(matrix, images), -1, width, batch, images.Shape().Dim(channelAxis)), 0, tilePoints)
	}
	convolved := func(points []*graph.Node, kernel *graph.Node) *graph.Node {
		sums := graph.Split(graph.Reshape(mixRows(g, kernel), -1, 1, kernel.Shape().Dim(2), kernel.Shape().Dim(3)), 0, tilePoints)
		for p, point := range points {
			sums[p] = slide(point, sums[p], nil, alongRow)
		}
		return graph.Reshape(mixRows(a.T(), graph.Concatenate(sums, 0)), rows, tiles, width, batch, -1)
	}
	turned := func(kernel *graph.Node) *graph.Node { return graph.Transpose(graph.Reverse(kernel, 0, 1), 2, 3) }

	// x's gradient is δ convolved with the turned kernel. That kernel's gradient is the same convolution's, with x in δ's place.
	return handgrad.With(convolved(toPoints(b, x), kernel), []*graph.Node{x, kernel}, func(delta *graph.Node) []*graph.Node {
		deltas, sums := toPoints(b, delta), toPoints(a, x)
		for p, point := range deltas {
			sums[p] = correlate(point, sums[p], nil, alongRow)
		}
		ofTurned := graph.Reshape(mixRows(g.T(), graph.Concatenate(sums, 0)), 3, 3, kernel.Shape().Dim(3), -1)
		return []*graph.Node{convolved(deltas, turned(kernel)), turned(ofTurned)}
	})
}

// mixRows is the product of a matrix with x, cut into as many rows as that has columns.
// The constant is made in its final shape: the backend packs it in place, and fails if a loop's invariants then move.
func mixRows(matrix mat.Matrix, x *graph.Node) *graph.Node {
	_, columns := matrix.Dims()
	rows := slices.Collect(slices.Chunk(mat.DenseCopyOf(matrix).RawMatrix().Data, columns))
	return graph.Einsum("pr,rc->pc", graph.ConstAsDType(x.Graph(), x.DType(), rows), graph.Reshape(x, columns, -1))
}

// toomCook returns A, G and Bᵀ for tiled images. Tiles overlap in the input, so Bᵀ has rows for each
// of them, with the padding left out. So has A, unless the tiles are whole and one matrix does for all.
func toomCook(rows, tiles int) (_, _, _ mat.Matrix) {
	var a, g, b []float64
	height := rows * tiles
	placed := func(values []float64, first int) []float64 {
		row := make([]float64, height)
		for i, value := range values {
			if at := first + i; at >= 0 && at < height {
				row[at%rows*tiles+at/rows] = value
			}
		}
		return row
	}
	for p := range tilePoints {
		powers, taps, polynomial := atPoint(p)
		if g = append(g, taps...); rows == tileRows {
			a = append(a, powers...)
		}
		for first := 0; first < height; first += tileRows {
			if b = append(b, placed(polynomial, first-1)...); rows != tileRows {
				a = append(a, placed(powers, first)...)
			}
		}
	}
	return mat.NewDense(len(a)/rows, rows, a), mat.NewDense(tilePoints, 3, g), mat.NewDense(len(b)/height, height, b)
}

// atPoint returns a point's rows of A, G and Bᵀ for one tile. The last has the coefficients of the polynomial
// whose roots are the other finite points; the first has the point's powers, and the second those over that polynomial's value.
func atPoint(p int) (powers, taps, polynomial []float64) {
	polynomial = []float64{1}
	for q, root := range finitePoints {
		if q != p {
			polynomial = append([]float64{0}, polynomial...)
			for i := range len(polynomial) - 1 {
				polynomial[i] -= root * polynomial[i+1]
			}
		}
	}
	if p == len(finitePoints) {
		return []float64{0, 0, 0, 1}, []float64{0, 0, 1}, polynomial
	}
	for i := range polynomial {
		powers = append(powers, math.Pow(finitePoints[p], float64(i)))
	}
	value := floats.Dot(polynomial, powers)
	return powers[:tileRows], []float64{powers[0] / value, powers[1] / value, powers[2] / value}, polynomial
}
