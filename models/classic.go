package models

import "github.com/gomlx/gomlx/core/graph"

// LeNet is LeNet-5 with max-pooling. Images under 32 pixels a side are padded by 2, as MNIST's were.
func LeNet() Model {
	return Model{name: "lenet", pools: true, build: func(net layers, images *graph.Node) *graph.Node {
		x := net.channelsLast(images, 12)
		first := window{size: 5, stride: 1}
		if _, height, width := sides(x.first()); min(height, width) < 32 {
			first.pad = 2
		}
		pool := window{size: 2, stride: 2}
		x = net.maxPool(net.in("conv1").conv(x, 6, first, withBias).activated(net), pool)
		x = net.maxPool(net.in("conv2").conv(x, 16, window{size: 5, stride: 1}, withBias).activated(net), pool)
		return net.denseStack(net.flattenChannelsFirst(x), []int{120, 84}, withBias, net.activate)
	}}
}

// AlexNet is the small one of Zhang et al. (2017).
func AlexNet() Model {
	return Model{name: "alexnet", pools: true, build: func(net layers, images *graph.Node) *graph.Node {
		x := net.channelsLast(images, 4)
		for i := range 2 {
			x = net.in("conv%d", i+1).conv(x, 64, padded(5, 1), withBias).activated(net)
			x = net.maxPool(x, padded(3, 2)).each(localResponseNorm)
		}
		return net.denseStack(net.flattenChannelsFirst(x), []int{384, 192}, withBias, net.activate)
	}}
}

// Inception is the small one of Zhang et al. (2017). Its batch norm has a shift and no scale;
// without batch norm, the convolutions have biases.
func Inception(batchNorm bool) Model {
	name := "inception"
	if !batchNorm {
		name += "-no-bn"
	}
	unit := func(net layers, x pieces, filters int, w window) pieces {
		x = net.in("conv").conv(x, filters, w, !batchNorm)
		if batchNorm {
			x = net.in("bn").batchNorm(x, withoutScale)
		}
		return x.activated(net)
	}
	const pooled = 0 // In place of the 1×1 filters, for a block that halves the image.
	blocks := [][2]int{{32, 32}, {32, 48}, {pooled, 80}, {112, 48}, {96, 64}, {80, 80}, {48, 96}, {pooled, 96}, {176, 160}, {176, 160}}

	return Model{name: name, pools: true, build: func(net layers, images *graph.Node) *graph.Node {
		x := unit(net.in("stem"), net.channelsLast(images, 4), 96, padded(3, 1))
		for i, filters := range blocks {
			block := net.in("block%d", i+1)
			if filters[0] == pooled {
				x = unit(block.in("branch3"), x, filters[1], padded(3, 2)).with(net.maxPool(x, padded(3, 2)), sideBySide)
			} else {
				x = unit(block.in("branch1"), x, filters[0], padded(1, 1)).with(unit(block.in("branch3"), x, filters[1], padded(3, 1)), sideBySide)
			}
		}
		return net.pooledHead(x)
	}}
}

func sideBySide(x, y *graph.Node) *graph.Node {
	return graph.Concatenate([]*graph.Node{x, y}, channelAxis)
}
