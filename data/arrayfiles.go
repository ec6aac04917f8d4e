package data

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// arrayPair is a file of features and the file of their labels. Either may be absent.
type arrayPair struct {
	features, labels entry
	// The SHA-256 that each must have, for a named set.
	featureSum, labelSum string
}

// arrayFiles returns a folder's IDX files or, if it has none, its .npy files.
func arrayFiles(files []entry) []entry {
	idx := slices.DeleteFunc(slices.Clone(files), func(file entry) bool {
		name := parseFileName(file.name())
		return !name.isIDX || name.content == otherContent
	})
	if len(idx) > 0 {
		return idx
	}
	return withExtension(files, ".npy")
}

// pairUp matches features with labels by their names. A file that lies beside its own .gz counts once.
func pairUp(files []entry) (pair arrayPair, err error) {
	for _, file := range files {
		name, slot := parseFileName(file.name()), &pair.features
		if name.content == labelContent {
			slot = &pair.labels
		}
		spelling := func(e entry) string {
			return notWord.ReplaceAllString(strings.TrimSuffix(strings.ToLower(e.name()), ".gz"), "-")
		}
		if slot.path == "" {
			*slot = file
		} else if spelling(*slot) != spelling(file) {
			return pair, fmt.Errorf("it holds both %q and %q: keep each dataset in its own folder, or pass the file of features", slot.name(), file.name())
		}
	}
	return pair, nil
}

// findArrayPairs returns the training and the test files of a folder or an .npz file.
func (l loader) findArrayPairs(folder entry, files []entry) (pairs [2]arrayPair, err error) {
	files = arrayFiles(files)
	var byPart [partNames][]entry
	var others []entry
	for _, file := range files {
		if name := parseFileName(file.name()); name.content != otherContent {
			byPart[name.part] = append(byPart[name.part], file)
		} else {
			others = append(others, file)
		}
	}
	switch isNPZ, names := folder.inside == ".", namesOf(files); {
	case len(others) < len(files):
	case !isNPZ || len(files) == 0:
		return pairs, nil
	case len(files) == 1:
		return [2]arrayPair{{features: files[0]}}, nil
	case slices.Equal(names, []string{"arr_0.npy", "arr_1.npy"}): // numpy.savez(file, x, y)
		return [2]arrayPair{{features: files[0], labels: files[1]}}, nil
	default:
		return pairs, inFile(folder.path, fmt.Errorf("its arrays are named %s: name them x_train, y_train, x_test and y_test", listNames(names)))
	}
	if others != nil {
		l.note(folder.path, "left out %s", listNames(namesOf(others)))
	}
	train, test := l.chooseParts(folder, byPart)
	var failures [2]error
	pairs[0], failures[0] = pairUp(train)
	pairs[1], failures[1] = pairUp(test)
	return pairs, inFile(folder.path, cmp.Or(failures[:]...))
}

func (l loader) findArrays(folder entry, files []entry) (dataset, error) {
	pairs, err := l.findArrayPairs(folder, files)
	return arrayDataset(pairs), err
}

func arrayDataset(pairs [2]arrayPair) dataset {
	var parts [2]partReader
	for i, pair := range pairs {
		if pair.features.path != "" || pair.labels.path != "" {
			parts[i] = pair.read
		}
	}
	return dataset{parts[0], parts[1], true}
}

// findArrayPair finds the labels of one file of features: the file that --target names, or the one beside it that is named alike.
func (l loader) findArrayPair(file entry) (dataset, error) {
	pair, wanted := arrayPair{features: file}, parseFileName(file.name())
	if wanted.content == labelContent {
		return dataset{}, inFile(file.path, errors.New("it is named as a file of labels: pass the file of features, or their folder"))
	}
	if l.source.Target != "" {
		pair.labels = entry{path: l.source.Target}
	} else if l.answers != unwanted {
		wanted.content = labelContent
		beside, _, err := file.parent().list()
		if err != nil {
			return dataset{}, err
		}
		beside = slices.DeleteFunc(beside, func(other entry) bool {
			return parseFileName(other.name()) != wanted || !wanted.isIDX && other.extension() != ".npy"
		})
		found, err := pairUp(beside)
		if pair.labels = found.labels; err != nil {
			return dataset{}, inFile(file.parent().path, err)
		}
	}
	return dataset{train: func(l loader) (*part, error) {
		l.source.Target = ""
		return pair.read(l)
	}}, nil
}

func (l loader) readArrayFile(file entry, checksum string) (*array, error) {
	return readFile(file, func(s *stream) (*array, error) {
		a, err := readArray(s, l.memory)
		if err == nil && checksum != "" {
			err = a.checkPublished(checksum)
		}
		return a, err
	})
}

func (p arrayPair) read(l loader) (*part, error) {
	switch {
	case p.features.path == "":
		return nil, inFile(p.labels.path, errors.New("these labels have no images or features beside them: add that file, or remove this one"))
	case p.labels.path == "" && l.answers == required:
		return nil, inFile(p.features.path, errors.New("it has no labels beside it: name them as it is named, with labels for images or y for x"))
	}
	if err := l.refuseColumnFlags(p.features.path); err != nil {
		return nil, err
	}
	features, err := l.readArrayFile(p.features, p.featureSum)
	if err != nil {
		return nil, err
	}
	result := &part{path: p.features.path}
	if p.labels.path != "" && l.answers != unwanted {
		if result.answers, err = p.readLabels(l, features.rows()); err != nil {
			return nil, err
		}
		result.answerPath = p.labels.path
	}
	if result.examples, err = l.examplesOf(features); err != nil {
		return nil, inFile(p.features.path, err)
	}
	if len(result.examples.Shape) == 1 {
		result.features = numerals(result.examples.Width())
	}
	return result, nil
}

func (p arrayPair) readLabels(l loader, rows int) ([]*textColumn, error) {
	labels, err := l.readArrayFile(p.labels, p.labelSum)
	if err != nil {
		return nil, err
	}
	if labels.rows() != rows {
		return nil, inFile(p.features.path, fmt.Errorf("it has %s but %s has %s: use files that belong together",
			counted(rows, "example"), printable(p.labels.path), counted(labels.rows(), "label")))
	}
	answers, err := l.answersOf(labels)
	if err != nil {
		return nil, inFile(p.labels.path, err)
	}
	if strings.Contains(p.labels.name(), "qmnist") && len(answers) == 8 {
		l.note(p.labels.path, "left out the seven columns that follow QMNIST's digit")
		answers, answers[0].name = answers[:1], labelName
	}
	answers[0].isClasses = answers[0].isClasses || len(answers) == 1 && labels.header != nil && labels.element.isByte()
	return answers, nil
}
