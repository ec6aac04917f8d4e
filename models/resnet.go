package models

import (
	"fmt"

	"github.com/gomlx/gomlx/core/graph"
)

const maxDepth, maxWidening = 1202, 64

// ResNet is a residual network (He et al. 2016) with 1×1 projection shortcuts and torchvision's
// names. A depth of 6n+2 is the CIFAR family. Depths 18 and 34 have the ImageNet stages after a
// 3×3 stem, as is usual for small images.
func ResNet(depth int) Model {
	width, blocks := 64, map[int][]int{18: {2, 2, 2, 2}, 34: {3, 4, 6, 3}}[depth]
	if n := (depth - 2) / 6; blocks == nil {
		if n < 1 || depth != 6*n+2 || depth > maxDepth {
			return invalid("resnet%d needs a depth of 18, 34 or 6n+2 (8, 14, 20, …, %d)", depth, maxDepth)
		}
		width, blocks = 16, []int{n, n, n}
	}
	return Model{name: fmt.Sprint("resnet", depth), build: func(net layers, x *graph.Node) *graph.Node {
		x = net.activate(net.normedConv("conv1", "bn1", net.channelsLast(x, 4), width, padded(3, 1)))
		return net.pooledHead(net.stages(x, width, blocks, layers.basicBlock))
	}}
}

// WideResNet is Zagoruyko and Komodakis's (2016) pre-activation network, of depth 6n+4.
func WideResNet(depth, widening int) Model {
	name, n := fmt.Sprintf("wrn%d-%d", depth, widening), (depth-4)/6
	if n < 1 || depth != 6*n+4 || depth > maxDepth || widening < 1 || widening > maxWidening {
		return invalid("%s needs a depth of 6n+4 (10, 16, 22, 28, …) up to %d, and a width from 1 to %d", name, maxDepth, maxWidening)
	}
	return Model{name: name, build: func(net layers, x *graph.Node) *graph.Node {
		x = net.in("conv1").conv(net.channelsLast(x, 4), 16, padded(3, 1), withoutBias)
		x = net.stages(x, 16*widening, []int{n, n, n}, layers.wideBlock)
		return net.pooledHead(net.activate(net.in("bn1").batchNorm(x, withScale)))
	}}
}

// stages doubles the width and halves the image at the start of each stage but the first.
func (net layers) stages(x *graph.Node, width int, blocks []int, block func(net layers, x *graph.Node, width, stride int) *graph.Node) *graph.Node {
	net.takesTiles = true
	for stage, count := range blocks {
		scope := net.in("layer%d", stage+1)
		for i := range count {
			stride := 1
			if stage > 0 && i == 0 {
				stride = 2
			}
			x = block(scope.in("%d", i), x, width<<stage, stride)
		}
	}
	return x
}

func (net layers) normedConv(convName, normName string, x *graph.Node, width int, w window) *graph.Node {
	x = net.in("%s", convName).conv(x, width, w, withoutBias)
	return net.in("%s", normName).batchNorm(x, withScale)
}

func (net layers) basicBlock(x *graph.Node, width, stride int) *graph.Node {
	y := net.activate(net.normedConv("conv1", "bn1", x, width, padded(3, stride)))
	y = net.normedConv("conv2", "bn2", y, width, padded(3, 1))
	if needsShortcut(x, width, stride) {
		x = net.in("downsample").normedConv("0", "1", x, width, padded(1, stride))
	}
	return net.activate(addAlike(y, x))
}

func (net layers) wideBlock(x *graph.Node, width, stride int) *graph.Node {
	activated := net.activate(net.in("bn1").batchNorm(x, withScale))
	y := net.in("conv1").conv(activated, width, padded(3, stride), withoutBias)
	if y = net.activate(net.in("bn2").batchNorm(y, withScale)); net.Dropout > 0 {
		y = net.dropout(untiled(y)) // So that every backend has the same masks.
	}
	y = net.in("conv2").conv(y, width, padded(3, 1), withoutBias)
	if needsShortcut(x, width, stride) {
		x = net.in("shortcut").conv(activated, width, padded(1, stride), withoutBias)
	}
	return addAlike(y, x)
}

func needsShortcut(x *graph.Node, width, stride int) bool {
	return stride > 1 || x.Shape().Dim(channelAxis) != width
}
