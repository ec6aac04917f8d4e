package data

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"slices"

	"github.com/ballast/ballast/internal/tensor"
)

// Duplicates are rows whose features equal another row's. A copy in training hides the removal
// of its twin, and one across the two sets shrinks the gap between them.
type Duplicates struct {
	Train  Copies `json:"train"`  // Training rows that repeat an earlier one.
	Test   Copies `json:"test"`   // Test rows that repeat an earlier one.
	Across Copies `json:"across"` // Test rows that repeat a training row.
}

// Copies counts one kind of duplicate.
type Copies struct {
	Rows int `json:"rows"`
	// Conflicting is how many of the rows have another label or target than their first twin.
	Conflicting int `json:"conflicting"`
	// First has the first ten, each as the row and its twin.
	First [][2]int `json:"first"`
}

func (c *Copies) add(examples *Examples, row int, twins *Examples, twin int) {
	const listed = 10
	if c.Rows++; len(c.First) < listed {
		c.First = append(c.First, [2]int{row, twin})
	}
	width := len(examples.Targets) / examples.Len()
	if examples.Labels != nil && examples.Labels[row] != twins.Labels[twin] ||
		!slices.Equal(examples.Targets[row*width:][:width], twins.Targets[twin*width:][:width]) {
		c.Conflicting++
	}
}

// rowIndex is a hash table of row numbers, which takes far less memory than a map would.
type rowIndex struct {
	features []byte
	size     int
	slots    []int32 // One more than a row, or 0.
}

var rowSeed = maphash.MakeSeed()

func newRowIndex(e *Examples) rowIndex {
	features := e.Pixels
	if features == nil {
		features = tensor.Of(e.Values).Bytes
	}
	return rowIndex{features, len(features) / e.Len(), make([]int32, 1<<bits.Len(uint(e.Len()*3/2)))}
}

func (x rowIndex) row(row int) []byte { return x.features[row*x.size:][:x.size] }

// slot returns the slot that has these features, or else the empty one where they belong.
func (x rowIndex) slot(features []byte) *int32 {
	for at := maphash.Bytes(rowSeed, features); ; at++ {
		if slot := &x.slots[at&uint64(len(x.slots)-1)]; *slot == 0 || bytes.Equal(x.row(int(*slot-1)), features) {
			return slot
		}
	}
}

func indexRows(e *Examples) (index rowIndex, copies Copies) {
	index = newRowIndex(e)
	for row := range e.Len() {
		if slot := index.slot(index.row(row)); *slot == 0 {
			*slot = int32(row + 1)
		} else {
			copies.add(e, row, e, int(*slot-1))
		}
	}
	return index, copies
}

func findDuplicates(train, test *Examples) (d Duplicates) {
	var trainIndex, testIndex rowIndex
	if trainIndex, d.Train = indexRows(train); test == nil {
		return d
	}
	testIndex, d.Test = indexRows(test)
	for row := range test.Len() {
		if twin := *trainIndex.slot(testIndex.row(row)); twin != 0 {
			d.Across.add(test, row, train, int(twin-1))
		}
	}
	return d
}
