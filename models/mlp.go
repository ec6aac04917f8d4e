package models

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/internal/factored"
)

const maxWidth, maxHiddenLayers = 1 << 24, 100

// Linear is one dense layer, "fc", with a bias. It starts at zero.
func Linear() Model {
	return Model{name: "linear", dense: true, build: func(net layers, x *graph.Node) *graph.Node {
		return net.in("fc").denseFrom(graph.Zeros, net.dropout(net.flatten(x)), net.Outputs, withBias, factored.Rows, factored.Rows)
	}}
}

// MLP is a network with hidden layers of the given widths. Its layers are "fc1", "fc2", ….
func MLP(widths ...int) Model {
	return stack("mlp", widths, func(net layers, x *graph.Node, hidden []int) *graph.Node {
		return net.denseStack(x, hidden, withBias, net.activate)
	})
}

// DeepLinear is an MLP with neither biases nor activations: a factorized matrix.
func DeepLinear(widths ...int) Model {
	return stack("deep-linear", widths, func(net layers, x *graph.Node, hidden []int) *graph.Node {
		return net.denseStack(x, hidden, withoutBias, func(x *graph.Node) *graph.Node { return x })
	})
}

func stack(family string, widths []int, build func(layers, *graph.Node, []int) *graph.Node) Model {
	names := make([]string, len(widths))
	for i, width := range widths {
		names[i] = strconv.Itoa(width)
	}
	name := family + ":" + strings.Join(names, ",")
	if len(widths) == 0 || len(widths) > maxHiddenLayers || slices.Min(widths) < 1 || slices.Max(widths) > maxWidth {
		return invalid("%s needs 1 to %d widths, each from 1 to %d", name, maxHiddenLayers, maxWidth)
	}
	widths = slices.Clone(widths)
	return Model{name: name, dense: true, build: func(net layers, x *graph.Node) *graph.Node { return build(net, net.flatten(x), widths) }}
}

func (net layers) denseStack(x *graph.Node, hidden []int, bias bool, activate func(*graph.Node) *graph.Node) *graph.Node {
	if len(hidden) == 1 && net.suitsColumns(x) {
		first, last := net.in("fc1"), net.in("fc2")
		x = activate(first.denseFrom(first.uniform(x.Shape().Dim(-1)), x, hidden[0], bias, factored.Rows, factored.Columns))
		return last.denseFrom(last.uniform(hidden[0]), x, net.Outputs, bias, factored.Columns, factored.Rows)
	}
	for i, width := range hidden {
		x = net.dropout(activate(net.in("fc%d", i+1).dense(x, width, bias)))
	}
	return net.in("fc%d", len(hidden)+1).dense(x, net.Outputs, bias)
}
