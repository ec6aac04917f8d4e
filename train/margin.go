package train

import (
	"cmp"
	"math"
	"slices"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/random"
)

// margin is the pixels that are black in most images, such as the border of a digit. The images of a
// batch that have no ink there share one row in that part of the first layer's products.
type margin struct {
	inner, outer []int32 // The other pixels, and the margin's; each in ascending order.
	rows         int     // How many the products have room for: the shared one and the inked ones.
}

// findMargin returns nil unless a margin would save a dense model's first layer an eighth of its work.
// It reads no held-out row, and does not depend on which of the others are trained on.
func (t *trainer) findMargin(set *data.Set) *margin {
	const leastOutputs, leastProducts, leastRows, mostPixels = 64, 1 << 23, 512, 1 << 28
	r, pixels, width := t.recipe, set.Train.Pixels, set.Train.Width()
	if pixels == nil || len(pixels) > mostPixels || !r.canStack() || r.Crop > 0 || r.Normalize != NormalizeChannel && r.Normalize != NormalizeNone {
		return nil
	}
	first := t.network.variables[0].shape
	if first.Dim(0) < leastOutputs || first.Size()*r.BatchSize < leastProducts || r.TrainSize < leastRows ||
		slices.ContainsFunc(t.network.variables[1:], func(v variable) bool { return v.shape.Equal(first) }) {
		return nil
	}
	heldOut := make([]bool, set.Train.Len())
	for _, row := range t.split.Validation {
		heldOut[row] = true
	}
	for i := 0; set.Test == nil && i < len(t.split.Test); i++ {
		heldOut[t.split.Test[i]] = true
	}
	var images [][]uint8
	for row, isHeldOut := range heldOut {
		if !isHeldOut {
			images = append(images, pixels[row*width:][:width])
		}
	}
	return bestMargin(images, r.BatchSize)
}

func bestMargin(images [][]uint8, batchSize int) (best *margin) {
	const kernelRows, kernelColumns, deviations, leastSaving = 8, 32, 2.8, 0.125
	width := len(images[0])
	inkedIn, byInk := make([]int32, width), random.Sequence(width)
	for _, image := range images {
		for i, pixel := range image[:len(inkedIn)] {
			inkedIn[i] += (int32(pixel) + math.MaxUint8) >> 8
		}
	}
	slices.SortStableFunc(byInk, func(a, b int32) int { return cmp.Compare(inkedIn[a], inkedIn[b]) })

	// inkedBy counts the images that have ink in so many of the pixels with the least.
	inkedBy := make([]int, width+1)
	for _, image := range images {
		clean := 0
		for clean < width && image[byInk[clean]] == 0 {
			clean++
		}
		inkedBy[min(clean+1, width)]++
	}
	least := (1 - leastSaving) * float64(width*batchSize)
	for size := 1; size < width; size++ {
		inner := width - size
		if inkedBy[size] += inkedBy[size-1]; inner%kernelColumns != 0 {
			continue
		}
		share := float64(inkedBy[size]) / float64(len(images))
		inked := share * float64(batchSize)
		rows := kernelRows * int(math.Ceil((1+inked+deviations*math.Sqrt(inked*(1-share)))/kernelRows))
		// Rows are spread over the batch by a product too, and a pass over the margin's weights costs as much as a few rows.
		if cost := float64(inner*batchSize + size*(rows+kernelRows) + rows*batchSize); cost < least {
			least, best = cost, &margin{slices.Sorted(slices.Values(byInk[size:])), slices.Sorted(slices.Values(byInk[:size])), rows}
		}
	}
	return best
}
