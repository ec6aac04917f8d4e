package figure

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/internal/testkit"
)

func TestFilesRepeatAndKeepNamesAsText(t *testing.T) {
	series := Series{Name: "=1+<script>δ</script>", Style: Marked}
	series.Add(1, 0) // A log axis cannot show it.
	series.Add(2, math.NaN())
	series.AddEstimate(3, &stats.Estimate{Mean: 0.5, Low: new(0.25), High: new(1.0)})
	series.AddEstimate(4, nil)
	for _, f := range []Figure{{Name: "a", Y: Axis{Log: true}, Series: []Series{series}}, {Name: "a", X: Axis{Log: true}}} {
		files, err := f.Files()
		testkit.Check(t, err)
		if again, _ := f.Files(); !reflect.DeepEqual(files, again) || bytes.Contains(files["figures/a.pdf"], fmt.Append(nil, "D:", time.Now().Year())) {
			t.Error("the files depend on when they are drawn")
		}
		var picture struct {
			Texts []string `xml:"g>text"`
		}
		testkit.Check(t, xml.Unmarshal(files["figures/a.svg"], &picture))
		if f.Series != nil && (!slices.Contains(picture.Texts, series.Name) || !bytes.HasSuffix(files["figures/a.csv"], []byte("\n'"+series.Name+",3,0.5,0.25,1\n"))) {
			t.Errorf("texts %q, numbers %s", picture.Texts, files["figures/a.csv"])
		}
	}
}
