package train

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/tensor"
	"github.com/ballast/ballast/internal/testkit"
)

func TestNormalizations(t *testing.T) {
	// Fitted on the first two rows of each. The table's last column loses its digits in float32.
	table := &data.Examples{Shape: []int{3}, Values: []float64{1, 5, 1e9, 3, 5, 1e9 + 2, 0, 7, 1e9 + 3}}
	images := &data.Examples{Shape: []int{2, 1, 2}, Pixels: []uint8{0, 0, 0, 0, 102, 102, 51, 51, 255, 0, 0, 255}}
	root2 := math.Sqrt2
	testkit.OnEachBackend(t, func(t *testing.T, name string) {
		device := testkit.Device(t, name)
		for _, c := range []struct {
			examples  *data.Examples
			normalize Normalization
			want      []float64
		}{
			{table, NormalizeChannel, []float64{-1, 0, -1, 1, 0, 1, -2, 2, 2}},
			{images, NormalizeChannel, []float64{-1, -1, -1, -1, 1, 1, 1, 1, 4, -1, -1, 9}},
			{images, NormalizeNone, []float64{0, 0, 0, 0, 0.4, 0.4, 0.2, 0.2, 1, 0, 0, 1}},
			{images, NormalizeImage, []float64{0, 0, 0, 0, 0.2, 0.2, -0.2, -0.2, 1, -1, -1, 1}},
			{images, NormalizeUnit, []float64{0, 0, 0, 0, math.Sqrt(0.4), math.Sqrt(0.4), math.Sqrt(0.1), math.Sqrt(0.1), 1 / root2, 0, 0, 1 / root2}},
		} {
			inputs := fitPreprocessing(&data.Set{Schema: data.Schema{Shape: c.examples.Shape}, Train: c.examples}, []int32{0, 1}, Recipe{Normalize: c.normalize})
			var stored tensor.Tensor
			if c.examples.Pixels != nil {
				stored = tensor.Of(c.examples.Pixels, 3, 4)
			} else {
				stored = tensor.Of(c.examples.Values, 3, 3)
			}
			outputs, err := device.NewProgram("normalize", func(g *graph.Graph) []*graph.Node {
				return nodes{inputs.normalized(parameter(g, stored.Shape), dtypes.Float32)}
			}).Run(nil, stored)
			testkit.Check(t, err)
			for i, got := range outputs[0].Floats() {
				testkit.Near(t, fmt.Sprint(c.normalize, " value ", i), got, c.want[i], 1e-6)
			}
		}
	})
}

func TestHeldOutCategoriesDoNotShapeTheModel(t *testing.T) {
	load := func(coats []string) *data.Set {
		text := "coat,x,label\n"
		for row, coat := range coats {
			text += fmt.Sprintf("%s,%d,%d\n", coat, row*7%11, row%2)
		}
		return testkit.Load(t, data.Source{Data: testkit.File(t, "pets.csv", text)})
	}
	coats := slices.Repeat([]string{"black", "red", "white"}, 5)
	plain := load(coats)
	split, err := plain.Split(data.Sizes{})
	testkit.Check(t, err)
	coats[split.Test[0]], coats[split.Test[1]] = "amber", "grey"
	testkit.OnEachBackend(t, func(t *testing.T, backend string) {
		recipe, folder := DefaultRecipe(), t.TempDir()
		want, err := Train(t.Context(), plain, recipe, Options{Backend: backend})
		testkit.Check(t, err)
		got, err := Train(t.Context(), load(coats), recipe, Options{Backend: backend, Folder: folder})
		testkit.Check(t, err)
		if got.Parameters != want.Parameters {
			t.Fatalf("%d parameters, want %d", got.Parameters, want.Parameters)
		}
		testkit.Near(t, "training loss", got.Train.Loss, want.Train.Loss, 1e-6)

		model, err := Open(folder, Options{Backend: backend})
		testkit.Check(t, err)
		examples, rows, err := model.TestSet(t.Context(), data.Options{})
		testkit.Check(t, err)
		scores, err := model.Evaluate(t.Context(), examples, rows)
		testkit.Check(t, err)
		testkit.Near(t, "the stored model's test loss", scores.Metrics().Loss, got.Test.Loss, 1e-6)
	})
}
