package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/internal/tails"
	"github.com/ballast/ballast/train"
)

// NoisePlan says where along one run the gradient's noise is measured.
type NoisePlan struct {
	// BatchSizes are those whose noise is measured. The run itself keeps the recipe's.
	BatchSizes []int `json:"batch_sizes"`
	// Checkpoints is how many steps are measured, evenly from the initial weights to the last; 1 is the last alone.
	Checkpoints int `json:"checkpoints,omitzero"`
	// At lists the steps instead.
	At []int `json:"at,omitzero"`
	// Untrained measures the initial weights alone, and ignores the recipe's length.
	Untrained bool `json:"untrained,omitzero"`
	// Draws is the number of batches of each size at each checkpoint. 0 chooses it by the model's cost.
	Draws int `json:"draws,omitzero"`
}

// DefaultNoisePlan returns the plan that the command uses when given no flags.
func DefaultNoisePlan() NoisePlan { return NoisePlan{BatchSizes: []int{1, 32, 256}, Checkpoints: 5} }

const maxCheckpoints, maxBatchSizes = 1000, 32

// Check reports a plan that cannot be right, whatever the data.
func (p NoisePlan) Check() error {
	switch {
	case len(p.BatchSizes) == 0 || len(p.BatchSizes) > maxBatchSizes || slices.Min(p.BatchSizes) < 1:
		return fault.Input("--batch-sizes must list 1 to %d sizes, each at least 1", maxBatchSizes)
	case len(p.At) > maxCheckpoints || len(p.At) > 0 && slices.Min(p.At) < 0:
		return fault.Input("--at must list at most %d steps, none negative", maxCheckpoints)
	case p.Untrained && len(p.At) > 0 && slices.Max(p.At) > 0:
		return fault.Input("--steps 0 measures the initial weights alone, and --at lists later steps")
	case len(p.At) == 0 && !p.Untrained && (p.Checkpoints < 1 || p.Checkpoints > maxCheckpoints):
		return fault.Input("--checkpoints is %d, and must be from 1 to %d", p.Checkpoints, maxCheckpoints)
	case p.Draws != 0 && (p.Draws < tails.MinDraws || p.Draws > tails.MaxDraws):
		return fault.Input("--draws is %d, and must be from %d to %d", p.Draws, tails.MinDraws, tails.MaxDraws)
	}
	return nil
}

// resolved drops what is not read, so that plans which measure the same are equal.
func (p NoisePlan) resolved() NoisePlan {
	distinct := func(values []int) []int { return slices.Compact(slices.Sorted(slices.Values(values))) }
	if p.BatchSizes, p.At = distinct(p.BatchSizes), distinct(p.At); p.Untrained {
		p.At = []int{0}
	}
	if p.Draws += p.Draws % 2; p.At != nil {
		p.Checkpoints = 0
	}
	return p
}

func (p NoisePlan) steps(recipe train.Recipe) ([]int, error) {
	switch {
	case p.At != nil && slices.Max(p.At) > recipe.Steps:
		return nil, fault.Input("--at lists step %d, and the run has %d", slices.Max(p.At), recipe.Steps)
	case p.At != nil:
		return p.At, nil
	case p.Checkpoints == 1:
		return []int{recipe.Steps}, nil
	}
	return stats.EvenSteps(recipe.Steps, p.Checkpoints-1), nil
}

// sizesFor turns sizes above the training set's into the full batch.
func (p NoisePlan) sizesFor(recipe train.Recipe) (sizes []int) {
	for _, size := range p.BatchSizes {
		sizes = append(sizes, min(size, recipe.TrainSize))
	}
	return slices.Compact(sizes)
}

// Noise trains the recipe once, and checks along the way what SGD's guarantees assume of the gradient's noise.
// If the run diverges, the result has the checkpoints before that. It fails if there are none.
func Noise(ctx context.Context, set *data.Set, recipe train.Recipe, plan NoisePlan, options train.Options) (*NoiseResult, error) {
	return auditNoise(ctx, networkOn(ctx, set, options), recipe, plan)
}

func auditNoise(ctx context.Context, on problem, recipe train.Recipe, plan NoisePlan) (_ *NoiseResult, err error) {
	if err := plan.Check(); err != nil {
		return nil, err
	}
	if plan = plan.resolved(); plan.Untrained {
		recipe.Steps, recipe.AverageFrom, recipe.ChooseIterate = 1, nil, 0 // The shortest run there is. Nothing is taken from its end.
	}
	settings := fmt.Sprintf("--batch-sizes %v --checkpoints %d --at %v --draws %d", plan.BatchSizes, plan.Checkpoints, plan.At, plan.Draws)
	r, err := on(recipe, train.Job{Kind: "noise", Observer: &train.Observer{At: plan.steps, Measure: plan.measure, Settings: settings}})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.Close()) }()
	for _, size := range plan.sizesFor(r.Header().Recipe.Recipe) {
		if err := r.CheckBatchSize(size); err != nil {
			return nil, err
		}
	}
	records, err := r.Execute(ctx, []train.Run{{Seed: recipe.Seed, Change: train.Base}})
	if err != nil {
		return nil, err
	}
	result := &NoiseResult{Header: r.Header(), Plan: plan, Diverged: records[0].Diverged, Warnings: r.Warnings(records)}
	if plan.Untrained {
		result.Steps, result.Recipe.Steps, result.Diverged, result.Warnings = 0, 0, nil, []string{}
	}
	if err := result.summarize(r.ObservedSteps(), records[0].Observed); err != nil {
		return nil, err
	}
	return result, r.Save(result, result.checkpointTable(), result.batchTable(), result.modelTable())
}

// noiseSample is what is measured at a checkpoint.
type noiseSample struct {
	moments         train.Moments
	position        []float64
	smoothness      Smoothness
	batchSmoothness []float64
	trainsAsSeen    bool
	inTraining      []float64 // Under batch norm: the loss and ‖∇f‖² with each batch's own statistics.
	batches         []train.Batches
}

// The work that a checkpoint may take, in the units of Lens.Cost. Each has a least count that overrides it.
const examplesBudget, batchesBudget, batchSmoothnessBudget = 1, 2, 0.3

// drawsFor is one count for all the sizes, since a test's power grows with it. It is no more than
// the training rows, or batches of one row would repeat.
func (p NoisePlan) drawsFor(lens *train.Lens) int {
	const round, summaryCost = 8, 3e-5
	var cost float64
	for _, size := range p.sizesFor(lens.Recipe()) {
		cost += lens.Cost(size) + summaryCost
	}
	most := max(tails.MinDraws, min(tails.MaxDraws, lens.Recipe().TrainSize))
	return cmp.Or(p.Draws, affordable(batchesBudget, cost, tails.MinDraws, most)/round*round)
}

func (p NoisePlan) measure(ctx context.Context, lens *train.Lens) (_ []float64, err error) {
	recipe, s := lens.Recipe(), noiseSample{position: lens.Position(), trainsAsSeen: lens.TrainsAsSeen()}
	for _, size := range p.sizesFor(recipe) {
		batches, err := lens.Batches(ctx, size, p.drawsFor(lens)/2)
		if err != nil {
			return nil, err
		}
		s.batches = append(s.batches, batches)
	}
	const leastExamples = 256
	if s.moments, err = lens.Moments(ctx, affordable(examplesBudget, lens.Cost(1), leastExamples, recipe.TrainSize), nil); err != nil {
		return nil, err
	}
	if lens.HasBatchNorm() {
		full, err := lens.Gradient(ctx, lens.Rows())
		if err != nil {
			return nil, err
		}
		s.inTraining = []float64{full.Loss, full.SquaredNorm}
	}
	rows := smoothnessRows(lens)
	s.smoothness.Rows = len(rows)
	if s.smoothness.Objective, err = lens.Smoothness(ctx, rows); err != nil {
		return nil, err
	}
	if recipe.BatchSize >= len(rows) {
		s.batchSmoothness = []float64{s.smoothness.Objective}
		return s.encode(), nil
	}
	const gradients, least, most = 60, 2, 32 // The work between gradients counts too.
	count := affordable(batchSmoothnessBudget, gradients*lens.Cost(recipe.BatchSize), least, min(most, recipe.TrainSize/recipe.BatchSize))
	for batch := range slices.Chunk(lens.Rows()[:count*recipe.BatchSize], recipe.BatchSize) {
		smoothness, err := lens.Smoothness(ctx, batch)
		if err != nil {
			return nil, err
		}
		s.batchSmoothness = append(s.batchSmoothness, smoothness)
	}
	return s.encode(), nil
}

func (s noiseSample) encode() (m measurements) {
	m.add(s.moments.Loss, s.moments.Value, s.moments.SquaredNorm, s.smoothness.Objective, float64(s.smoothness.Rows), oneIf(s.trainsAsSeen))
	for _, list := range [][]float64{s.moments.SquaredNorms, s.moments.Deviations, s.position, s.batchSmoothness, s.inTraining} {
		m.add(list...)
	}
	for _, b := range s.batches {
		m.add(b.Lengths...)
		m.add(b.Variances...)
		m.add(slices.Concat(b.Projections...)...)
	}
	return m
}

func decodeNoiseSample(m measurements) (s noiseSample) {
	v := m.next()
	s.moments.Loss, s.moments.Value, s.moments.SquaredNorm = v[0], v[1], v[2]
	s.smoothness.Objective, s.smoothness.Rows, s.trainsAsSeen = v[3], int(v[4]), v[5] == 1
	s.moments.SquaredNorms, s.moments.Deviations, s.position, s.batchSmoothness, s.inTraining = m.next(), m.next(), m.next(), m.next(), m.next()
	for len(m) > 0 {
		b := train.Batches{Lengths: m.next(), Variances: m.next()}
		b.Projections = slices.Collect(slices.Chunk(m.next(), len(b.Lengths)))
		s.batches = append(s.batches, b)
	}
	return s
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
