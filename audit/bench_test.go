package audit

import (
	"testing"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/testkit"
	"github.com/ballast/ballast/train"
)

// BenchmarkAudits times each audit with its defaults, as the command would run it, but with no folder.
func BenchmarkAudits(b *testing.B) {
	set, recipe, options := testkit.Load(b, data.Source{Data: "mnist-small"}), train.DefaultRecipe(), train.Options{Backend: "go"}
	for _, part := range []train.Part{
		partFor("stability", 0, 0, Stability, set, recipe, DefaultStabilityPlan(), new(*StabilityResult)),
		partFor("labels", 0, 0, Labels, set, recipe, DefaultLabelsPlan(), new(*LabelsResult)),
		partFor("memorization", 0, 0, Memorization, set, recipe, DefaultMemorizationPlan(), new(*MemorizationResult)),
		partFor("noise", 0, 0, Noise, set, recipe, DefaultNoisePlan(), new(*NoiseResult)),
		partFor("convergence", 0, 0, Convergence, set, recipe, DefaultConvergencePlan(), new(*ConvergenceResult)),
		partFor("battery", 0, 0, Battery, set, recipe, Standard, new(*BatteryResult)),
	} {
		b.Run(part.Name, func(b *testing.B) {
			for b.Loop() {
				testkit.Check(b, part.Do(b.Context(), options))
			}
		})
	}
}
