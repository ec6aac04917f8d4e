// Package models holds ballast's architectures, as ordinary GoMLX model functions.
// Inputs, weights, their names and their initialisation follow PyTorch.
package models

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"github.com/ballast/ballast/internal/fault"
)

// Model is an architecture. Make one with Parse or with a constructor such as MLP.
type Model struct {
	name         string
	build        func(net layers, x *graph.Node) *graph.Node
	dense, pools bool
	err          error
}

// Config is what a recipe and its data set of any architecture.
type Config struct {
	Outputs    int
	Activation Activation
	// Dropout is the share of units dropped before each dense layer that follows hidden units
	// (in linear, of the inputs), and inside each block of a wide ResNet.
	Dropout float64
	// BFloat16 rounds the factors and the result of each matrix product and convolution to bfloat16.
	BFloat16 bool
	// Stacked gives the input, the variables and the result a first axis that counts independent models.
	// It is for a model that CanStack, without dropout.
	Stacked bool
}

// Names lists what Parse reads.
const Names = "linear, mlp:W,…, deep-linear:W,…, lenet, alexnet, inception, inception-no-bn, resnet20 (any 6n+2), resnet18, resnet34, wrn28-1 (any 6n+4 and width)"

// Examples has a name of each family that Parse reads.
var Examples = []string{"linear", "mlp:512", "deep-linear:4", "lenet", "alexnet", "inception", "inception-no-bn", "resnet18", "resnet20", "resnet34", "wrn28-1"}

var (
	residualName = regexp.MustCompile(`^resnet-?(\d{1,6})$`)
	wideName     = regexp.MustCompile(`^wrn-?(\d{1,6})-(\d{1,6})$`)
)

// Parse reads a model's name, such as "mlp:512,256" or "resnet20".
func Parse(name string) (Model, error) {
	m := parse(strings.ToLower(strings.TrimSpace(name)))
	return m, m.err
}

func parse(name string) Model {
	for _, fixed := range []Model{Linear(), LeNet(), AlexNet(), Inception(true), Inception(false)} {
		if name == fixed.name {
			return fixed
		}
	}
	if match := residualName.FindStringSubmatch(name); match != nil {
		return ResNet(numbers(match[1:])[0])
	}
	if match := wideName.FindStringSubmatch(name); match != nil {
		sizes := numbers(match[1:])
		return WideResNet(sizes[0], sizes[1])
	}
	family, list, _ := strings.Cut(name, ":")
	stack, known := map[string]func(...int) Model{"mlp": MLP, "deep-linear": DeepLinear}[family]
	widths := numbers(strings.Split(list, ","))
	switch {
	case !known:
		return invalid("%q is unknown%s: use %s", name, fault.Suggest(name, Examples...), Names)
	case widths == nil:
		return invalid("%q needs whole numbers for its widths, as in %s:512,256", name, family)
	}
	return stack(widths...)
}

// numbers returns nil unless every text is a whole number.
func numbers(texts []string) (values []int) {
	for _, text := range texts {
		value, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil {
			return nil
		}
		values = append(values, value)
	}
	return values
}

func invalid(format string, args ...any) Model {
	return Model{err: fault.Input("--model "+format, args...)}
}

// Check reports a model that cannot be built.
func (m Model) Check() error {
	if m.build == nil && m.err == nil {
		return fault.Input("the recipe has no model")
	}
	return m.err
}

// Build adds the model to the graph. x is [batch, features] or [batch, channels, height, width],
// and the result is [batch, outputs]. Like GoMLX's layers, it panics on an input that does not suit it.
func (m Model) Build(scope *model.Scope, x *graph.Node, config Config) *graph.Node {
	return m.build(layers{scope: scope, Config: config, model: m.name, batch: x.Shape().Dim(0)}, x)
}

// IsLinear reports whether the outputs are linear in the weights, so that both losses are convex.
func (m Model) IsLinear() bool { return m.name == Linear().name }

// Roughness names what keeps the model from being smooth in its weights, or is "".
func (m Model) Roughness(activation Activation) string {
	switch {
	case m.IsCustom():
		return "a custom model is not known to be smooth"
	case m.IsLinear() || strings.HasPrefix(m.name, "deep-linear"):
		return ""
	case activation == ReLU:
		return "ReLU is not smooth"
	case m.pools:
		return "max-pooling is not smooth"
	}
	return ""
}

// CanStack reports whether Config.Stacked applies.
func (m Model) CanStack() bool { return m.dense }

// String returns the name that Parse reads.
func (m Model) String() string { return m.name }

// MarshalText returns the model's name.
func (m Model) MarshalText() ([]byte, error) { return []byte(m.name), nil }

// UnmarshalText is Parse. A custom model's name gives a model that describes a result, but cannot be built.
func (m *Model) UnmarshalText(name []byte) (err error) {
	if *m = (Model{name: string(name)}); m.IsCustom() {
		m.err = fault.Input("the model %s exists only in the Go program that defined it", name)
		return nil
	}
	*m, err = Parse(string(name))
	return err
}
