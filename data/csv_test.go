package data

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const cleanCSV = "size,kind,weight\n1.5,dog,-2\n0.25,cat,1000\n3,dog,0.125\n"

func TestCSVAsPeopleSaveIt(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(cleanCSV)
	check(t, err)
	want := &Examples{Shape: []int{2}, Values: []float64{1.5, -2, 0.25, 1000, 3, 0.125}, Labels: []int32{1, 0, 1}}
	for name, content := range map[string]string{
		"clean":            cleanCSV,
		"byte-order mark":  "\ufeff" + cleanCSV,
		"UTF-16":           utf16,
		"CRLF":             strings.ReplaceAll(cleanCSV, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(cleanCSV, "\n", "\r"),
		"tabs":             strings.ReplaceAll(cleanCSV, ",", "\t"),
		"spaces":           strings.ReplaceAll(cleanCSV, ",", " , "),
		"decimal commas":   strings.NewReplacer(",", ";", ".", ",").Replace(cleanCSV),
		"separator line":   "sep=;\n" + strings.ReplaceAll(cleanCSV, ",", ";"),
		"title":            "Pets, by kind\nkind,,\n\n" + cleanCSV,
		"empty rows":       strings.ReplaceAll(cleanCSV, "\n", "\n,,\n\n"),
		"trailing commas":  strings.ReplaceAll(cleanCSV, "\n", ",,\n"),
		"header in caps":   strings.Replace(cleanCSV, "size,kind", "SIZE,KIND", 1),
		"index read back":  "Unnamed: 0,size,kind,weight\n7,1.5,dog,-2\n8,0.25,cat,1000\n9,3,dog,0.125\n",
		"gzipped":          gzipped(t, cleanCSV),
		"pandas index":     ",size,kind,weight\n0,1.5,dog,-2\n1,0.25,cat,1e3\n2,3,dog,.125\n",
		"quoted, no final": `"size","kind","weight"` + "\n\"1,5\",dog,-2\n\"0,25\",\"cat\",1000\n3,dog,\"0,125\"",
	} {
		set, err := loadCSV(t, content, Source{Target: "kind"})
		if err != nil || !reflect.DeepEqual(set.Train, want) || !slices.Equal(set.Classes, []string{"cat", "dog"}) {
			t.Errorf("%s: got %+v, %v", name, set, err)
		}
	}
}

func TestCSVThatCannotBeRight(t *testing.T) {
	for want, content := range map[string]string{
		"it is empty":                       "\n\n",
		"no rows":                           "x,y\n",
		`no column is named "y"`:            "a,b\n1,2\n",
		`two columns are named "x"`:         "x,x,y\n1,2,3\n",
		`(line 3, column "x") is missing`:   "x,y\n1,0\n,1\n",
		`(line 2, column "y") is missing`:   "x,y\n1,NA\n2,1\n",
		`"inf" (line 2, column "x") is not`: "x,y\n inf,0\n2,1\n",
		`"red" (line 2, column "x") is not`: "x,y\nred,0\n2,1\n",
		"line 3 has 1 value,":               "x,y\n1,0\n2",
		"line 2 has a value in column 3":    "x,y\n1,5,0\n2,1\n",
		"may be decimal or separate":        "x\ty\n1,234\t0\n2\t1\n",
		"so one may separate thousands":     "x;y\n1.234;0\n2,5;1\n",
		"one class only":                    "x,y\n1,0\n2,0\n",
		"differ only in letter case":        "x,y\n1,Cat\n2,cat\n",
		`"Total" (line 4`:                   "x,y\n1,0\n2,1\n3,Total\n",
		"or spelling":                       "x,y\n1,caf\u00e9\n2,cafe\u0301.\n",
		"line 3 repeats the header":         "x,y\na,b\nx,y\nc,d\n",
		"line 2 opens a quotation mark":     "x,y\n1,\"a\n2,b\n3,a\n4,b\n",
		"seems to mark a summary":           "x,y\n1,a\n2,b\n3,Total\n",
		"a web page":                        "<!doctype html>\n<p>x,y\n",
		"Git LFS pointer":                   "version https://git-lfs.github.com/spec/v1\n",
		"it is cut off":                     gzipped(t, cleanCSV)[:30],
		"not UTF-8":                         "x,y\n1,caf\xe9\n2,th\xe9\n",
	} {
		_, err := loadCSV(t, content, Source{Target: "y"})
		wantRefusal(t, err, want)
	}
	_, err := loadCSV(t, cleanCSV, Source{})
	wantRefusal(t, err, `--target which column to predict; its header seems to be ["size" "kind" "weight"]`)
}

func TestCSVTargets(t *testing.T) {
	set, err := loadCSV(t, "x,y\n1,10\n2,2.0\n3,-0\n4,0\n", Source{Target: "y"})
	check(t, err)
	if !slices.Equal(set.Classes, []string{"0", "2", "10"}) || !slices.Equal(set.Train.Labels, []int32{2, 1, 0, 0}) {
		t.Errorf("whole numbers: classes %q, labels %v", set.Classes, set.Train.Labels)
	}
	for content, regression := range map[string]bool{"x,y\n1,10\n2,2\n": true, "x,y\n1,10\n2,2.5\n": false} {
		set, err := loadCSV(t, content, Source{Target: "y", Regression: regression})
		if err != nil || !set.IsRegression() || set.Train.Targets[0] != 10 {
			t.Errorf("%q: got %+v, %v", content, set, err)
		}
	}
}

func TestCSVTestFile(t *testing.T) {
	withTest := func(content string) (*Set, error) {
		return loadCSV(t, cleanCSV, Source{Target: "kind", TestData: writeFile(t, t.TempDir(), "test.csv", content)})
	}
	set, err := withTest("Kind;Weight;Owner;Size\nDog;7;Kim;8\n")
	check(t, err)
	if !slices.Equal(set.Test.Values, []float64{8, 7}) || !slices.Equal(set.Test.Labels, []int32{1}) {
		t.Errorf("got %+v", set.Test)
	}
	for want, content := range map[string]string{
		`no training row has the class "fox"`: "size,kind,weight\n1,fox,2\n",
		`no column is named "weight"`:         "size,kind\n1,dog\n",
	} {
		_, err := withTest(content)
		wantRefusal(t, err, want)
	}
}

func TestCSVWithSeveralTargets(t *testing.T) {
	set, err := loadCSV(t, "u,x,v\n1,2,3\n4,5,6\n", Source{Target: "V, u"})
	check(t, err)
	if !slices.Equal(set.Train.Targets, []float64{3, 1, 6, 4}) || !slices.Equal(set.Train.Values, []float64{2, 5}) || set.Outputs() != 2 {
		t.Errorf("got %+v", set.Train)
	}
	again, err := set.LoadExamples(t.Context(), Source{Data: set.Source.Data, Target: "u,v"}, true, Options{})
	if err != nil || !slices.Equal(again.Targets, set.Train.Targets) {
		t.Errorf("the same names in another order gave %+v, %v", again, err)
	}
	_, err = loadCSV(t, cleanCSV, Source{Target: "size,kind"})
	wantRefusal(t, err, "each of several targets")
}

func TestExamplesForATrainedModel(t *testing.T) {
	set, err := loadCSV(t, cleanCSV, Source{Target: "kind"})
	check(t, err)
	unlabelled := Source{Data: writeFile(t, t.TempDir(), "new.csv", "New pets\nname;weight;size\nRex;7;0,5\n")}
	examples, err := set.LoadExamples(t.Context(), unlabelled, false, Options{})
	if err != nil || !slices.Equal(examples.Values, []float64{0.5, 7}) || examples.Labels != nil {
		t.Errorf("got %+v, %v", examples, err)
	}
	_, err = set.LoadExamples(t.Context(), unlabelled, true, Options{})
	wantRefusal(t, err, `no column is named "kind"`)
	_, err = set.LoadExamples(t.Context(), Source{Data: "mnist-small"}, true, Options{})
	wantRefusal(t, err, "takes rows of 2 features, and this has images")
}

func TestCSVWithNoHeader(t *testing.T) {
	const rows = "1.5,-2,dog\n0.25,1000,cat\n3,0.125,dog\n"
	want := &Examples{Shape: []int{2}, Values: []float64{1.5, -2, 0.25, 1000, 3, 0.125}, Labels: []int32{1, 0, 1}}
	numbers := strings.NewReplacer("dog", "2", "cat", "1").Replace(rows)
	for name, content := range map[string]string{
		"words": rows, "numbers, of which one is the target's": numbers, "title": "Our pets\n\n" + rows,
		"decimal commas":     strings.NewReplacer(",", ";", ".", ",").Replace(numbers),
		"spaces":             strings.ReplaceAll(numbers, ",", "  "),
		"numbered by pandas": ",0,1,2\n0,1.5,-2,2\n1,0.25,1000,1\n2,3,0.125,2\n",
	} {
		for _, target := range []string{"2", "last"} {
			if set, err := loadCSV(t, content, Source{Target: target}); err != nil || !reflect.DeepEqual(set.Train, want) {
				t.Errorf("%s, --target %s: got %+v, %v", name, target, set, err)
			}
		}
	}
	_, err := loadCSV(t, rows, Source{})
	wantRefusal(t, err, "first, last, or 0 to 2")
	_, err = loadCSV(t, "7,8\n"+rows, Source{Target: "last"})
	wantRefusal(t, err, "line 1 has 2 values")
}

func TestAFirstRowThatCouldBeEither(t *testing.T) {
	for _, content := range []string{"0,1,2\n5,6,2\n7,8,1\n", "0,1,2,3\n4,5,6,2\n7,8,9,1\n", "400,410,kind\n" + strings.Repeat("5,6,a\n7,8,b\n", 4)} {
		_, err := loadCSV(t, content, Source{Target: "last"})
		wantRefusal(t, err, "--header yes or --header no")
		lines := strings.Count(content, "\n")
		for header, want := range map[HeaderRow]int{WithHeader: lines - 1, NoHeader: lines} {
			if set, _ := load(t, Source{Data: csvFile(t, content), Target: "last", Header: header}); set.Train.Len() != want {
				t.Errorf("%q with --header %s has %d rows", content, header, set.Train.Len())
			}
		}
	}
}

func TestNewRowsWithNoHeader(t *testing.T) {
	set, _ := load(t, Source{Data: csvFile(t, cleanCSV), Target: "kind"})
	for _, content := range []string{"8,7\n", "8,dog,7\n9,dog,6\n"} {
		examples, err := set.LoadExamples(t.Context(), Source{Data: csvFile(t, content)}, false, Options{})
		if err != nil || !slices.Equal(examples.Values[:2], []float64{8, 7}) {
			t.Errorf("%q: got %+v, %v", content, examples, err)
		}
	}
	set, _ = load(t, Source{Data: csvFile(t, "id,x,label\n1,5,0\n2,6,1\n")})
	_, err := set.LoadExamples(t.Context(), Source{Data: csvFile(t, "3,7\n")}, false, Options{})
	wantRefusal(t, err, "add a header") // It is id and x, or x and label.
}

func TestTheFirstRowOfData(t *testing.T) {
	for content, want := range map[string]float64{
		"Report,by me,today\na,b,label\n1,2,0\n3,4,1\n": 1,
		"0,1,2,cat\n3,4,5,dog\n6,7,8,cat\n":             0,
		"0,1,2,3\n0.5,4,5,0\n6,7,8,1\n":                 0.5,
		"7,1,clutter\n3,4,target\n6,7,clutter\n":        7,
	} {
		if set, err := loadCSV(t, content, Source{Target: "last"}); err != nil || set.Train.Values[0] != want {
			t.Errorf("%q: got %v, %v", content, set, err)
		}
	}
}
