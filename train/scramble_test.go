package train

import (
	"reflect"
	"slices"
	"testing"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/testkit"
)

// inputsOf returns the features that a job's device holds, by row, for training and for testing.
func inputsOf(t *testing.T, set *data.Set, recipe Recipe, scramble Scramble) (parts [2][][]float64) {
	e := newTestExecutor(t, set, recipe, Job{Scramble: scramble}, Options{Backend: "go"})
	for part, examples := range []*residentExamples{e.trainer.train, e.trainer.test} {
		program := e.trainer.backend.NewProgram("read", func(g *graph.Graph) []*graph.Node {
			return nodes{graph.ConvertDType(parameters(g, 1, examples.tensors[0])[0], dtypes.Float64)}
		})
		read, err := program.Run(examples.buffers[:1])
		testkit.Check(t, err)
		parts[part] = slices.Collect(slices.Chunk(read[0].Floats(), set.Train.Width()))
	}
	return parts
}

// rampImages are all alike: pixel i of channel c is 100c + i, so a scrambled one shows its permutation.
func rampImages(t *testing.T) *data.Set {
	examples := &data.Examples{Shape: []int{2, 6, 6}}
	for row := range 200 {
		for i := range 72 {
			examples.Pixels = append(examples.Pixels, uint8(100*(i/36)+i%36))
		}
		examples.Labels = append(examples.Labels, int32(row%2))
	}
	set, err := data.FromExamples("ramps", data.Schema{}, examples, examples)
	testkit.Check(t, err)
	return set
}

func distinctRows(rows ...[]float64) int {
	rows = slices.SortedFunc(slices.Values(rows), slices.Compare)
	return len(slices.CompactFunc(rows, slices.Equal))
}

func TestPixelPermutationsAreSharedOrNot(t *testing.T) {
	set := rampImages(t)
	for scramble, want := range map[Scramble]int{ShuffledPixels: 1, RandomPixels: 400} {
		for _, crop := range []int{0, 4} {
			recipe := DefaultRecipe()
			recipe.Crop = crop
			plain, parts := inputsOf(t, set, recipe, "")[0][0], inputsOf(t, set, recipe, scramble)
			all := slices.Concat(parts[0], parts[1])
			if got := distinctRows(all...); got != want {
				t.Errorf("%s: training and test rows have %d permutations, want %d", scramble, got, want)
			}
			for _, row := range all {
				if slices.Equal(row, plain) || !slices.Equal(slices.Sorted(slices.Values(row)), plain) {
					t.Fatalf("%s: %v is no permutation of the image", scramble, row)
				}
				for i := range 36 {
					if isBorder := i/6%5 == 0 || i%6%5 == 0; row[36+i] != row[i]+100 || crop > 0 && isBorder && row[i] != plain[i] {
						t.Fatalf("%s, crop %d: pixel %d lost a channel or crossed the crop: %v", scramble, crop, i, row)
					}
				}
			}
			recipe.Seed++
			if again := inputsOf(t, set, recipe, scramble); !reflect.DeepEqual(again, parts) {
				t.Errorf("%s depends on the training seed", scramble)
			}
			recipe.DataSeed++
			if other := inputsOf(t, set, recipe, scramble); slices.Equal(other[0][0], parts[0][0]) {
				t.Errorf("%s does not depend on the data seed", scramble)
			}
		}
	}
}

func TestGaussianPixelsHaveEachChannelsMoments(t *testing.T) {
	parts := inputsOf(t, rampImages(t), DefaultRecipe(), GaussianPixels)
	if got := distinctRows(slices.Concat(parts[0], parts[1])...); got != 400 {
		t.Errorf("only %d of 400 rows differ", got)
	}
	for _, rows := range parts {
		for channel := range 2 {
			var values []float64
			for _, row := range rows {
				values = append(values, row[36*channel:][:36]...)
			}
			mean, variance := stat.MeanVariance(values, nil)
			testkit.Near(t, "mean", mean, 17.5+100*float64(channel), 0.5)
			testkit.Near(t, "variance", variance, (36*36-1)/12.0, 7)
			testkit.Near(t, "excess kurtosis", stat.ExKurtosis(values, nil), 0, 0.25) // The ramp's is −1.2.
		}
	}
}

func TestATablesColumnsKeepTheirScalesWhenPermuted(t *testing.T) {
	examples := &data.Examples{Shape: []int{2}}
	for row := range 400 {
		examples.Values, examples.Labels = append(examples.Values, float64(row%2), 1000*float64(row/2%2)), append(examples.Labels, int32(row%2))
	}
	set, err := data.FromExamples("table", data.Schema{}, examples, examples)
	testkit.Check(t, err)
	var swapped int
	for i, row := range inputsOf(t, set, DefaultRecipe(), RandomPixels)[0] {
		first, second := examples.Values[2*i], examples.Values[2*i+1]
		if !slices.Equal(row, []float64{first, second}) {
			if swapped++; !floats.EqualApprox(row, []float64{second / 1000, 1000 * first}, 1e-9) {
				t.Fatalf("row %d became %v", i, row)
			}
		}
	}
	testkit.Near(t, "rows changed", float64(swapped), 100, 30) // Half are swapped, and half of those show it.
}
