package data

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// sortedByClass has 30 rows, with the given cell before a measurement, a constant and the class.
func sortedByClass(name string, first func(row int) string) string {
	text := name + ",x,one,label\n"
	for row := range 30 {
		text += fmt.Sprintf("%s,%d,1,%d\n", first(row), row*7%11, 1+row/10*3)
	}
	return text
}

func TestIdentifiersAreLeftOut(t *testing.T) {
	named := func(row int) string { return fmt.Sprint("p", row*row) }
	_, headerless, _ := strings.Cut(sortedByClass("", strconv.Itoa), "\n")
	for _, content := range []string{sortedByClass("Id", strconv.Itoa), sortedByClass("PassengerId", strconv.Itoa), sortedByClass("patient_id", named), headerless} {
		set, notes := load(t, Source{Data: csvFile(t, content), Target: "last"})
		if !slices.Equal(set.Train.Values[:4], []float64{0, 1, 7, 1}) || !slices.Equal(set.Classes, []string{"1", "4", "7"}) {
			t.Errorf("%.20q: got %+v", content, set.Schema)
		}
		wantText(t, notes, "left out the row identifiers")
	}
	for name, flag := range map[string]string{"Id": "id", "humid": "humid"} {
		if set, _ := load(t, Source{Data: csvFile(t, sortedByClass(name, strconv.Itoa)), Numeric: flag}); set.Train.Values[3] != 1 || set.Shape[0] != 3 {
			t.Errorf("--numeric %s: got %+v", flag, set.Schema)
		}
	}
}

func TestColumnsThatNeedAWord(t *testing.T) {
	every := func(format string) func(int) string {
		return func(row int) string { return fmt.Sprintf(format, row%4+1) }
	}
	for _, c := range []struct{ content, want string }{
		{sortedByClass("No", strconv.Itoa), "gives the answer away"},
		{sortedByClass("store_id", every("%d")), "named as a code"},
		{sortedByClass("ZipCode", every("%d")), "named as a code"},
		{sortedByClass("name", func(row int) string { return fmt.Sprint("Kim ", row) }), "names rather than categories"},
		{sortedByClass("price", every("$%d.50")), "an amount or a date"},
		{sortedByClass("share", every("%d%%")), "an amount or a date"},
		{sortedByClass("day", every("2024-01-0%d")), "an amount or a date"},
		{sortedByClass("rooms", func(row int) string { return []string{"1", "2", "many"}[row%3] }), `"many" (line 4, column "rooms") is not a plain number`},
		{sortedByClass("coat", func(row int) string { return []string{"red", "Red"}[row%2] }), "differ only in letter case"},
		{sortedByClass("coat", func(row int) string { return []string{"red", "NA"}[row%2] }), `(line 3, column "coat") is missing`},
	} {
		_, err := loadCSV(t, c.content, Source{})
		wantRefusal(t, err, c.want)
		name, _, _ := strings.Cut(c.content, ",")
		if set, _ := load(t, Source{Data: csvFile(t, c.content), Ignore: name}); !slices.Equal(set.Columns, []string{"x", "one"}) {
			t.Errorf("--ignore %s: got %q", name, set.Columns)
		}
		if set, _ := load(t, Source{Data: csvFile(t, c.content), Categorical: name}); len(set.Indicators()) != set.Shape[0]-2 {
			t.Errorf("--categorical %s: got %q", name, set.Columns)
		}
	}
}

func TestCategoriesComeFromTrainingAlone(t *testing.T) {
	set, notes := load(t, Source{
		Data: csvFile(t, "coat,x,age,label\nred,1,10,a\nblack,2,9,b\n"), Categorical: "age",
		TestData: csvFile(t, "label,age,x,coat\na,9.0,3,green\nb,10,4,RED\n"),
	})
	if !slices.Equal(set.Columns, []string{"coat=black", "coat=red", "x", "age=9", "age=10"}) || !slices.Equal(set.Indicators(), []int{0, 1, 3, 4}) ||
		!slices.Equal(set.Test.Values, []float64{0, 0, 3, 1, 0, 0, 1, 4, 0, 1}) {
		t.Errorf("got %v under %q", set.Test.Values, set.Columns)
	}
	wantText(t, notes, `in 1 row, as at "green" (line 2, column "coat")`)
}

func TestTheTargetIsNeverGuessed(t *testing.T) {
	for _, content := range []string{"x,class\n1,a\n2,b\n", "x,label,target\n1,a,0\n2,b,1\n"} {
		_, err := loadCSV(t, content, Source{})
		wantRefusal(t, err, "say with --target")
	}
}

func TestAModelFromBeforeFieldsKeepsItsColumns(t *testing.T) {
	old := Schema{Shape: []int{2}, Columns: []string{"id", "5"}, Targets: []string{"7"}, Classes: []string{"0", "1"}}
	set, err := old.Reload(t.Context(), Source{Data: csvFile(t, "id,5,7\n1,8,0\n2,9,1\n"), Target: "7"}, Options{})
	if err != nil || !slices.Equal(set.Train.Values, []float64{1, 8, 2, 9}) {
		t.Errorf("got %v, %v", set, err)
	}
}

func TestDescription(t *testing.T) {
	d, err := Describe(t.Context(), Source{
		Data:     csvFile(t, "x,one,label\n1,1,a\n2,1,b\n1,1,b\n1,1,a\n"),
		TestData: csvFile(t, "x,one,label\n3,1,a\n2,1,b\n3,1,a\n"),
	}, Options{})
	check(t, err)
	want := Duplicates{Copies{2, 1, [][2]int{{2, 0}, {3, 0}}}, Copies{1, 0, [][2]int{{2, 0}}}, Copies{1, 0, [][2]int{{1, 1}}}}
	if !reflect.DeepEqual(d.Duplicates, want) || !slices.Equal(d.Classes, []ClassCount{{"a", 2, 2}, {"b", 2, 1}}) || !slices.Equal(d.Constant, []string{"one"}) {
		t.Errorf("got %+v", d)
	}
	wantText(t, d.Set.String(), "duplicates: 2 in training, 1 in test, 1 across")

	d, err = Describe(t.Context(), Source{Data: csvFile(t, "x,\x1b[2Jkind\n1,\x1b[31ma\n2,b\n")}, Options{})
	check(t, err)
	if text := d.String(); strings.Contains(text, "\x1b") || !strings.Contains(text, "no target") {
		t.Errorf("got %q", text)
	}
}

func TestDuplicatesAgreeWithComparingEveryPair(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draw := func() *Examples {
			return &Examples{Shape: []int{1}, Pixels: rapid.SliceOfN(rapid.Uint8Max(30), 1, 40).Draw(t, "rows")}
		}
		train, test := draw(), draw()
		var within, across int
		for row, value := range train.Pixels {
			if slices.Contains(train.Pixels[:row], value) {
				within++
			}
		}
		for _, value := range test.Pixels {
			if slices.Contains(train.Pixels, value) {
				across++
			}
		}
		if d := findDuplicates(train, test); d.Train.Rows != within || d.Across.Rows != across {
			t.Fatalf("got %+v, want %d and %d", d, within, across)
		}
	})
}

func TestShortNumbersAreReadExactly(t *testing.T) {
	reader := numberReader{point: cell{place: 1}}
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`-?[0-9]{0,9}\.?[0-9.]{0,9}`).Draw(t, "text")
		want, err := strconv.ParseFloat(text, 64)
		if got, ok := reader.readShort(text); ok && (err != nil || math.Float64bits(got) != math.Float64bits(want)) {
			t.Fatalf("got %v, want %v (%v)", got, want, err)
		}
	})
}

func TestAnyTableSurvivesAnyDialect(outer *testing.T) {
	folder := outer.TempDir()
	rapid.Check(outer, func(t *rapid.T) {
		rows, width := rapid.IntRange(4, 12).Draw(t, "rows"), rapid.IntRange(1, 4).Draw(t, "width")
		values := rapid.SliceOfN(rapid.OneOf(rapid.Float64Range(-1e6, 1e6), rapid.Just(7.0)), rows*width, rows*width).Draw(t, "values")
		separator := rapid.SampledFrom([]string{",", ";", "\t", "|"}).Draw(t, "separator")
		decimal := rapid.SampledFrom([]string{".", map[bool]string{true: ",", false: "."}[separator == ";"]}).Draw(t, "decimal")
		end := rapid.SampledFrom([]string{"\n", "\r\n", "\n\n", separator + "\n"}).Draw(t, "line end")
		text := rapid.SampledFrom([]string{"", "\ufeff", "Measurements\n"}).Draw(t, "start")
		if rapid.Bool().Draw(t, "header") {
			text += strings.Join(append([]string{"a", "b", "c", "d"}[:width], "kind"), separator) + end
		}
		for row := range rows {
			for _, value := range values[row*width:][:width] {
				text += strings.Replace(strconv.FormatFloat(value, 'g', -1, 64), ".", decimal, 1) + separator
			}
			text += []string{"no", "yes"}[row%2] + end
		}
		set, err := Load(outer.Context(), Source{Data: writeFile(outer, folder, "data.csv", text), Target: "last"}, Options{})
		if err != nil || !slices.Equal(set.Train.Values, values) || !slices.Equal(set.Classes, []string{"no", "yes"}) {
			t.Fatalf("%q gave %v, %v", text, set, err)
		}
	})
}
