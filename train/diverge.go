package train

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/internal/tensor"
)

// A run has diverged once a batch's loss is not finite, or is this many times both the first
// batch's loss and an ordinary one. Waiting for overflow would let a short run end at 1e20.
const blowUp = 1e6

// Divergence is why a run was stopped. It is the error that Train returns for it.
type Divergence struct {
	Step   int    `json:"step"` // Counted from 1.
	Reason string `json:"reason"`
	Advice string `json:"advice"`
}

func (d *Divergence) Error() string {
	return fmt.Sprintf("training diverged at step %d: %s; %s", d.Step, d.Reason, d.Advice)
}

// lossWatch holds float64 scalars that follow the batches' losses.
type lossWatch []tensor.Tensor

const (
	watchFirst   = iota // −1 before the first step.
	watchCeiling        // A loss above it has blown up.
	watchLast
	watchSum
	watchCalm // 1 while no loss has blown up.
	watchSize
)

func newLossWatch() lossWatch {
	return lossWatch{tensor.Scalar(-1.0), tensor.Scalar(0.0), tensor.Scalar(0.0), tensor.Scalar(0.0), tensor.Scalar(1.0)}
}

func (w lossWatch) value(index int) float64 { return w[index].Floats()[0] }
func (w lossWatch) calm() bool              { return w.value(watchCalm) == 1 }
func (w lossWatch) hasCeiling() bool        { return w.value(watchFirst) != -1 }

// watchIsCalm is what judged would say, once the ceiling is known.
func watchIsCalm(watch nodes) *graph.Node {
	return graph.LessOrEqual(graph.Abs(watch[watchLast]), watch[watchCeiling])
}

// watchLoss does as little as it can in each step, and leaves the rest to judged.
func watchLoss(watch nodes, loss *graph.Node) nodes {
	watch = slices.Clone(watch)
	watch[watchLast] = graph.ConvertDType(loss, dtypes.Float64)
	watch[watchSum] = graph.Add(watch[watchSum], watch[watchLast])
	return watch
}

// judged completes the watch after a call. A run's first call takes one step, which sets the ceiling.
func (w lossWatch) judged(lossScale float64) lossWatch {
	w, last := slices.Clone(w), math.Abs(w.value(watchLast))
	if !w.hasCeiling() {
		w[watchFirst], w[watchCeiling] = tensor.Scalar(last), tensor.Scalar(min(blowUp*max(last, lossScale), math.MaxFloat64))
	}
	if isCalm := last <= w.value(watchCeiling); !isCalm {
		w[watchCalm] = tensor.Scalar(0.0)
	}
	return w
}

// checkEnd returns the divergence of a run that has stopped, if any. No batch's loss has seen
// the last step's weights, so those are tried on some training rows.
func (t *trainer) checkEnd(ctx context.Context, s state) (*Divergence, error) {
	if !s.watch.calm() {
		return t.diverged(s.step, fmt.Sprintf("the batch's loss is %.3g", s.watch.value(watchLast))), nil
	}
	for _, weights := range s.variables {
		if !isFinite(weights.SquaredNorm()) {
			return t.diverged(s.step, "the weights are not finite"), nil
		}
	}
	const sample = 64
	scores, err := t.score(ctx, t.model(s), t.train, t.split.Train[:min(sample, len(t.split.Train))])
	if err != nil {
		return nil, err
	}
	if loss := stats.Mean(scores.Losses); !isFinite(loss) || loss > s.watch.value(watchCeiling) {
		return t.diverged(s.step, fmt.Sprintf("the loss after it is %.3g", loss)), nil
	}
	return nil, nil
}

func (t *trainer) diverged(step int, reason string) *Divergence {
	return &Divergence{step, reason, t.recipe.smallerSteps()}
}

// smallerSteps says what to change when steps are too large for the problem.
func (r Recipe) smallerSteps() string {
	advice := fmt.Sprintf("lower --max-step (now %g)", r.MaxStep)
	if r.LearningRate > 0 {
		advice = fmt.Sprintf("lower --lr (now %g), or try --optimizer armijo", r.LearningRate)
	}
	if r.NoiseScale > 0 {
		advice += ", or lower --noise-scale"
	}
	if r.Normalize == NormalizeNone {
		advice += ", or scale the inputs with --normalize channel"
	}
	return advice
}

func isFinite(value float64) bool { return !stats.NotFinite(value) }
