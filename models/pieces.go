package models

import (
	"slices"
	"sync"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/internal/backend"
	"github.com/ballast/ballast/internal/team"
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

// A piece's pixels fit the cache, and are enough work to hide a convolution's packing of its kernel.
const piecePixels, leastPiecePixels = 1 << 14, 1 << 11

// inPieces cuts x along the batch, evenly.
func inPieces(x *graph.Node, count int) pieces {
	batch := x.Shape().Dim(0)
	if !backend.OnGo(x) || count == 1 {
		return pieces{given(x)}
	}
	cut := make(pieces, count)
	for i := range cut {
		cut[i] = kept(func() *graph.Node { return graph.Slice(x, graph.AxisRange(i*batch/count, (i+1)*batch/count)) })
	}
	return cut.placed()
}

// pieceCount is a power of two, so that the pieces of smaller images are made of whole ones of larger.
func pieceCount(batch, pixels int) int {
	count := 1
	for batch >= 2*count*leastWinogradBatch && batch*pixels > count*piecePixels {
		count *= 2
	}
	return count
}

// placed tells the threads that share a run which part of the batch each piece is, and its gradient.
func (x pieces) placed() pieces {
	if len(x) == 1 {
		return x
	}
	y := make(pieces, len(x))
	for i := range y {
		y[i] = kept(func() *graph.Node { return placed(x[i].value(), team.Share(i)/team.Share(len(x))) })
	}
	return y
}

func placed(x *graph.Node, share team.Share) *graph.Node {
	place := func(_, value *graph.Node) *graph.Node {
		backend.TeamOf(value).Place(value, share)
		return value
	}
	return graph.IdentityWithCustomGradient(place(nil, x), place)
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

// regrouped joins pieces whose images have become smaller. Their count depends on sizes alone, so branches that meet have the same.
func (x pieces) regrouped(batch int) (joined pieces) {
	_, height, width := sides(x.first())
	count := pieceCount(batch, height*width)
	if batch*height*width >= 2*leastPiecePixels { // One for each of two threads.
		count = max(count, 2)
	}
	if count >= len(x) {
		return x
	}
	for group := range slices.Chunk(x.placed(), len(x)/count) {
		joined = append(joined, kept(group.joined))
	}
	return joined.placed()
}

func (x pieces) whole() *graph.Node {
	whole := x.placed().joined()
	backend.TeamOf(whole).Place(whole, team.Shared)
	return whole
}

// joined is tiled if all the pieces are.
func (x pieces) joined() *graph.Node {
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
