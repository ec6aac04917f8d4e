package models

import (
	"sync"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/internal/backend"
	"github.com/ballast/ballast/internal/handgrad"
)

// channelwise combines images with one value for each channel. On the Go backend it works on
// rows of several pixels, which fill the vector registers and give shorter, more accurate sums.
type channelwise struct{ pixelsPerRow, channels int }

func newChannelwise(x pieces) channelwise {
	const rowLength = 256
	c := channelwise{1, x.channels()}
	pixels, height, width := sides(x.first())
	if pixels *= height * width; len(x) > 1 { // The last piece may have any number of images.
		pixels = height * width
	}
	for backend.OnGo(x.first()) && c.pixelsPerRow*c.channels < rowLength && pixels%(2*c.pixelsPerRow) == 0 {
		c.pixelsPerRow *= 2
	}
	return c
}

func (c channelwise) rows(x *graph.Node) *graph.Node {
	return graph.Reshape(x, -1, c.pixelsPerRow*c.channels)
}

// row repeats a value for each channel. Its gradient is ofRow.
func (c channelwise) row(perChannel *graph.Node) *graph.Node {
	return c.rows(graph.BroadcastPrefix(perChannel, c.pixelsPerRow))
}

// ofRow adds up a row's pixels.
func (c channelwise) ofRow(row *graph.Node) *graph.Node {
	return graph.ReduceSum(graph.Reshape(row, c.pixelsPerRow, c.channels), 0)
}

// sum adds up the rows.
func (c channelwise) sum(x *graph.Node) *graph.Node { return c.rows(graph.ReduceSum(c.rows(x), 0)) }

func (c channelwise) add(x pieces, perChannel *graph.Node) pieces {
	row := c.row(perChannel)
	return x.each(func(x *graph.Node) *graph.Node {
		return handgrad.IfFaster(graph.ReshapeWithShape(graph.Add(c.rows(x), row), x.Shape()), []*graph.Node{x, row}, func(delta *graph.Node) []*graph.Node {
			return []*graph.Node{delta, c.sum(delta)}
		})
	})
}

// affine is gain·x + offset.
func (c channelwise) affine(x pieces, gain, offset *graph.Node) pieces {
	gain, offset = c.row(gain), c.row(offset)
	apply := func(x, gain *graph.Node) *graph.Node {
		return graph.ReshapeWithShape(graph.Add(graph.Mul(c.rows(x), gain), offset), x.Shape())
	}
	y := x.each(func(x *graph.Node) *graph.Node {
		return handgrad.IfFaster(apply(x, gain), []*graph.Node{x, gain, offset}, func(delta *graph.Node) []*graph.Node {
			rows := c.rows(delta)
			ofGain, ofOffset := c.sum(graph.Mul(rows, c.rows(x))), c.sum(rows)
			return []*graph.Node{graph.ReshapeWithShape(graph.Mul(rows, gain), x.Shape()), ofGain, ofOffset}
		})
	})
	for i := range y { // With the same node for the gain, the backend would take the two for one.
		y[i].again = sync.OnceValue(func() *graph.Node { return apply(x[i].value(), graph.Neg(graph.Neg(gain))) })
	}
	return y
}

// moments returns each channel's mean and mean square, and the number of pixels.
func (c channelwise) moments(x pieces) (mean, meanSquare *graph.Node, count float64) {
	var sums *graph.Node
	for _, piece := range x {
		rows := c.rows(piece.value())
		count += float64(rows.Shape().Size() / c.channels)
		both := graph.Concatenate([]*graph.Node{c.sum(rows), c.sum(graph.Square(rows))}, 0)
		sums = addTo(sums, handgrad.IfFaster(both, []*graph.Node{rows}, func(delta *graph.Node) []*graph.Node {
			of := graph.Split(delta, 0, 2)
			return []*graph.Node{graph.Add(graph.Mul(rows, graph.MulScalar(of[1], 2)), of[0])}
		}))
	}
	means := graph.Split(graph.DivScalar(sums, count), 0, 2)
	return c.ofRow(means[0]), c.ofRow(means[1]), count
}
