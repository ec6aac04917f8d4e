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
	byLane map[laneKey]func() (compute.Executable, error) // Each compiles once.
}

type laneKey struct {
	lane    compute.Backend
	threads int
}

// NewProgram returns a graph that is compiled when it first runs. Its inputs are its parameters,
// in the order that build creates them. build may be called several times, and at once.
func (b *Backend) NewProgram(name string, build func(*graph.Graph) []*graph.Node) *Program {
	return &Program{backend: b, name: name, build: build, byLane: map[laneKey]func() (compute.Executable, error){}}
}

func (p *Program) hasRunOn(lane compute.Backend) bool {
	p.lock.Lock()
	defer p.lock.Unlock()
	return p.byLane[laneKey{lane, 1}] != nil
}

func (p *Program) compilerFor(lane compute.Backend, threads int) func() (compute.Executable, error) {
	p.lock.Lock()
	defer p.lock.Unlock()
	key := laneKey{lane, threads}
	if p.byLane[key] == nil {
		p.byLane[key] = sync.OnceValues(func() (compute.Executable, error) { return p.compile(lane, threads) })
	}
	return p.byLane[key]
}

// compile keeps nothing of GoMLX's graph, whose many small nodes would slow every collection.
func (p *Program) compile(lane compute.Backend, threads int) (compiled compute.Executable, err error) {
	defer fault.Recover(&err)
	device, err := p.backend.onThreads(lane, threads)
	if err != nil {
		return nil, err
	}
	g := graph.NewGraph(keeping{device, &compiled}, p.name)
	err = g.Compile(p.build(g)...)
	return compiled, err
}

// keeping is a backend that hands over what it compiles.
type keeping struct {
	compute.Backend
	compiled *compute.Executable
}

type keepingBuilder struct {
	compute.Builder
	compiled *compute.Executable
}

func (k keeping) Builder(name string) compute.Builder {
	return keepingBuilder{k.Backend.Builder(name), k.compiled}
}

func (k keepingBuilder) Compile() (_ compute.Executable, err error) {
	*k.compiled, err = k.Builder.Compile()
	return *k.compiled, err
}

// Free releases the program.
func (p *Program) Free() {
	for _, compiled := range p.byLane {
		if executable, err := compiled(); err == nil {
			executable.Finalize()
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
	compiled, err := p.compilerFor(lane, threads)()
	if err != nil {
		return nil, fmt.Errorf("compiling %s: %w", p.name, err)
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
	results, err := compiled.Execute(inputs, donate, 0)
	if err != nil {
		return nil, fmt.Errorf("running %s: %w", p.name, err)
	}
	var outputs []tensor.Tensor
	for _, result := range results {
		output, err := download(lane, result)
		if err != nil {
			return nil, err
		}
		outputs = append(outputs, output)
	}
	return outputs, nil
}
