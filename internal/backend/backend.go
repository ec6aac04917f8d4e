// Package backend finds GoMLX's backends and opens them with the settings that make them repeat bit for bit.
package backend

import (
	"os"
	"regexp"
	"slices"
	"sync"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/gobackend"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/internal/team"
)

// The backends' names.
const (
	Go   = "go"
	CPU  = "xla:cpu"
	CUDA = "xla:cuda"
)

// Backend is one device of a GoMLX backend.
type Backend struct {
	compute.Backend
	Label  string // The name that users give it.
	Plugin string // For XLA: its version and its device.
	IsGPU  bool
	path   string // The plugin's.

	lanesLock sync.Mutex
	idleLanes []compute.Backend
	helpers   map[compute.Backend][]compute.Backend // By lane.
}

// IsGo reports whether a backend is GoMLX's Go backend.
func IsGo(b compute.Backend) bool { return b.String() == gobackend.BackendName }

// OnGo reports whether a value is computed by the Go backend.
func OnGo(x *graph.Node) bool { return IsGo(x.Graph().Backend()) }

// Host returns the Go backend.
var Host = sync.OnceValues(func() (*Backend, error) {
	lane, err := newLane()
	return &Backend{Backend: lane, Label: Go, idleLanes: []compute.Backend{lane}, helpers: map[compute.Backend][]compute.Backend{}}, err
})

// Plain is the Go backend under another name, so that graphs for it take none of the faster forms.
type Plain struct{ compute.Backend }

func (Plain) String() string { return "plain" }

func newLane() (compute.Backend, error) {
	// Pinning would put the first worker of every process on the same core.
	if err := setDefaultEnv("GOMLX_GO_PIN_WORKERS", "false"); err != nil {
		return nil, err
	}
	// With more threads in a call, sums are split by the number of idle workers.
	// The activation arena is no faster than the pools, and takes up to twice the memory.
	return gobackend.New("intra_call_parallelism=1,ops_sequential,creation_order,activation_arena=false,no_probe")
}

// takeLane returns a Go backend that no other call is using. Calls that share one contend for its
// buffer pool, which costs a small model a third of its time on two cores. Resident tensors are
// only read, so every lane can use them. XLA needs no lanes.
// A familiar lane is preferred, as it already holds the buffers that the call needs.
func (b *Backend) takeLane(familiar func(compute.Backend) bool) (lane compute.Backend, release func(), err error) {
	if b.Label != Go {
		return b.Backend, func() {}, nil
	}
	b.lanesLock.Lock()
	defer b.lanesLock.Unlock()
	if len(b.idleLanes) > 0 {
		i := max(0, slices.IndexFunc(b.idleLanes, familiar))
		lane = b.idleLanes[i]
		b.idleLanes = slices.Delete(b.idleLanes, i, i+1)
	} else if lane, err = newLane(); err != nil {
		return nil, nil, err
	}
	return lane, func() {
		b.lanesLock.Lock()
		defer b.lanesLock.Unlock()
		b.idleLanes = slices.Insert(b.idleLanes, 0, lane)
	}, nil
}

// onThreads returns what computes a lane's graph on so many threads. The lane keeps its helpers.
func (b *Backend) onThreads(lane compute.Backend, threads int) (compute.Backend, error) {
	if threads == 1 {
		return leanIfGo(lane), nil
	}
	b.lanesLock.Lock()
	defer b.lanesLock.Unlock()
	for len(b.helpers[lane]) < threads-1 {
		helper, err := newLane()
		if err != nil {
			return nil, err
		}
		b.helpers[lane] = append(b.helpers[lane], helper)
	}
	return lean{team.New(slices.Concat([]compute.Backend{lane}, b.helpers[lane][:threads-1])...)}, nil
}

// TeamOf returns the threads that will share x's graph, or nil if there is only one.
func TeamOf(x *graph.Node) *team.Team {
	program, _ := x.Graph().Backend().(keeping)
	device, _ := program.Backend.(lean)
	threads, _ := device.Backend.(*team.Team)
	return threads
}

func setDefaultEnv(name, value string) error {
	if _, isSet := os.LookupEnv(name); isSet {
		return nil
	}
	return os.Setenv(name, value)
}

var vectorSet = regexp.MustCompile(`\b(AVX\w+|NEON|SVE\w*|SME\w*)\b`)

// VectorSets lists the SIMD instruction sets that the Go backend uses in this process.
func VectorSets() ([]string, error) {
	host, err := Host()
	if err != nil {
		return nil, err
	}
	return append([]string{}, vectorSet.FindAllString(host.Description(), -1)...), nil
}
