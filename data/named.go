package data

import (
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/sys/atomicwriter"

	"github.com/ballast/ballast/internal/fault"
)

// Names lists the sets that can be loaded by name. The first is part of the binary.
const Names = "mnist-small, mnist, fashion-mnist, cifar10, cifar100"

const smallMNIST = "mnist-small"

//go:embed mnistsmall/*.gz
var embedded embed.FS

// A namedSet downloads what its folder lacks, and finds its parts there.
type namedSet interface {
	fetch(l loader, folder entry, from downloader) (dataset, error)
}

var namedSets = map[string]namedSet{
	"mnist": idxSet{
		hosts: []string{"https://ossci-datasets.s3.amazonaws.com/mnist", "https://storage.googleapis.com/cvdf-datasets/mnist"},
		checksums: [4]string{
			"ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
			"65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
			"0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
			"ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
		},
	},
	"fashion-mnist": idxSet{
		hosts: []string{
			"https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion",
			"http://fashion-mnist.s3-website.eu-central-1.amazonaws.com",
		},
		checksums: [4]string{
			"c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888",
			"bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9",
			"5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b",
			"0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34",
		},
	},
	"cifar10":  cifarSet{cifar10, "cifar-10-binary.tar.gz", "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd"},
	"cifar100": cifarSet{cifar100, "cifar-100-binary.tar.gz", "58a81ae192c23a4be8b1804d68e518ed807d710a4eb253b1f2a199162a40d8ec"},
}

// lookUp ignores letter case, and the hyphen of CIFAR-10.
func lookUp(name string) (canonical string, found bool) {
	name = strings.Replace(strings.ToLower(name), "cifar-", "cifar", 1)
	return name, name == smallMNIST || namedSets[name] != nil
}

// Fetch downloads what is missing of a named set, reads it, and returns its folder.
func Fetch(ctx context.Context, name string, options Options) (string, error) {
	canonical, _ := lookUp(name)
	if namedSets[canonical] == nil {
		return "", fault.Input("%q is not a set to download: use one of %s", name, strings.TrimPrefix(Names, smallMNIST+", "))
	}
	if _, err := Load(ctx, Source{Data: canonical}, options); err != nil {
		return "", err
	}
	return options.folderOf(canonical)
}

func (l loader) findNamed(name string) (dataset, error) {
	if name == smallMNIST {
		return l.findInFolder(entry{smallMNIST, true, embedded, "mnistsmall"}, 0)
	}
	folder, err := l.options.folderOf(name)
	if err != nil {
		return dataset{}, err
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return dataset{}, fault.Input("%s has no place to be kept; choose another --data-dir: %w", name, err)
	}
	from := downloader{folder: folder, progress: l.options.Progress}
	if l.options.Mirror != "" {
		from.mirror = strings.TrimSuffix(l.options.Mirror, "/") + "/" + name
	}
	return namedSets[name].fetch(l, entry{path: folder, isDir: true}, from)
}

func (o Options) folderOf(name string) (string, error) {
	if o.Dir != "" {
		return filepath.Join(o.Dir, name), nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fault.Input("there is no cache folder to keep %s in; pass --data-dir: %w", name, err)
	}
	return filepath.Join(cache, "ballast", name), nil
}

var errChecksum = errors.New("its checksum is not that of the published file: delete it and download it again")

// idxSet is checked each time it is read. The checksums are those of the uncompressed files.
type idxSet struct {
	hosts     []string
	checksums [4]string
}

var usualIDXNames = [4]string{"train-images-idx3-ubyte", "train-labels-idx1-ubyte", "t10k-images-idx3-ubyte", "t10k-labels-idx1-ubyte"}

func (s idxSet) fetch(l loader, folder entry, from downloader) (dataset, error) {
	files, _, err := folder.list()
	if err != nil {
		return dataset{}, err
	}
	pairs, err := l.findArrayPairs(folder, slices.DeleteFunc(files, func(file entry) bool { return !parseFileName(file.name()).isIDX }))
	if err != nil {
		return dataset{}, err
	}
	for i, file := range []*entry{&pairs[0].features, &pairs[0].labels, &pairs[1].features, &pairs[1].labels} {
		if file.path != "" {
			continue
		}
		*file = folder.child(usualIDXNames[i] + ".gz")
		content, err := from.get(l.ctx, s.hosts, file.name(), func(_ []byte, content *stream) error {
			array, err := readArray(content, newBudget(l.options.Memory))
			if err != nil {
				return err
			}
			return array.checkPublished(s.checksums[i])
		})
		if err != nil {
			return dataset{}, err
		}
		if err := atomicwriter.WriteFile(file.path, content, 0o644); err != nil {
			return dataset{}, err
		}
	}
	for i := range pairs {
		pairs[i].featureSum, pairs[i].labelSum = s.checksums[2*i], s.checksums[2*i+1]
	}
	return arrayDataset(pairs), nil
}

// cifarSet is checked as it is downloaded, and kept unpacked.
type cifarSet struct {
	layout            cifarLayout
	archive, checksum string
}

func (s cifarSet) fetch(l loader, folder entry, from downloader) (dataset, error) {
	folder, _ = s.layout.find(folder)
	if slices.ContainsFunc(s.layout.files(), func(file string) bool { return !folder.child(file).isFile() }) {
		archive, err := from.get(l.ctx, []string{"https://www.cs.toronto.edu/~kriz"}, s.archive, func(content []byte, _ *stream) error {
			if fmt.Sprintf("%x", sha256.Sum256(content)) != s.checksum {
				return errChecksum
			}
			return nil
		})
		if err != nil {
			return dataset{}, err
		}
		if err := s.unpack(l, archive, folder); err != nil {
			return dataset{}, fmt.Errorf("unpacking %s into %s: %w", s.archive, folder.path, err)
		}
	}
	return s.layout.dataset(folder), nil
}

// unpack writes the layout's files, and no others.
func (s cifarSet) unpack(l loader, archive []byte, folder entry) error {
	content, err := newStream(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return err
	}
	return l.eachInTar(content, func(name string, file io.Reader) error {
		if name = path.Base(name); !slices.Contains(s.layout.files(), name) {
			return nil
		}
		content, err := io.ReadAll(file)
		if err != nil {
			return err
		}
		return atomicwriter.WriteFile(folder.child(name).path, content, 0o644)
	})
}
