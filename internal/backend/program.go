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
	donated, err := upload(lane, given)
	if err != nil {
		return nil, err
	}
	donate := make([]bool, len(resident)+len(donated))
	for i := range donated {
		donate[len(resident)+i] = true
	}
	inputs := append(append([]compute.Buffer{}, resident...), donated...)

	var outputs []tensor.Tensor
	for _, result := range compiled.RunWithBuffers(inputs, donate, 0) {
		output := tensor.Zeros(result.Shape())
		buffer, err := result.DonateBuffer(lane, 0)
		if err != nil {
			return nil, err
		}
		err = buffer.ToFlatData(output.Flat())
		Resident{buffer}.Free()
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

// Resident is a list of tensors that stay on the device between calls.
type Resident []compute.Buffer

// Upload copies tensors to the device.
func (b *Backend) Upload(tensors ...tensor.Tensor) (Resident, error) {
	return upload(b.Backend, tensors)
}

func upload(device compute.Backend, tensors []tensor.Tensor) (Resident, error) {
	var resident Resident
	for _, t := range tensors {
		buffer, err := device.BufferFromFlatData(0, t.Flat(), t.Shape)
		if err != nil {
			resident.Free()
			return nil, fmt.Errorf("copying %s to the device: %w", t.Shape, err)
		}
		resident = append(resident, buffer)
	}
	return resident, nil
}

// Free releases the device memory.
func (r Resident) Free() {
	for _, buffer := range r {
		_ = buffer.Finalize() // A failure leaves the buffer to the garbage collector.
	}
}
