package models

import (
	"strings"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"github.com/ballast/ballast/internal/fault"
)

const customPrefix = "custom:"

// Custom is a model of your own: an ordinary GoMLX model function. x is [batch, features] or
// [batch, channels, height, width], and the result is [batch, outputs].
//
// Its variables must have x's type, and all its randomness must come from the scope. Before it is
// trained, ballast checks that it repeats and that its gradient is right. The recipe's Activation
// and Dropout are not read. Results and folders know it by its name.
func Custom(name string, build func(scope *model.Scope, x *graph.Node) *graph.Node) Model {
	if name == "" || build == nil {
		return Model{err: fault.Input("a custom model needs a name and a function")}
	}
	return Model{name: customPrefix + name, build: func(net layers, x *graph.Node) *graph.Node { return build(net.scope, x) }}
}

// IsCustom reports whether the model was made by Custom.
func (m Model) IsCustom() bool { return strings.HasPrefix(m.name, customPrefix) }

// BatchNorm is torch.nn.BatchNorm over x's last axis, for custom models: GoMLX's own has a wrong gradient.
// Give each call a scope of its own.
func BatchNorm(scope *model.Scope, x *graph.Node) *graph.Node {
	asImages := graph.Reshape(x, x.Shape().Dim(0), 1, -1, x.Shape().Dim(-1))
	return graph.ReshapeWithShape(layers{scope: scope, model: "custom"}.batchNorm(pieces{given(asImages)}, withScale).whole(), x.Shape())
}

// Conv is torch.nn.Conv2d with a bias, on [batch, height, width, channels], for custom models. Unlike
// GoMLX's own, its gradient is right for kernels of even size. The padding must be below the size.
func Conv(scope *model.Scope, x *graph.Node, filters, size, stride, padding int) *graph.Node {
	if x.Rank() != 4 || min(filters, size, stride) < 1 || padding < 0 || padding >= size {
		panic(fault.Input("Conv needs [batch, height, width, channels], positive sizes and a padding below the kernel's size"))
	}
	return layers{scope: scope}.conv(pieces{given(x)}, filters, window{size, stride, padding}, withBias).whole()
}
