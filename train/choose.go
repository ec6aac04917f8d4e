package train

import (
	"context"
	"math"
	"slices"

	"github.com/ballast/ballast/internal/random"
	"github.com/ballast/ballast/internal/tensor"
)

// This is the rule of Madden, Dall'Anese and Becker (2024) for the iterate to return. Their theorem bounds a
// weighted mean of the iterates' ‖∇f‖², and says nothing of the last. So ⌈ln(1/δ)⌉ steps t are drawn with
// probability ∝ 1/√(t + 1); their weights are kept; and the run ends on those whose gradient is shortest on
// a sample of rows. One of them is within e times that mean, except with probability δ. The weights suit
// steps of c/√t. The choice is made at the end, so that it depends on nothing before a neighbour's fork.

const choosing random.Purpose = "choose iterate"

const defaultChooseSample, leastChooseDelta = 4096, 1e-9

// Choice is what the rule chose from, and what it took.
type Choice struct {
	Step       int         `json:"step"`
	Candidates []Candidate `json:"candidates"`
}

// Candidate is the iterate after some steps. Its ‖∇f‖² is that of the sample, and nil if it is not finite.
type Candidate struct {
	Step                int      `json:"step"`
	GradientNormSquared *float64 `json:"gradient_norm_squared"`
}

func (r Recipe) candidateCount() int {
	if r.ChooseIterate == 0 {
		return 0
	}
	return int(math.Ceil(-math.Log(r.ChooseIterate)))
}

// candidateSteps are in order. ⌊TU²⌋ is t with probability ∝ 1/(√t + √(t + 1)), and rejection mends the rest.
func (r Recipe) candidateSteps(seed uint64) (steps []int) {
	for stream := random.Stream(seed, choosing, 0); len(steps) < r.candidateCount(); {
		u := stream.Float64()
		if t := math.Floor(float64(r.Steps) * u * u); 2*stream.Float64() < 1+math.Sqrt(t/(t+1)) {
			steps = append(steps, int(t))
		}
	}
	slices.Sort(steps)
	return steps
}

func (s state) chooses() bool { return len(s.candidates) > 0 }

// noCandidates returns a state's first candidates: a place for each one's variables, and then the
// table of their steps and gradients, whose steps are −1 until the choice is made.
func (r Recipe) noCandidates(variables []tensor.Tensor) []tensor.Tensor {
	if r.ChooseIterate == 0 {
		return nil
	}
	count := r.candidateCount()
	return append(slices.Repeat(variables, count), tensor.Of(slices.Repeat([]float64{-1}, 2*count), count, 2))
}

// keepCandidate keeps the state's variables if their step was drawn, and returns the next step that was.
func (t *trainer) keepCandidate(s state, c chance) (_ state, next int) {
	s.candidates = slices.Clone(s.candidates)
	for i, step := range t.recipe.candidateSteps(c.seed) {
		if step > s.step {
			return s, step
		} else if step == s.step {
			copy(s.candidates[i*len(s.variables):], s.variables)
		}
	}
	return s, math.MaxInt
}

// chooseCandidate ends a run on the best of its candidates.
func (t *trainer) chooseCandidate(s state, c chance) (state, error) {
	rows := make([]int32, t.recipe.ChooseSample)
	for i, at := range random.Permutation(random.Stream(c.seed, choosing, 1), len(c.order.rows))[:len(rows)] {
		rows[i] = c.order.rows[at]
	}
	var table []float64
	least, size := math.Inf(1), len(s.variables)
	for i, step := range t.recipe.candidateSteps(c.seed) {
		lens := &Lens{trainer: t, variables: s.candidates[i*size:][:size:size]}
		gradient, err := lens.Gradient(context.Background(), rows)
		if err != nil {
			return s, err
		}
		if table = append(table, float64(step), gradient.SquaredNorm); gradient.SquaredNorm < least {
			s.variables, least = lens.variables, gradient.SquaredNorm
		}
	}
	s.candidates = append(slices.Clone(s.candidates[:len(s.candidates)-1]), tensor.Of(table, len(table)/2, 2))
	return s, nil
}

// choice returns nil unless one has been made. If no candidate's gradient is finite, the last step stands.
func (s state) choice() *Choice {
	if !s.chooses() {
		return nil
	}
	choice, least := &Choice{Step: s.step}, math.Inf(1)
	for row := range slices.Chunk(s.candidates[len(s.candidates)-1].Floats(), 2) {
		candidate := Candidate{Step: int(row[0])}
		if candidate.Step < 0 {
			return nil
		}
		if isFinite(row[1]) {
			candidate.GradientNormSquared = &row[1]
		}
		if choice.Candidates = append(choice.Candidates, candidate); row[1] < least {
			choice.Step, least = candidate.Step, row[1]
		}
	}
	return choice
}
