package models

import (
	"math/rand/v2"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"
	"pgregory.net/rapid"

	"github.com/ballast/ballast/internal/backend"
	"github.com/ballast/ballast/internal/testkit"
)

func TestAHiddenLayerInColumnsMatchesItsPlainForm(t *testing.T) {
	device := testkit.Device(t, "go").Backend
	rapid.Check(t, func(rt *rapid.T) {
		batch, width := 32*rapid.IntRange(1, 3).Draw(rt, "batch"), rapid.IntRange(4, 130)
		architecture := rapid.SampledFrom([]func(...int) Model{MLP, DeepLinear}).Draw(rt, "model")(width.Draw(rt, "hidden"))
		config := Config{Outputs: rapid.IntRange(2, 10).Draw(rt, "outputs"), Activation: Tanh}
		draw := drawing(rand.New(rand.NewPCG(1, 2)).NormFloat64)
		x, delta := draw(batch, width.Draw(rt, "inputs")), draw(batch, config.Outputs)
		build := func(scope *model.Scope, x *graph.Node) *graph.Node {
			if (layers{scope: scope, Config: config}).suitsColumns(x) != backend.OnGo(x) {
				rt.Fatal("the two forms are the same")
			}
			return architecture.Build(scope, x, config)
		}
		got := trainedOnce(t, device, x, delta, build)
		for name, want := range trainedOnce(t, backend.Plain{Backend: device}, x, delta, build) {
			if wrong := relativeError(got[name], want); !(wrong < 1e-5) {
				rt.Fatalf("the error of the %s is %g", name, wrong)
			}
		}
	})
}
