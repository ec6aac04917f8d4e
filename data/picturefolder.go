package data

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
)

var (
	pictureExtensions = []string{".png", ".jpg", ".jpeg", ".jpe", ".jfif"}
	// A picture in one of these is refused rather than passed over as a stray file.
	otherPictureExtensions = []string{".bmp", ".gif", ".tif", ".tiff", ".webp", ".heic", ".avif", ".ppm", ".pgm", ".jp2", ".dcm"}
)

func isNamedAsPicture(file entry) bool {
	return slices.Contains(pictureExtensions, file.extension()) || slices.Contains(otherPictureExtensions, file.extension())
}

// holdsPictures looks at most this many folders down.
func holdsPictures(folder entry, depth int) bool {
	files, folders, _ := folder.list()
	return slices.ContainsFunc(files, isNamedAsPicture) ||
		depth > 0 && slices.ContainsFunc(folders, func(inner entry) bool { return holdsPictures(inner, depth-1) })
}

// findPictures finds train/CLASS/FILE and test/CLASS/FILE, or CLASS/FILE, or files with no class.
func (l loader) findPictures(folder entry, files, folders []entry) (dataset, error) {
	var byPart [partNames][]entry
	for _, inner := range folders {
		name := parseFileName(inner.name()).part
		byPart[name] = append(byPart[name], inner)
	}
	hasPictures := func(inner entry) bool { return holdsPictures(inner, 3) }
	isClass := func(inner entry) bool { return holdsPictures(inner, 0) }
	parts, hasTables := slices.Concat(byPart[trainPart:]...), len(withExtension(files, dataExtensions...)) > 0
	switch classes := slices.DeleteFunc(slices.Clone(folders), func(inner entry) bool { return !isClass(inner) }); {
	// Beside other classes, a folder of pictures named "train" is the vehicle.
	case slices.ContainsFunc(byPart[unnamedPart], isClass) && (len(classes) > 1 || len(folders) == 1 && !hasTables) &&
		!slices.ContainsFunc(parts, func(inner entry) bool { return !isClass(inner) && hasPictures(inner) }):
		return dataset{train: classFolders(folder)}, nil
	case slices.ContainsFunc(parts, hasPictures):
		var found [2]partReader
		train, test := l.chooseParts(folder, byPart)
		for i, folders := range [][]entry{train, test} {
			if len(folders) > 1 {
				return dataset{}, inFile(folder.path, fmt.Errorf("it holds %s for one purpose: pass one of them", listNames(namesOf(folders))))
			} else if len(folders) == 1 {
				found[i] = classFolders(folders[0])
			}
		}
		return dataset{train: found[0], test: found[1]}, nil
	case slices.ContainsFunc(files, isNamedAsPicture) && !hasTables && (l.answers == unwanted || folders == nil):
		return dataset{train: classFolders(folder)}, nil
	}
	return dataset{}, nil
}

func classFolders(top entry) partReader {
	return func(l loader) (*part, error) {
		if err := l.refuseColumnFlags(top.path); err != nil {
			return nil, err
		}
		files, folders, err := top.list()
		if err == nil && len(folders) == 1 && folders[0].name() == top.name() { // As unzipping often nests it.
			files, folders, err = folders[0].list()
		}
		if err != nil {
			return nil, err
		}
		var list pictureList
		labels := &textColumn{name: labelName, isClasses: true, allNamesCount: true}
		if labels.names, err = list.addClasses(folders); err != nil {
			return nil, err
		}
		if l.answers == unwanted {
			list.addFiles(files, len(labels.names))
		} else if list.strays = append(list.strays, files...); l.known == nil && len(labels.names) < 2 || len(labels.names) == 0 {
			return nil, inFile(top.path, errors.New("it does not have pictures in a folder for each class: arrange them as CLASS/NAME.png or, if they have no labels, use them with predict alone"))
		}
		if list.strays != nil {
			l.note(top.path, "left out what is no picture of a class: %s", listNames(namesOf(list.strays)))
		}
		list.sort()
		var pictures []entry
		for row, picture := range list.pictures {
			pictures = append(pictures, picture.entry)
			labels.add(strconv.Itoa(picture.class), rowPlace(row))
		}
		result, err := l.readPictureFiles(top.path, pictures)
		if err == nil {
			result.answers = []*textColumn{labels}
		}
		return result, err
	}
}

// lonePicture serves prediction only.
func lonePicture(file entry) partReader {
	return func(l loader) (*part, error) {
		if l.answers == required {
			return nil, inFile(file.path, errors.New("it is one picture, with no label: pass a folder that holds CLASS/NAME.png"))
		}
		return l.readPictureFiles(file.path, []entry{file})
	}
}

func (l loader) readPictureFiles(path string, files []entry) (*part, error) {
	if len(files) == 0 {
		return nil, inFile(path, errors.New("it holds no PNG or JPEG files"))
	}
	examples, err := l.decodePictures(path, len(files), func(row int, buffer *[]byte) (_ string, _ []byte, err error) {
		*buffer, err = files[row].readInto(*buffer, l.memory)
		return files[row].path, *buffer, err
	})
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		examples.Files = append(examples.Files, file.path)
	}
	return &part{path: path, examples: examples}, nil
}
