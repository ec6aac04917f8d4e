// Package random gives each random choice its own stream, so that no choice depends on another.
package random

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
)

// Purpose names what a stream is drawn for. Its text is part of the stream's key.
type Purpose string

// The purposes.
const (
	Split      Purpose = "split"
	TestSubset Purpose = "test subset"
	LabelNoise Purpose = "label noise"
	Scramble   Purpose = "scramble"
	WrongLabel Purpose = "wrong label"
	Subset     Purpose = "subset"
	Augment    Purpose = "augment"
	Dropout    Purpose = "dropout"
	Noise      Purpose = "noise"
	Jump       Purpose = "jump"
	Weights    Purpose = "weights"
	Order      Purpose = "order"
	Nudge      Purpose = "nudge"
	Reorder    Purpose = "reorder"
	Reseed     Purpose = "reseed"
)

// Stream returns the generator for a seed, a purpose and an index such as an epoch.
func Stream(seed uint64, purpose Purpose, index int) *rand.Rand {
	key := sha256.Sum256(fmt.Appendf(nil, "%d/%s/%d", seed, purpose, index))
	return rand.New(rand.NewChaCha8(key))
}

// Permutation returns 0, …, n−1 in the order that the stream gives them.
func Permutation(stream *rand.Rand, n int) []int32 {
	order := Sequence(n)
	stream.Shuffle(n, func(i, j int) { order[i], order[j] = order[j], order[i] })
	return order
}

// Sequence returns 0, …, n−1.
func Sequence(n int) []int32 {
	order := make([]int32, n)
	for i := range order {
		order[i] = int32(i)
	}
	return order
}
