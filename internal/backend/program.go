package backend

import (
	"fmt"
	"slices"
	"sync"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/internal/tensor"
)

// Program is a compiled graph. Any number of goroutines may run it at once.
type Program struct {
	backend *Backend
	name    string
	build   func(*graph.Graph) []*graph.Node

	lock   sync.Mutex
	byLane map[compute.Backend]func() (*graph.Graph, error) // Each compiles once.
}

// NewProgram returns a graph that is compiled when it first runs. Its inputs are its parameters,
// in the order that build creates them. build may be called several times, and at once.
func (b *Backend) NewProgram(name string, build func(*graph.Graph) []*graph.Node) *Program {
	return &Program{backend: b, name: name, build: build, byLane: map[compute.Backend]func() (*graph.Graph, error){}}
}

func (p *Program) hasRunOn(lane compute.Backend) bool {
	p.lock.Lock()
	defer p.lock.Unlock()
	return p.byLane[lane] != nil
}

func (p *Program) compilerFor(lane compute.Backend) func() (*graph.Graph, error) {
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.byLane[lane] == nil {
		p.byLane[lane] = sync.OnceValues(func() (g *graph.Graph, err error) {
			defer fault.Recover(&err)
			g = graph.NewGraph(leanIfGo(lane), p.name)
			return g, g.Compile(p.build(g)...)
		})
	}
	return p.byLane[lane]
}

// Free releases the program.
func (p *Program) Free() {
	for _, compiled := range p.byLane {
		if g, _ := compiled(); g != nil {
			g.Finalize()
		}
	}
}

// Run executes the program on the resident inputs followed by the given ones.
func (p *Program) Run(resident Resident, given ...tensor.Tensor) ([]tensor.Tensor, error) {
	return p.RunOn(1, resident, given...)
}

// RunOn is Run on several threads of the Go backend. Some operations then sum in another order.
func (p *Program) RunOn(threads int, resident Resident, given ...tensor.Tensor) (_ []tensor.Tensor, err error) {
	defer fault.Recover(&err)
	lane, release, err := p.backend.takeLane(p.hasRunOn)
	if err != nil {
		return nil, err
	}
	defer release()
	compiled, err := p.compilerFor(lane)()
	if err != nil {
		return nil, fmt.Errorf("compiling %s: %w", p.name, err)
	}
	if threads > 1 && !slices.ContainsFunc(compiled.Nodes(), isLongSum) {
		setThreads(lane, threads)
		defer setThreads(lane, 1)
	}
	uploaded, err := upload(lane, given)
	if err != nil {
		return nil, err
	}
	inputs, donate := slices.Concat(resident, uploaded), make([]bool, len(resident)+len(uploaded))
	for i, input := range inputs {
		if lent, isLent := input.(borrowed); isLent {
			inputs[i] = lent.Buffer
		} else {
			donate[i] = i >= len(resident)
		}
	}
	var outputs []tensor.Tensor
	for _, result := range compiled.RunWithBuffers(inputs, donate, 0) {
		output, err := download(lane, result)
		if err != nil {
			return nil, err
		}
		outputs = append(outputs, output)
	}
	return outputs, nil
}

// isLongSum reports a sum to one number that threads would split. It stays on one thread, as the
// other order often gives the same number, and so no trial can show that it always does.
func isLongSum(node *graph.Node) bool {
	const splitFrom = 1 << 16
	return (node.Type() == graph.NodeTypeReduceSum || node.Type() == graph.NodeTypeReduceProduct) &&
		node.Shape().Size() == 1 && node.Inputs()[0].Shape().Size() >= splitFrom
}
