package data

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// picture is a file and the number of its class's folder.
type picture struct {
	entry
	class int
	key   naturalKey
}

// pictureList gathers the pictures under a folder.
type pictureList struct {
	pictures []picture
	strays   []entry
}

func (p *pictureList) addFiles(files []entry, class int) {
	for _, file := range files {
		isPicture := isNamedAsPicture(file)
		if !isPicture {
			found, _ := file.format()
			isPicture = found == pictureFormat
		}
		if isPicture {
			p.pictures = append(p.pictures, picture{file, class, naturalKeyOf(file.path)})
		} else {
			p.strays = append(p.strays, file)
		}
	}
}

func (p *pictureList) addFolder(folder entry, class, depth int) error {
	files, folders, err := folder.list()
	if err != nil {
		return err
	} else if depth > maxDepth {
		return inFile(folder.path, fmt.Errorf("it lies more than %d folders below its class: look for a link that leads in a circle", maxDepth))
	}
	p.addFiles(files, class)
	for _, inner := range folders {
		if err := p.addFolder(inner, class, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// sort orders the pictures by class and then by name. If the names number the whole set, as when
// it was exported row by row, those numbers give the order instead.
func (p *pictureList) sort() {
	slices.SortFunc(p.pictures, func(a, b picture) int { return cmp.Or(a.class-b.class, a.key.compare(b.key)) })
	numbers := map[string]bool{}
	for i, picture := range p.pictures {
		key := naturalKeyOf(strings.TrimSuffix(picture.name(), filepath.Ext(picture.path)))
		if p.pictures[i].key = key; key.number == "" || numbers[key.number] || key.before != p.pictures[0].key.before {
			return
		}
		numbers[key.number] = true
	}
	slices.SortFunc(p.pictures, func(a, b picture) int { return a.key.compare(b.key) })
}

// addClasses returns the names of the folders that hold pictures, by value if all are numbers.
func (p *pictureList) addClasses(folders []entry) (names []string, err error) {
	for _, folder := range folders {
		before := len(p.pictures)
		if err := p.addFolder(folder, len(names), 0); err != nil {
			return nil, err
		} else if len(p.pictures) == before {
			p.strays = append(p.strays, folder)
		} else {
			names = append(names, norm.NFC.String(folder.name()))
		}
	}
	sorted := slices.Sorted(slices.Values(names))
	if !slices.ContainsFunc(names, func(name string) bool { return !isNumber(name) }) {
		slices.SortStableFunc(sorted, func(a, b string) int {
			x, _ := numberIn(a)
			y, _ := numberIn(b)
			return cmp.Compare(x, y)
		})
	}
	order := newVocabulary(sorted)
	for i, picture := range p.pictures {
		p.pictures[i].class = int(order.find(names[picture.class]))
	}
	return sorted, nil
}
