package train

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/internal/random"
	"github.com/ballast/ballast/internal/runfolder"
	"github.com/ballast/ballast/internal/tensor"
)

// Trained is a model that Train left in a run folder, with the preprocessing that it was trained under.
// It serves one call at a time.
type Trained struct {
	Header Header
	// Schema reads examples for the model, with LoadExamples.
	Schema data.Schema

	scorer    *scorer
	variables []tensor.Tensor
}

// Open loads the model in a run folder, which it does not change. Of the options it reads
// Backend, Workers and Notify.
func Open(folder string, options Options) (*Trained, error) {
	var result Result
	var inputs preprocessing
	files := runfolder.ReadOnly(folder)
	switch err := cmp.Or(files.ReadJSON(resultFile, &result.Header), files.ReadJSON(inputsFile, &inputs)); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fault.Input("%s is not the folder of a finished `ballast train`: %w", folder, err)
	case result.Format > runfolder.Format:
		return nil, fault.Input("%s was written by a newer ballast", folder)
	case err != nil:
		return nil, fault.Input("%s cannot be read: %w", folder, err)
	case result.Kind != trainKind:
		return nil, fault.Input("%s holds a %s audit, not one model: use the folder of a `ballast train`", folder, result.Kind)
	}
	if err := cmp.Or(files.ReadJSON(resultFile, &result), result.Recipe.Check(), inputs.check()); err != nil {
		return nil, fault.Input("%s cannot be read: %w", folder, err)
	}
	recipe := result.Recipe.Recipe
	recipe.Precision = Full // So that any backend will do.
	s, err := newScorer(recipe, inputs)
	if err != nil {
		return nil, err
	}
	m := &Trained{Header: result.Header, Schema: inputs.Schema, scorer: s}
	if m.variables, err = s.network.readWeights(filepath.Join(folder, weightsFile)); err != nil {
		return nil, err
	}
	if hashWeights(m.variables) != result.WeightsSHA256 {
		return nil, fault.Input("%s in %s is not the one that its %s describes: run the same `ballast train` again", weightsFile, folder, resultFile)
	}
	s.freeCores.Store(int64(cmp.Or(options.Workers, runtime.GOMAXPROCS(0)) - 1))
	devices, err := openDevices(Full, options)
	if err != nil {
		return nil, err
	}
	s.backend = devices[0]
	return m, nil
}

// TestSet reads the data that the model was trained on, and returns the rows that it was tested on.
func (m *Trained) TestSet(ctx context.Context, options data.Options) (*data.Examples, []int32, error) {
	source := m.Header.Recipe.Source
	set, err := m.Schema.Reload(ctx, source, options)
	if err != nil {
		return nil, nil, err
	}
	if set.Checksum != m.Header.Environment.DataSHA256 {
		return nil, nil, fault.Input("%s has changed since the model was trained: pass the rows to use with --data", source.Data)
	}
	split, err := set.Split(m.Header.Recipe.sizes(false))
	if err != nil {
		return nil, nil, err
	}
	return set.TestExamples(), split.Test, nil
}

// Evaluate scores the given rows of labelled examples, or all of them if rows is nil.
func (m *Trained) Evaluate(ctx context.Context, examples *data.Examples, rows []int32) (Scores, error) {
	if examples.Labels == nil && examples.Targets == nil {
		return Scores{}, fault.Input("the examples have no labels to evaluate against")
	}
	defer m.scorer.free()
	resident, rows, err := m.upload(examples, rows)
	if err != nil {
		return Scores{}, err
	}
	return m.scorer.finiteScores(ctx, m.variables, resident, rows)
}

// Prediction is the model's answer for one row.
type Prediction struct {
	Row   int32
	Class string // Empty for a regression.
	// Values are the classes' probabilities under cross-entropy, and otherwise the outputs themselves.
	Values []float64
}

// Predict applies the model to the given rows, or to all of them if rows is nil.
func (m *Trained) Predict(ctx context.Context, examples *data.Examples, rows []int32) ([]Prediction, error) {
	defer m.scorer.free()
	resident, rows, err := m.upload(examples, rows)
	if err != nil {
		return nil, err
	}
	predictions, width := make([]Prediction, len(rows)), m.Schema.Outputs()
	err = m.scorer.forward(ctx, m.variables, resident, rows, func(at int, _ []float64, _ []int32, outputs tensor.Tensor) {
		all := outputs.Floats()
		for i := range min(len(all)/width, len(rows)-at) {
			predictions[at+i] = Prediction{Row: rows[at+i], Values: all[i*width : (i+1)*width : (i+1)*width]}
		}
	})
	if err != nil {
		return nil, err
	}
	for i, p := range predictions {
		if slices.ContainsFunc(p.Values, func(value float64) bool { return !isFinite(value) }) {
			return nil, overflowOn(p.Row, resident)
		}
		if !m.Schema.IsRegression() {
			predictions[i].Class = m.Schema.Classes[floats.MaxIdx(p.Values)]
		}
		if m.Header.Recipe.Loss == CrossEntropy {
			softmax(p.Values)
		}
	}
	return predictions, nil
}

func (m *Trained) upload(examples *data.Examples, rows []int32) (*residentExamples, []int32, error) {
	if !slices.Equal(examples.Shape, m.Schema.Shape) {
		return nil, nil, fault.Input("the model takes examples of shape %v, not %v", m.Schema.Shape, examples.Shape)
	}
	if rows == nil {
		rows = random.Sequence(examples.Len())
	}
	if len(rows) == 0 || slices.Min(rows) < 0 || int(slices.Max(rows)) >= examples.Len() {
		return nil, nil, fault.Input("the rows must be some of the %d examples", examples.Len())
	}
	resident, err := m.scorer.upload(examples, rows, "data")
	return resident, rows, err
}
