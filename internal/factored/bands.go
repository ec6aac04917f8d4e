package factored

import "github.com/gomlx/gomlx/core/graph"

// UseBands offers a layer its weights in bands of rows, one for each thread.
func UseBands(weight *graph.Node, bands []*graph.Node) { trackerOf(weight).bands[weight] = bands }

// BandsOf returns what UseBands offered, or nil.
func BandsOf(weight *graph.Node) []*graph.Node { return trackerOf(weight).bands[weight] }
