package train

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/internal/random"
	"github.com/ballast/ballast/internal/tensor"
)

// Reach holds the largest squared lengths among the rows that a job trains or tests on, as the model sees them.
type Reach struct{ Input, Target float64 }

// Reach goes through all those rows.
func (e *Executor) Reach(ctx context.Context) (reach Reach, err error) {
	t := e.trainer
	for _, examples := range []*residentExamples{t.train, t.test} {
		size := min(len(examples.rows), t.scoringBatch())
		program := t.backend.NewProgram("reach", func(g *graph.Graph) []*graph.Node {
			x, targets := t.batch(parameters(g, 1, examples.tensors...), parameter(g, shapes.Make(dtypes.Int32, size)), Augment{}, nil)
			largest := func(rows *graph.Node) *graph.Node {
				return graph.ReduceAllMax(graph.ReduceSum(graph.Square(graph.Reshape(rows, size, -1)), 1))
			}
			return nodes{largest(x), largest(targets)}
		})
		defer program.Free()
		for slots := range slices.Chunk(random.Sequence(len(examples.rows)), size) {
			results, err := program.Run(examples.buffers, tensor.Of(append(slots, make([]int32, size-len(slots))...)))
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return reach, err
			}
			reach = Reach{max(reach.Input, results[0].Floats()[0]), max(reach.Target, results[1].Floats()[0])}
		}
	}
	return reach, nil
}

// GuessingLoss returns the training loss of the best prediction that ignores the features.
func (e *Executor) GuessingLoss() float64 { return e.guessingLoss }

// Rates returns the learning rate of each step.
func (e *Executor) Rates() iter.Seq2[int, float64] {
	return func(yield func(step int, rate float64) bool) {
		for before := range e.trainer.recipe.Steps {
			if !yield(before+1, e.trainer.recipe.rateAfter(before)) {
				return
			}
		}
	}
}
