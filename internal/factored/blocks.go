package factored

import "github.com/gomlx/gomlx/core/graph"

// Blocks is a batch cut into two sets of columns. In the second, many of its rows are the same, and each stands once.
type Blocks struct {
	Whole, Distinct *graph.Node
	Places          *graph.Node // Of each of the batch's rows in Distinct: [batch, 1].
	// Weights are a layer's, for each set.
	Weights [2]*graph.Node
}

// NewBlocks marks both blocks as the batch.
func NewBlocks(whole, distinct, places *graph.Node) Blocks {
	MarkInput(whole)
	MarkInput(distinct)
	return Blocks{Whole: whole, Distinct: distinct, Places: places}
}

// UseFor offers the blocks to the layer that has these weights.
func (b Blocks) UseFor(weight *graph.Node, parts [2]*graph.Node) {
	b.Weights = parts
	trackerOf(weight).blocks[weight] = b
}

// BlocksFor returns what UseFor offered.
func BlocksFor(weight *graph.Node) (_ Blocks, isOffered bool) {
	b, isOffered := trackerOf(weight).blocks[weight]
	return b, isOffered
}
