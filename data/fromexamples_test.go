package data

import (
	"math"
	"slices"
	"testing"
)

func TestFromExamplesEqualsTheFile(t *testing.T) {
	file, err := loadCSV(t, cleanCSV, Source{Target: "kind"})
	check(t, err)
	own := &Examples{Shape: []int{2}, Values: []float64{1.5, -2, 0.25, 1000, 3, 0.125}, Labels: []int32{1, 0, 1}}
	set, err := FromExamples("pets", Schema{}, own, nil)
	check(t, err)
	if set.Checksum != file.Checksum || !slices.Equal(set.Classes, []string{"0", "1"}) || !slices.Equal(set.Shape, []int{2}) || set.Test != nil {
		t.Errorf("got %+v", set)
	}
	set, err = FromExamples("line", Schema{Shape: []int{1}}, &Examples{Values: []float64{1, 2}, Targets: []float64{1, 2, 3, 4}}, nil)
	if err != nil || !set.IsRegression() || set.Outputs() != 2 {
		t.Errorf("got %+v, %v", set, err)
	}
}

func TestFromExamplesThatCannotBeRight(t *testing.T) {
	for want, damage := range map[string]func(e *Examples){
		"the shape [1 2]":            func(e *Examples) { e.Shape = []int{1, 2} },
		"either Pixels or Values":    func(e *Examples) { e.Pixels = []byte{1, 2} },
		"whole rows of 2":            func(e *Examples) { e.Values = e.Values[:3] },
		"NaN in row 1, column 0":     func(e *Examples) { e.Values[2] = math.NaN() },
		"as many Labels":             func(e *Examples) { e.Labels = e.Labels[:1] },
		"the label 2 in row 1":       func(e *Examples) { e.Labels[1] = 2 },
		"as the training examples d": func(e *Examples) { e.Pixels, e.Values = []byte{1, 2, 3, 4}, nil },
	} {
		good := func() *Examples {
			return &Examples{Shape: []int{2}, Values: []float64{1, 2, 3, 4}, Labels: []int32{0, 1}}
		}
		bad := good()
		damage(bad)
		_, err := FromExamples("own", Schema{}, good(), bad)
		wantRefusal(t, err, want)
	}
}
