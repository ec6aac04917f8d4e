package data

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/ballast/ballast/internal/fault"
)

// maxDepth is how many folders and archives may enclose the data.
const maxDepth = 6

// find works out what a name or a path holds. The flag is for messages.
func (l loader) find(flag, path string) (dataset, error) {
	if name, isNamed := lookUp(path); isNamed {
		return l.findNamed(name)
	}
	top := entry{path: path}
	info, err := top.stat()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return dataset{}, fault.Input("%s %q is neither a file, a folder nor a named set%s: the sets are %s", flag, path, fault.Suggest(path, strings.Split(Names, ", ")...), Names)
	case err != nil:
	case info.IsDir():
		return l.findInFolder(top, 0)
	case !info.Mode().IsRegular():
		top, err = l.drain(top)
	}
	if err != nil {
		return dataset{}, inFile(path, err)
	}
	return l.findInFile(top, 0)
}

func (l loader) findInFile(file entry, depth int) (dataset, error) {
	if read := findCIFARBatch(file); read != nil {
		return dataset{train: read}, nil
	}
	found, err := file.format()
	if err != nil {
		return dataset{}, err
	}
	switch found {
	case idxFormat, npyFormat:
		return l.findArrayPair(file)
	case parquetFormat:
		return dataset{train: parquetPart([]entry{file})}, nil
	case pictureFormat:
		return dataset{train: lonePicture(file)}, nil
	case pickleFormat:
		return dataset{}, inFile(file.path, errors.New("it is a pickle, and not named as one of CIFAR's batches: save the arrays with numpy.savez"))
	case zipFormat, tarFormat:
		open := l.openZip
		if found == tarFormat {
			open = l.openTar
		}
		folder, err := open(file)
		if err != nil {
			return dataset{}, err
		}
		return l.findInFolder(folder, depth+1)
	}
	if extension := file.extension(); slices.Contains([]string{".npy", ".npz", ".parquet", ".zip", ".tar", ".tgz"}, extension) {
		return dataset{}, inFile(file.path, fmt.Errorf("it does not start as a %s file does: %s", extension, fetchAgain))
	}
	return dataset{train: csvPart(file)}, nil
}

// findInFolder tries each layout in turn, and then looks inside a lone folder.
func (l loader) findInFolder(folder entry, depth int) (dataset, error) {
	files, folders, err := folder.list()
	if err != nil {
		return dataset{}, err
	}
	if depth <= maxDepth {
		for _, layout := range []func() (dataset, error){
			func() (dataset, error) { return findCIFAR(folder), nil },
			func() (dataset, error) { return l.findArrays(folder, files) },
			func() (dataset, error) { return l.findPictures(folder, files, folders) },
			func() (dataset, error) { return l.findFilesByPart(folder, files, folders, depth) },
		} {
			if found, err := layout(); err != nil || found.heldOut() != nil {
				return found, err
			}
		}
		// Hugging Face keeps the files in "data", and torchvision in "raw".
		inner := slices.DeleteFunc(slices.Clone(folders), func(e entry) bool { return len(folders) > 1 && e.name() != "data" && e.name() != "raw" })
		if len(inner) == 1 {
			return l.findInFolder(inner[0], depth+1)
		}
	}
	return dataset{}, inFile(folder.path, fmt.Errorf("it holds %s and no data that ballast knows: pass a CSV, Parquet or .npz file, "+
		"or a folder of IDX, .npy or CIFAR files or of CLASS/*.png", listNames(namesOf(slices.Concat(folders, files)))))
}

var dataExtensions = []string{".parquet", ".csv", ".tsv", ".npz", ".zip", ".tar", ".tgz"}

// findFilesByPart finds whole tables or archives, named for their part or kept in folders that are.
func (l loader) findFilesByPart(folder entry, files, folders []entry, depth int) (dataset, error) {
	var byPart [partNames][]entry
	for _, file := range withExtension(files, dataExtensions...) {
		name := parseFileName(file.name()).part
		byPart[name] = append(byPart[name], file)
	}
	for _, inner := range folders {
		if name := parseFileName(inner.name()).part; name != unnamedPart {
			files, _, err := inner.list()
			if err != nil {
				return dataset{}, err
			}
			byPart[name] = append(byPart[name], withExtension(files, dataExtensions...)...)
		}
	}
	train, test := l.chooseParts(folder, byPart)
	if train != nil && test == nil && len(train) == 1 {
		return l.findInFile(train[0], depth)
	}
	var found [2]partReader
	for i, files := range [][]entry{train, test} {
		switch {
		case files == nil:
		case len(files) == 1:
			inner, err := l.findInFile(files[0], depth)
			if err != nil {
				return dataset{}, err
			}
			found[i] = inner.heldOut()
		case areShards(files):
			found[i] = parquetPart(files)
		default:
			return dataset{}, inFile(folder.path, fmt.Errorf("it holds several data files, %s: pass one of them", listNames(namesOf(files))))
		}
	}
	return dataset{train: found[0], test: found[1]}, nil
}

// areShards reports Parquet files that are numbered pieces of one table.
func areShards(files []entry) bool {
	stem := func(file entry) string { return file.name()[:max(0, strings.IndexAny(file.name(), digits))] }
	return !slices.ContainsFunc(files, func(file entry) bool {
		return file.extension() != ".parquet" || stem(file) != stem(files[0]) || !strings.ContainsAny(file.name(), digits)
	})
}

// chooseParts returns what to train and to test on, and reports the rest.
// Validation rows stand in for test rows if there are none.
func (l loader) chooseParts(folder entry, byPart [partNames][]entry) (train, test []entry) {
	take := func(first, second partName) (taken []entry) {
		if byPart[first] == nil {
			first = second
		}
		taken, byPart[first] = byPart[first], nil
		return taken
	}
	if byPart[testPart] == nil && byPart[validationPart] != nil {
		l.note(folder.path, "%s serves as the test set", listNames(namesOf(byPart[validationPart])))
	}
	train, test = take(trainPart, unnamedPart), take(testPart, validationPart)
	if rest := slices.Concat(byPart[:]...); len(rest) > 0 {
		l.note(folder.path, "left out %s", listNames(namesOf(rest)))
	}
	return train, test
}

// refuseColumnFlags is for data that is no table.
func (l loader) refuseColumnFlags(path string) error {
	if l.source.Target != "" || l.source.Ignore != "" {
		return fault.Input("--target and --ignore name the columns of a CSV or Parquet file, and %s is not one", printable(path))
	}
	return nil
}
