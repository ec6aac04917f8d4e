package models

import (
	"slices"
	"sync"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/internal/backend"
)

// pieces are a batch of images, cut into parts that fit a core's cache. Only the Go backend has more than one.
//
// That backend computes a graph in the order in which it was built. So a piece is built only when it is called for:
// it then goes through every layer up to the next batch norm before the next piece starts, and comes back the same way.
type pieces []piece

// piece builds its images once, when first asked.
type piece struct {
	value func() *graph.Node
	// again gives the same images to the backward pass. Batch norm's are computed anew there, from what it keeps anyway.
	again func() *graph.Node
}

// kept is a piece that stays in memory if the backward pass needs it.
func kept(build func() *graph.Node) piece {
	value := sync.OnceValue(build)
	return piece{value, value}
}

func given(x *graph.Node) piece { return kept(func() *graph.Node { return x }) }

// then applies a cheap operation, whose result is not kept unless p is.
func (p piece) then(operation func(*graph.Node) *graph.Node) piece {
	value := sync.OnceValue(func() *graph.Node { return operation(p.value()) })
	return piece{value, sync.OnceValue(func() *graph.Node {
		if p.again() == p.value() {
			return value()
		}
		return operation(p.again())
	})}
}

// piecePixels is enough work to hide a convolution's packing of its kernel.
const piecePixels = 1 << 14

// inPieces cuts x along the batch. Each image has that many pixels.
func inPieces(x *graph.Node, pixels int) (cut pieces) {
	batch := x.Shape().Dim(0)
	size := imagesInPiece(pixels)
	if !backend.OnGo(x) || size >= batch {
		return pieces{given(x)}
	}
	for first := 0; first < batch; first += size {
		cut = append(cut, kept(func() *graph.Node { return graph.Slice(x, graph.AxisRange(first, min(first+size, batch))) }))
	}
	return cut
}

// imagesInPiece is a power of two, so that the pieces of smaller images are made of whole ones of larger.
func imagesInPiece(pixels int) int {
	images := leastWinogradBatch
	for 2*images*pixels <= piecePixels {
		images *= 2
	}
	return images
}

// first stands for the others, which differ from it only in their number of images, and perhaps in being tiled.
func (x pieces) first() *graph.Node { return x[0].value() }

func (x pieces) channels() int { return x.first().Shape().Dim(channelAxis) }

func (x pieces) each(layer func(*graph.Node) *graph.Node) pieces {
	y := make(pieces, len(x))
	for i := range y {
		y[i] = kept(func() *graph.Node { return layer(x[i].value()) })
	}
	return y
}

func (x pieces) with(other pieces, combine func(x, other *graph.Node) *graph.Node) pieces {
	y := make(pieces, len(x))
	for i := range y {
		y[i] = kept(func() *graph.Node { return combine(x[i].value(), other[i].value()) })
	}
	return y
}

// regrouped joins pieces whose images have become smaller.
func (x pieces) regrouped() (joined pieces) {
	batch, height, width := sides(x.first())
	for group := range slices.Chunk(x, max(1, imagesInPiece(height*width)/batch)) {
		joined = append(joined, kept(group.whole))
	}
	return joined
}

// whole is tiled if all the pieces are.
func (x pieces) whole() *graph.Node {
	parts := make([]*graph.Node, len(x))
	for i, piece := range x {
		parts[i] = piece.value()
	}
	if !slices.ContainsFunc(parts, func(part *graph.Node) bool { return !isTiled(part) }) {
		return graph.Concatenate(parts, tiledBatchAxis)
	}
	for i, part := range parts {
		parts[i] = untiled(part)
	}
	return graph.Concatenate(parts, 0)
}
