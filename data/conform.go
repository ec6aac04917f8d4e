package data

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
)

// LoadExamples reads examples for a model that was trained on data of this schema: the source's
// test part or, if it has none, all its rows. Columns, categories and classes are matched by name.
// Unless labelled, the examples have neither labels nor targets, and the source need not.
func (s Schema) LoadExamples(ctx context.Context, source Source, labelled bool, options Options) (*Examples, error) {
	source.Shape = cmp.Or(source.Shape, s.GivenShape)
	return withLoader(ctx, source, options, func(l loader) (*Examples, error) {
		if l.known = &s; !labelled {
			l.answers = unwanted
		}
		found, err := l.find("--data", source.Data)
		if err != nil {
			return nil, err
		}
		rows, err := found.heldOut()(l)
		if err != nil {
			return nil, err
		}
		return l.conform(rows)
	})
}

// Reload reads the source that gave this schema again, with each column used as it was then.
func (s Schema) Reload(ctx context.Context, source Source, options Options) (*Set, error) {
	if s.Fields == nil && s.Columns != nil { // The first format recorded no fields, and read no CSV file without a header.
		source.Header = WithHeader
	}
	return withLoader(ctx, source, options, func(l loader) (*Set, error) {
		l.known = &s
		return l.readSet()
	})
}

// schemaOf lets the training rows decide what a model takes and gives.
func (l loader) schemaOf(train *part) (s *Schema, err error) {
	s = &Schema{
		Shape: train.examples.Shape, Columns: train.features, Fields: train.fields,
		GivenShape: l.source.Shape, FloatPeak: train.examples.floatPeak(),
	}
	if train.answers == nil {
		return s, nil
	}
	if labels := train.answers[0]; train.fields == nil {
		for _, list := range []string{l.source.Categorical, l.source.Numeric} {
			if list != "" && list != labels.name {
				return nil, fmt.Errorf("it has no named columns, so --categorical and --numeric take only %q", labels.name)
			}
		}
		labels.isClasses, labels.isQuantity = labels.isClasses || l.source.Categorical != "", l.source.Numeric != ""
	}
	if s.Classes, err = l.findClasses(train.answers, s.IsImages()); err != nil {
		return nil, inFile(cmp.Or(train.answerPath, train.path), err)
	}
	if train.fields != nil || !s.IsImages() || s.IsRegression() {
		for _, column := range train.answers {
			s.Targets = append(s.Targets, column.name)
		}
	}
	return s, nil
}

// conform returns a part's examples under the known schema.
func (l loader) conform(p *part) (_ *Examples, err error) {
	s, examples := l.known, p.examples
	if !slices.Equal(examples.Shape, s.Shape) {
		return nil, inFile(p.path, fmt.Errorf("the model takes %s, and this has %s: pass data like the training data",
			featuresOf(s.Shape), featuresOf(examples.Shape)))
	}
	if s.IsImages() {
		if err := l.matchScale(examples); err != nil {
			return nil, inFile(p.path, err)
		}
	}
	switch {
	case l.answers == unwanted:
	case len(p.answers) != max(len(s.Targets), 1):
		err = fmt.Errorf("it has %s of answers, and the model predicts %d: check --target", counted(len(p.answers), "column"), max(len(s.Targets), 1))
	case s.IsRegression():
		examples.Targets, err = targetsOf(p.answers, &p.numbers)
	default:
		examples.Labels, err = labelsOf(p.answers[0], s.Classes, &p.numbers)
	}
	return examples, inFile(cmp.Or(p.answerPath, p.path), cmp.Or(err, p.numbers.check()))
}

// matchScale stores images as the training images are stored, and refuses those on another scale.
func (l loader) matchScale(examples *Examples) error {
	switch peak := l.known.FloatPeak; {
	case peak == 0 && examples.Values != nil:
		return errors.New("its pixels are not whole numbers from 0 to 255, as the training images' are: save them on that scale")
	case peak == 0:
	case examples.floatPeak() > maxScaleRatio*peak || examples.Pixels != nil && float64(slices.Max(examples.Pixels)) > maxScaleRatio*peak:
		return fmt.Errorf("its pixels go far past %.4g, the largest in the training images: save them on the same scale", peak)
	case examples.Pixels != nil:
		pixels := examples.Pixels
		examples.Pixels = nil
		if err := examples.allocate(len(pixels)/examples.Width(), false, l.memory); err != nil {
			return err
		}
		for i, pixel := range pixels {
			examples.Values[i] = float64(pixel)
		}
	}
	return nil
}

// maxScaleRatio lets an outlier pass, but not 0 to 255 where training had 0 to 1 or standard scores.
const maxScaleRatio = 20
