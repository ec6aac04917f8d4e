// Package team computes one graph on several threads, each with its own pieces of the batch or of the weights.
//
// The Go backend's own threads share out every operation anew and leave the smaller ones to one thread, so the values pass from
// cache to cache. A team notes the graph as it is built, and cuts it where the pieces meet. It changes no operation.
package team

import (
	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"
)

// Team is a backend for one graph, which takes one call at a time.
type Team struct {
	compute.Backend // The first member.
	members         []compute.Backend
	crew            crew

	main                  *recorder
	noted                 map[value]*operation
	placing               Share
	hasPieces, hasLongSum bool
	hasOther              bool // An operation that cannot be noted.
}

// New takes a Go backend for each thread, which nothing else uses while the graph runs.
func New(members ...compute.Backend) *Team {
	return &Team{Backend: members[0], members: members, noted: map[value]*operation{}}
}

// Share says where a piece starts in its whole: from 0 to below 1.
type Share float64

// Shared is for a value that belongs to no piece.
const Shared Share = -1

// Place says whose work x is. What is computed from x follows it, until it meets another share's values. A nil team does nothing.
func (t *Team) Place(x *graph.Node, share Share) {
	if t != nil {
		t.placing, t.hasPieces = share, t.hasPieces || share > 0
		graph.SchedulingBarrier(x)
	}
}

// Cuts reports whether the graph can be cut up. If not, it is left to the first member's own threads.
func (t *Team) Cuts() bool { return t.hasPieces && !t.hasOther }

type builder struct {
	compute.Builder
	team *Team
}

// Builder starts the graph.
func (t *Team) Builder(name string) compute.Builder {
	whole := t.Backend.Builder(name)
	t.main = &recorder{function: whole.Main(), team: t}
	return builder{whole, t}
}

func (b builder) Main() function { return b.team.main }

func (b builder) Compile() (compute.Executable, error) {
	t := b.team
	defer t.forget()
	if t.Cuts() {
		return t.main.compile(t.main.parameters)
	}
	whole, err := b.Builder.Compile()
	if t.hasLongSum {
		return whole, err
	}
	return threaded{whole, t.Backend, len(t.members)}, err
}

// forget frees the notes. A program needs its operations only as names for their values.
func (t *Team) forget() {
	for _, op := range t.noted {
		*op = operation{}
	}
	t.main, t.noted = nil, nil
}
