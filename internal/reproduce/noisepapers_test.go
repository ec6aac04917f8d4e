package reproduce

import (
	"math"
	"testing"

	"github.com/ballast/ballast/internal/testkit"
	"github.com/ballast/ballast/train"
)

func TestPatelsClaimsHold(t *testing.T) {
	result, err := Run(t.Context(), "patel", Settings{Quick: true})
	testkit.Check(t, err)
	for _, claim := range result.Claims {
		if !*claim.Holds {
			t.Errorf("%s: got %+v", claim.Name, claim.Estimate)
		}
	}
}

func TestMaddensObjectiveMatchesFiniteDifferences(t *testing.T) {
	objective, recipe := maddenProblem()
	_, student, _ := maddenNetworks()
	value := func() (sum float64) {
		for _, example := range objective.Examples {
			sum += math.Pow(student.at(example[:maddenInputs])-example[maddenInputs], 2) / 2
		}
		return sum
	}
	var want float64
	for i, weight := range student.weights {
		student.weights[i] = weight + 1e-6
		above := value()
		student.weights[i] = weight - 1e-6
		want += math.Pow((above-value())/2e-6, 2)
		student.weights[i] = weight
	}
	testkit.OnEachBackend(t, func(t *testing.T, backend string) {
		recipe.Steps = 1
		solver, err := train.NewSolver(t.Context(), objective, recipe, train.Job{}, train.Options{Backend: backend})
		testkit.Check(t, err)
		outcomes, err := solver.Solve(t.Context(), []train.Trial{{}})
		testkit.Check(t, err)
		testkit.Near(t, "‖∇f‖²", outcomes[0].LeastGradient, want, 1e-4*want)
		testkit.Check(t, solver.Close())
	})
}

// The paper's recursion, on F = (θx)² with x = 1 and no noise.
func TestDangsFrictionIsThePapersRecursion(t *testing.T) {
	const friction, steps = 2, 7
	theta, velocity, eta := 1.0, 0.0, dangStep*friction
	for range steps {
		velocity -= eta*friction*velocity + eta*2*theta
		theta += eta * velocity
	}
	objective := train.Objective{Start: []float64{1}, Examples: [][]float64{{1}}, Loss: squaredProduct}
	solver, err := train.NewSolver(t.Context(), objective, dangSetting{1.5, friction, 1}.recipe(0, steps), train.Job{}, train.Options{})
	testkit.Check(t, err)
	outcomes, err := solver.Solve(t.Context(), []train.Trial{{}})
	testkit.Check(t, err)
	testkit.Near(t, "θ", outcomes[0].Weights[0], theta, 1e-6)
	testkit.Check(t, solver.Close())
}
