package data

import (
	"fmt"
	"slices"
)

// cifarLayout describes one of CIFAR's releases.
type cifarLayout struct {
	unpacked   string // The folder inside the archive.
	train      []string
	test       string
	classNames string
	classes    int
	// A binary record is this many labels, of which the last is used, and then an image of 3×32×32.
	labelBytes int
	// A Python batch is a pickled dict, with the keys "data" and this followed by "s".
	labelKey string
}

func fiveBatches(suffix string) (files []string) {
	for batch := range 5 {
		files = append(files, fmt.Sprint("data_batch_", batch+1, suffix))
	}
	return files
}

var (
	cifar10        = cifarLayout{"cifar-10-batches-bin", fiveBatches(".bin"), "test_batch.bin", "batches.meta.txt", 10, 1, ""}
	cifar100       = cifarLayout{"cifar-100-binary", []string{"train.bin"}, "test.bin", "fine_label_names.txt", 100, 2, ""}
	cifar10Python  = cifarLayout{"cifar-10-batches-py", fiveBatches(""), "test_batch", "batches.meta", 10, 0, "label"}
	cifar100Python = cifarLayout{"cifar-100-python", []string{"train"}, "test", "meta", 100, 0, "fine_label"}
	cifarLayouts   = []cifarLayout{cifar10, cifar100, cifar10Python, cifar100Python}
)

const cifarImageBytes = 3 * 32 * 32

func (c cifarLayout) files() []string { return slices.Concat(c.train, []string{c.test, c.classNames}) }

// isBatch tells a batch from another file that has so plain a name as "train".
func (c cifarLayout) isBatch(file entry) bool {
	if c.labelKey != "fine_label" {
		return file.isFile()
	}
	found, err := file.format()
	return err == nil && found == pickleFormat
}

// find returns the folder that holds some of the training files: the given one, or the archive's own inside it.
func (c cifarLayout) find(folder entry) (entry, bool) {
	for _, candidate := range []entry{folder, folder.child(c.unpacked)} {
		if slices.ContainsFunc(c.train, func(file string) bool { return c.isBatch(candidate.child(file)) }) {
			return candidate, true
		}
	}
	return folder, false
}

func findCIFAR(folder entry) dataset {
	for _, layout := range cifarLayouts {
		if folder, found := layout.find(folder); found {
			return layout.dataset(folder)
		}
	}
	return dataset{}
}

// findCIFARBatch returns nil unless the file is named as a batch.
func findCIFARBatch(file entry) partReader {
	for _, layout := range cifarLayouts {
		if name := file.name(); (name == layout.test || slices.Contains(layout.train, name)) && layout.isBatch(file) {
			return layout.part(file.parent(), []string{name})
		}
	}
	return nil
}

func (c cifarLayout) dataset(folder entry) dataset {
	found := dataset{train: c.part(folder, c.train), independent: true}
	if folder.child(c.test).isFile() {
		found.test = c.part(folder, []string{c.test})
	}
	return found
}

func (c cifarLayout) part(folder entry, files []string) partReader {
	return func(l loader) (*part, error) {
		if err := l.refuseColumnFlags(folder.path); err != nil {
			return nil, err
		}
		classes, err := c.readClasses(l, folder.child(c.classNames))
		if err != nil {
			return nil, err
		}
		pixels, err := c.allocate(l, folder, files)
		if err != nil {
			return nil, err
		}
		labels := &textColumn{name: labelName, isClasses: true, names: classes, allNamesCount: true}
		for _, name := range files {
			batch, err := c.readBatch(l, folder.child(name), &pixels)
			if err == nil {
				err = c.addLabels(labels, batch)
			}
			if err != nil {
				return nil, inFile(folder.child(name).path, err)
			}
		}
		return &part{path: folder.path, examples: &Examples{Shape: []int{3, 32, 32}, Pixels: pixels}, answers: []*textColumn{labels}}, nil
	}
}
