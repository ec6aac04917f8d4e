package train

import (
	"slices"
	"strings"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"github.com/ballast/ballast/internal/backend"
	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/internal/random"
	"github.com/ballast/ballast/internal/tensor"
	"github.com/ballast/ballast/models"
)

// network turns a GoMLX model function, which keeps its variables in a store, into a pure function of them.
type network struct {
	model  models.Model
	config models.Config
	batch  shapes.Shape
	// variables are the trained weights and, after them, batch norm's running statistics.
	variables []variable
	trained   int
	isRandom  bool // A custom model that draws from the store's random state.
	// The bytes that one forward pass computes: in all, and in its largest value.
	activationBytes, largestActivation float64
}

type variable struct {
	path  string // In GoMLX's store.
	name  string // PyTorch's.
	layer string
	shape shapes.Shape
}

func newNetwork(architecture models.Model, config models.Config, batch shapes.Shape) (_ *network, err error) {
	defer fault.Recover(&err)
	n := &network{model: architecture, config: config, batch: batch}
	store, traced, err := n.trace()
	if err != nil {
		return nil, err
	}
	defer traced.Finalize()
	dotted := func(path string) string { return strings.ReplaceAll(strings.Trim(path, "/"), "/", ".") }
	var statistics []variable
	for v := range store.IterVariables() {
		switch found := (variable{v.Path(), dotted(v.Path()), dotted(v.Scope()), v.Shape()}); {
		case v.Trainable:
			n.variables = append(n.variables, found)
		case v.DType().IsFloat(): // Not the random state.
			statistics = append(statistics, found)
		default:
			n.isRandom = architecture.IsCustom()
		}
	}
	n.trained, n.variables = len(n.variables), slices.Concat(n.variables, statistics)

	if architecture.IsCustom() {
		if err := n.checkVariables(); err != nil {
			return nil, err
		}
	}
	views := []graph.NodeType{graph.NodeTypeIdentity, graph.NodeTypeReshape, graph.NodeTypeSplitNode, graph.NodeTypeParameter}
	for _, node := range traced.Nodes() {
		if node.NumOutputs() == 1 && !slices.Contains(views, node.Type()) {
			size := float64(node.Shape().Size()) * float64(node.DType().Size())
			n.activationBytes, n.largestActivation = n.activationBytes+size, max(n.largestActivation, size)
		}
	}
	return n, nil
}

func (n *network) drawsMasks() bool { return n.config.Dropout > 0 || n.isRandom }

func newStore(g *graph.Graph, training bool) *model.Store {
	store := model.NewStore().WithRNGAlgorithm(compute.RNGPhilox)
	model.SetStore(g, store)
	store.SetTraining(g, training)
	return store
}

// trace calls the model once, so that it declares its variables. Nothing is computed. The graph has
// no fast paths, as the sizes of its values decide how many samples an audit affords.
func (n *network) trace() (*model.Store, *graph.Graph, error) {
	host, err := backend.Host()
	if err != nil {
		return nil, nil, err
	}
	g := graph.NewGraph(backend.Plain{Backend: host.Backend}, "trace")
	store := newStore(g, true)
	if n.model.IsCustom() {
		return store, g, n.traceCustom(store, parameter(g, n.batch))
	}
	n.model.Build(store.RootScope(), parameter(g, n.batch), n.config)
	return store, g, nil
}

// initialVariables runs the model's initializers on the Go backend, so that every backend starts alike.
func (n *network) initialVariables(seed uint64) (values []tensor.Tensor, err error) {
	defer fault.Recover(&err)
	store, traced, err := n.trace()
	if err != nil {
		return nil, err
	}
	defer store.Finalize()
	defer traced.Finalize()
	if err := store.SetRNGStateFromSeed(random.Stream(seed, random.Weights, 0).Int64()); err != nil {
		return nil, err
	}
	if err := store.InitializeVariables(traced.Backend().(backend.Plain).Backend, nil); err != nil {
		return nil, err
	}
	for _, v := range n.variables {
		value := tensor.Zeros(v.shape)
		if err := store.GetVariable(v.path).MustValue().ConstBytes(func(b []byte) { copy(value.Bytes, b) }); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

// boundNetwork is the model within one graph.
type boundNetwork struct {
	*network
	config models.Config
	store  *model.Store
	inputs nodes       // One for each variable.
	first  *firstLayer // If it is set, a step's variables are split by it.
}

// bind adds an input to g for each variable and then, if training, one for a random state that is
// never read. stack is the number of runs in the graph.
func (n *network) bind(g *graph.Graph, training bool, stack int) boundNetwork {
	bound := boundNetwork{network: n, config: n.config, store: newStore(g, training)}
	bound.config.Stacked = stack > 1
	for _, v := range n.variables {
		bound.inputs = append(bound.inputs, bound.store.VariableWithShape(v.path, stackedShape(v.shape, stack), nil).NodeValue(g))
	}
	if n.drawsMasks() && training {
		bound.store.RNGStateVariable(g).NodeValue(g)
	} else if training {
		parameter(g, stackedShape(keyShape, stack))
	}
	return bound
}

// apply calls the model on any variables, and returns the statistics as the call leaves them.
// key decides the dropout masks, if there are any.
func (b boundNetwork) apply(variables nodes, x, key *graph.Node) (outputs *graph.Node, statistics nodes) {
	for i, v := range b.variables {
		b.store.GetVariable(v.path).SetNodeValue(variables[i])
	}
	if key != nil {
		b.store.RNGStateVariable(x.Graph()).SetNodeValue(key)
	}
	outputs = b.model.Build(b.store.RootScope(), x, b.config)
	for _, v := range b.variables[b.trained:] {
		statistics = append(statistics, b.store.GetVariable(v.path).NodeValue(x))
	}
	return outputs, statistics
}

func (n *network) parameterCount() (count int) {
	for _, v := range n.variables[:n.trained] {
		count += v.shape.Size()
	}
	return count
}

// layers names the layers in order.
func (n *network) layers() (names []string) {
	for _, v := range n.variables[:n.trained] {
		names = append(names, v.layer)
	}
	return slices.Compact(names)
}
