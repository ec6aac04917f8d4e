package team

import "slices"

// owner is a member, counted from 1, or one of these.
type owner int

const (
	nobody    owner = 0 // The value is made without any piece.
	everybody owner = -1
)

func ownerOf(share Share, members int) owner {
	if share == Shared {
		return everybody
	}
	return 1 + owner(share*Share(members))
}

// inheritedOwner is that of the largest input that has one; or everybody, if another's is as large.
// Any owners would give the same results: they decide only how evenly the work is shared.
func inheritedOwner(inputs []*operation) (found owner) {
	largest := -1
	for _, input := range inputs {
		switch size := input.shape.Size(); {
		case input.owner == nobody:
		case size > largest:
			found, largest = input.owner, size
		case size == largest && input.owner != found:
			found = everybody
		}
	}
	return found
}

// slot is when and by whom an operation is computed. In an odd phase the members work side by side, each on what
// it owns. In an even one the first does the rest. No member reads what another makes in the same phase.
type slot struct {
	phase, member int
	control       *control // It has a slot to itself and its results.
}

// schedule sets the slot of each costly operation. A member keeps the order in which its share was built,
// so its pieces go through the cache one by one, and what the backward pass computes again is not done early.
func schedule(operations []*operation, members int) {
	reached, isScheduled := make([]int, members), map[*operation]bool{}
	for _, op := range operations {
		if op.owner == nobody {
			op.owner = inheritedOwner(op.inputs)
		}
		if op.cost == free {
			continue
		}
		if isScheduled[op] = true; op.isResult() {
			op.slot = op.inputs[0].slot
			continue
		}
		at, isOwned := slot{max(0, slices.Max(reached)-1), 0, op.control}, op.owner > 0
		if isOwned {
			at = slot{phase: reached[op.owner-1], member: int(op.owner - 1)}
		}
		for _, source := range sources(op.inputs) {
			if from := source.slot; isScheduled[source] && from.member == at.member && from.control == at.control {
				at.phase = max(at.phase, from.phase)
			} else if isScheduled[source] {
				at.phase = max(at.phase, from.phase+1)
			}
		}
		if isOdd := at.phase%2 == 1; isOdd != isOwned {
			at.phase++
		}
		if op.slot = at; isOwned {
			reached[at.member] = at.phase
		}
	}
}
