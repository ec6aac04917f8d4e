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
	return Model{name: fmt.Sprint("resnet", depth), build: func(net layers, images *graph.Node) *graph.Node {
		x := net.normedConv("conv1", "bn1", net.channelsLast(images, 4), width, padded(3, 1)).activated(net)
		return net.pooledHead(net.stages(x, width, blocks, layers.basicBlock))
	}}
}

// WideResNet is Zagoruyko and Komodakis's (2016) pre-activation network, of depth 6n+4.
func WideResNet(depth, widening int) Model {
	name, n := fmt.Sprintf("wrn%d-%d", depth, widening), (depth-4)/6
	if n < 1 || depth != 6*n+4 || depth > maxDepth || widening < 1 || widening > maxWidening {
		return invalid("%s needs a depth of 6n+4 (10, 16, 22, 28, …) up to %d, and a width from 1 to %d", name, maxDepth, maxWidening)
	}
	return Model{name: name, build: func(net layers, images *graph.Node) *graph.Node {
		x := net.in("conv1").conv(net.channelsLast(images, 4), 16, padded(3, 1), withoutBias)
		x = net.stages(x, 16*widening, []int{n, n, n}, layers.wideBlock)
		return net.pooledHead(net.in("bn1").batchNorm(x, withScale).activated(net))
	}}
}

// stages doubles the width and halves the image at the start of each stage but the first.
func (net layers) stages(x pieces, width int, blocks []int, block func(net layers, x pieces, width, stride int) pieces) pieces {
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

func (net layers) normedConv(convName, normName string, x pieces, width int, w window) pieces {
	x = net.in("%s", convName).conv(x, width, w, withoutBias)
	return net.in("%s", normName).batchNorm(x, withScale)
}

func (net layers) basicBlock(x pieces, width, stride int) pieces {
	y := net.normedConv("conv1", "bn1", x, width, padded(3, stride)).activated(net)
	y = net.normedConv("conv2", "bn2", y, width, padded(3, 1))
	if needsShortcut(x, width, stride) {
		x = net.in("downsample").normedConv("0", "1", x, width, padded(1, stride))
	}
	return y.with(x, addAlike).activated(net)
}

func (net layers) wideBlock(x pieces, width, stride int) pieces {
	activated := net.in("bn1").batchNorm(x, withScale).activated(net)
	y := net.in("conv1").conv(activated, width, padded(3, stride), withoutBias)
	if y = net.in("bn2").batchNorm(y, withScale).activated(net); net.Dropout > 0 {
		y = inPieces(net.dropout(untiled(y.whole())), len(y)) // So that every backend has the same masks.
	}
	y = net.in("conv2").conv(y, width, padded(3, 1), withoutBias)
	if needsShortcut(x, width, stride) {
		x = net.in("shortcut").conv(activated, width, padded(1, stride), withoutBias)
	}
	return y.with(x, addAlike)
}

func needsShortcut(x pieces, width, stride int) bool {
	return stride > 1 || x.channels() != width
}
