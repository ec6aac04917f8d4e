package train

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/ballast/ballast/internal/backend"
	"github.com/ballast/ballast/internal/stats"
	"github.com/ballast/ballast/internal/tensor"
	"github.com/ballast/ballast/models"
)

// Scores are a model's results on each of some rows.
type Scores struct {
	Losses []float64 // Without weight decay.
	// For a classification: the class predicted, and 1 where that is wrong, else 0.
	Predicted, Wrong []int32
}

// Metrics are a model's results on a whole set.
type Metrics struct {
	Loss     float64  `json:"loss"`
	Accuracy *float64 `json:"accuracy"` // Nil for a regression.
}

func (m Metrics) String() string {
	text := fmt.Sprintf("loss %.4g", m.Loss)
	if m.Accuracy != nil {
		text += fmt.Sprintf(", accuracy %.2f%%", 100**m.Accuracy)
	}
	return text
}

// Metrics averages the scores.
func (s Scores) Metrics() Metrics {
	metrics := Metrics{Loss: stats.Mean(s.Losses)}
	if s.Wrong != nil {
		metrics.Accuracy = new(float64(len(s.Wrong)-s.errors()) / float64(len(s.Wrong)))
	}
	return metrics
}

// Clipped returns the scores with each loss cut off at 1, for theorems that need a bounded loss.
func (s Scores) Clipped() Scores {
	s.Losses = slices.Clone(s.Losses)
	for i, loss := range s.Losses {
		s.Losses[i] = min(loss, 1)
	}
	return s
}

func (s Scores) errors() (count int) {
	for _, wrong := range s.Wrong {
		count += int(wrong)
	}
	return count
}

// scorer applies a recipe's model to examples. Any number of goroutines may score at once.
type scorer struct {
	recipe    Recipe
	inputs    preprocessing
	network   *network
	backend   *backend.Backend
	freeCores atomic.Int64 // Those that no run is using, and that may help to score.
	turns     turns        // Set if more runs are under way than may compute.
	held      backend.Resident

	programsLock sync.Mutex
	programs     map[scorerKey]*backend.Program
}

type scorerKey struct {
	examples  *residentExamples // Nil for a lens's programs.
	lens      *lensGraph
	batchSize int
}

// newScorer takes a resolved recipe. It needs a backend before it can score.
func newScorer(recipe Recipe, inputs preprocessing) (s *scorer, err error) {
	s = &scorer{recipe: recipe, inputs: inputs}
	config := models.Config{Outputs: inputs.Outputs(), Activation: recipe.Activation, Dropout: recipe.Dropout, BFloat16: recipe.Precision == BFloat16}
	s.network, err = newNetwork(recipe.Model, config, inputs.batchShape(recipe.BatchSize, graphTypes[recipe.DType]))
	return s, err
}

// free releases the examples and the programs.
func (s *scorer) free() {
	s.held.Free()
	for _, program := range s.programs {
		program.Free()
	}
	s.held, s.programs = nil, nil
}

// batch gathers rows from the graph's inputs for residentExamples, and prepares them for the model and the loss.
func (s *scorer) batch(examples nodes, rows *graph.Node, augment Augment, views *graph.Node) (x, targets *graph.Node) {
	dtype := graphTypes[s.recipe.DType]
	rows = graph.Reshape(rows, rows.Shape().Size(), 1)
	x = s.inputs.normalized(s.inputs.cropped(graph.Gather(examples[0], rows), augment, views), dtype)
	if targets = graph.Gather(examples[1], rows); s.inputs.IsRegression() {
		return x, graph.ConvertDType(targets, dtype)
	}
	return x, graph.OneHot(graph.Squeeze(targets, 1), s.inputs.Outputs(), dtype)
}

// scoringBatch is as large as stays in the cache. It is fixed for a model, as a row's last bits depend on it.
func (s *scorer) scoringBatch() int {
	const least = 16
	size, cacheBytes := 512, float64(4<<20)
	if s.backend.IsGPU {
		size, cacheBytes = 8192, 256<<20
	}
	for size > least && float64(size)*s.network.largestActivation/float64(s.recipe.BatchSize) > cacheBytes {
		size /= 2
	}
	return size
}

// forwardBatch is larger where the model takes it in pieces, which share the work on the weights.
func (s *scorer) forwardBatch() int {
	const leastInPieces = 64
	if s.backend.Label == backend.Go && s.recipe.convolves() && !s.recipe.Model.IsCustom() {
		return max(s.scoringBatch(), leastInPieces)
	}
	return s.scoringBatch()
}

// forward runs the model in evaluation mode. For each batch, take is given the position of its first
// row, and its rows' losses, classes and outputs. It may be called by several goroutines at once.
func (s *scorer) forward(ctx context.Context, variables []tensor.Tensor, examples *residentExamples, rows []int32,
	take func(at int, losses []float64, classes []int32, outputs tensor.Tensor),
) error {
	const worthATurn = 2 << 20 // Of activations. Less is over sooner than the wait would be.
	batchSize := min(len(rows), s.forwardBatch())
	program := s.program(scorerKey{examples: examples, batchSize: batchSize}, "score", func(g *graph.Graph) []*graph.Node {
		inputs := parameters(g, 1, examples.tensors...)
		model := s.network.bind(g, false, 1)
		x, targets := s.batch(inputs, parameter(g, shapes.Make(dtypes.Int32, batchSize)), Augment{}, nil)
		outputs, _ := model.apply(model.inputs, x, nil)
		return nodes{s.recipe.perExampleLoss(outputs, targets), graph.ArgMax(outputs, 1, dtypes.Int32), outputs}
	})
	resident, err := s.backend.Upload(variables...)
	if err != nil {
		return err
	}
	defer resident.Free()
	if float64(len(rows))*s.network.activationBytes/float64(s.recipe.BatchSize) > worthATurn {
		s.turns.take()
		defer s.turns.end()
	}

	batches := (len(rows) + batchSize - 1) / batchSize
	return s.shareOut(ctx, batches, func(_ context.Context, batch int) error {
		at, padded := batch*batchSize, make([]int32, batchSize)
		count := copy(padded, rows[at:])
		results, err := program.Run(slices.Concat(examples.buffers, resident), tensor.Of(examples.toSlots(padded)))
		if err == nil {
			take(at, results[0].Floats()[:count], tensor.View[int32](results[1])[:count], results[2])
		}
		return err
	})
}

// program is built once for each key, and freed with the scorer.
func (s *scorer) program(key scorerKey, name string, build func(*graph.Graph) []*graph.Node) *backend.Program {
	s.programsLock.Lock()
	defer s.programsLock.Unlock()
	if s.programs == nil {
		s.programs = map[scorerKey]*backend.Program{}
	}
	if s.programs[key] == nil {
		s.programs[key] = s.backend.NewProgram(name, build)
	}
	return s.programs[key]
}

func (s *scorer) score(ctx context.Context, variables []tensor.Tensor, examples *residentExamples, rows []int32) (Scores, error) {
	scores := Scores{Losses: make([]float64, len(rows))}
	if !s.inputs.IsRegression() {
		scores.Predicted, scores.Wrong = make([]int32, len(rows)), make([]int32, len(rows))
	}
	return scores, s.forward(ctx, variables, examples, rows, func(at int, losses []float64, classes []int32, _ tensor.Tensor) {
		if copy(scores.Losses[at:], losses); s.inputs.IsRegression() {
			return
		}
		for i, class := range classes {
			if scores.Predicted[at+i] = class; class != examples.labels[rows[at+i]] {
				scores.Wrong[at+i] = 1
			}
		}
	})
}

// finiteScores scores a model that has not diverged, so a loss that overflows is the row's doing.
func (s *scorer) finiteScores(ctx context.Context, variables []tensor.Tensor, examples *residentExamples, rows []int32) (Scores, error) {
	scores, err := s.score(ctx, variables, examples, rows)
	if at := slices.IndexFunc(scores.Losses, func(loss float64) bool { return !isFinite(loss) }); at >= 0 {
		return scores, overflowOn(rows[at], examples)
	}
	return scores, err
}

func overflowOn(row int32, examples *residentExamples) error {
	return fmt.Errorf("the model overflows on row %d of the %s: check that row's values, or use --dtype float64", row, examples.file)
}
