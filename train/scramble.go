package train

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/compute/dtypes"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/random"
	"github.com/ballast/ballast/internal/tensor"
)

// Scramble replaces a set's inputs, as in Zhang et al. (2017). The data seed draws it, once for all epochs.
type Scramble string

// The scrambles. A pixel moves with all its channels. A table's pixels are its standardized columns.
const (
	ShuffledPixels Scramble = "shuffled" // One permutation for every training and test example.
	RandomPixels   Scramble = "random"   // Another permutation for each example.
	GaussianPixels Scramble = "gaussian" // Normal draws with each channel's mean and variance.
)

// scrambler scrambles one file's rows.
type scrambler struct {
	kind Scramble
	seed uint64
	part int // 0 for the training file and 1 for the test file.

	// pixels are those of a channel that the model sees: a shuffle must not bring others in.
	pixels          []int32
	planes          int
	mean, deviation []float64
}

func newScrambler(kind Scramble, set *data.Set, rows []int32, recipe Recipe) scrambler {
	s := scrambler{kind: kind, seed: recipe.DataSeed, pixels: random.Sequence(set.Train.Width()), planes: 1}
	if kind == "" {
		return s
	}
	if s.mean, s.deviation = set.Train.ChannelMoments(rows); !set.IsImages() {
		return s
	}
	height, width := set.Shape[1], set.Shape[2]
	s.planes, s.pixels = set.Shape[0], s.pixels[:height*width]
	if side := recipe.Crop; side > 0 && !recipe.Augment.Crop {
		s.pixels = slices.DeleteFunc(s.pixels, func(pixel int32) bool {
			y, x := int(pixel)/width-(height-side)/2, int(pixel)%width-(width-side)/2
			return min(y, x) < 0 || max(y, x) >= side
		})
	}
	return s
}

// apply takes the features of the given rows, as [rows, features]. Gaussian pixels are neither rounded nor clipped.
func (s scrambler) apply(features tensor.Tensor, rows []int32) tensor.Tensor {
	width, areBytes := features.Shape.Dim(1), features.Shape.DType == dtypes.Uint8
	switch {
	case s.kind == "":
		return features
	case s.kind == GaussianPixels && areBytes:
		return gaussianRows[float32](s, rows, width)
	case s.kind == GaussianPixels:
		return gaussianRows[float64](s, rows, width)
	case areBytes:
		return permutedRows(s, tensor.View[uint8](features), rows)
	default:
		return permutedRows(s, tensor.View[float64](features), rows)
	}
}

func (s scrambler) streamOf(row int32) *rand.Rand {
	return random.Stream(s.seed, random.Scramble, 2*int(row)+s.part)
}

func gaussianRows[T float32 | float64](s scrambler, rows []int32, width int) tensor.Tensor {
	values := make([]T, 0, len(rows)*width)
	for _, row := range rows {
		stream := s.streamOf(row)
		for channel, mean := range s.mean {
			for range width / len(s.mean) {
				values = append(values, T(mean+s.deviation[channel]*stream.NormFloat64()))
			}
		}
	}
	return tensor.Of(values, len(rows), width)
}

func permutedRows[T uint8 | float64](s scrambler, values []T, rows []int32) tensor.Tensor {
	permuted, plane, isTable := slices.Clone(values), len(values)/len(rows)/s.planes, len(s.mean) > s.planes
	order := random.Permutation(random.Stream(s.seed, random.Scramble, -1), len(s.pixels))
	for i, row := range rows {
		if s.kind == RandomPixels {
			order = random.Permutation(s.streamOf(row), len(s.pixels))
		}
		for start := i * s.planes * plane; start < (i+1)*s.planes*plane; start += plane {
			for j, to := range s.pixels {
				from := s.pixels[order[j]]
				value := values[start+int(from)]
				if isTable {
					value = T(s.mean[to] + s.deviation[to]*(float64(value)-s.mean[from])/cmp.Or(s.deviation[from], 1))
				}
				permuted[start+int(to)] = value
			}
		}
	}
	return tensor.Of(permuted, len(rows), s.planes*plane)
}
