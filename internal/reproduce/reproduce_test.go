package reproduce

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/ballast/ballast/internal/stats"
)

func TestAClaimHoldsOnlyInsideItsTolerance(t *testing.T) {
	l := &lab{Settings: Settings{Models: []string{"run"}}, result: &Result{}}
	claim := Claim{Accepts: within(1, 0.5)}
	for _, measured := range []*stats.Estimate{{Mean: 1.5}, {Mean: 1.51}, {Mean: 0.49}, {Mean: math.NaN()}, nil} {
		l.checkIf("run", claim, measured)
	}
	l.checkIf("other", claim, &stats.Estimate{Mean: 1})
	var got []string
	for _, row := range l.result.claimTable().Rows[1:] {
		got = append(got, row[len(row)-1])
	}
	if want := []string{"true", "false", "false", "false", "false", ""}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestModelsAreNarrowedByNameOrItsStart(t *testing.T) {
	for asked, want := range map[string]string{"MLP": "mlp3x512,mlp1x512", "inception": "inception", "mlp1x512,alex": "alexnet,mlp1x512", "vgg": "", "": ""} {
		got, err := zhang.narrow(Settings{Models: strings.Split(asked, ",")})
		if strings.Join(got, ",") != want || (err == nil) != (want != "") {
			t.Errorf("%q gave %q, %v", asked, got, err)
		}
	}
}
