package train

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/backend"
	"github.com/ballast/ballast/internal/runfolder"
)

// Study does several jobs as one: on one set of workers, with one measure of progress, and each in
// a folder of its own under the study's. Studies may be parts of studies.
type Study struct {
	options  Options
	manifest runfolder.Manifest
	pool     *pool
	open     func() error // The folder is made when the first part needs it, so a refusal leaves nothing behind.
	folder   *runfolder.Folder

	lock sync.Mutex // Guards the callbacks.
	said map[string]bool
}

// Subject is what two commands must agree on to share a study's folder.
type Subject struct {
	Kind    string
	Set     *data.Set // Nil if the parts have data of their own.
	Recipe  *Recipe   // Nil if they have no recipe in common.
	Variant string
}

// Part is one job of a study.
type Part struct {
	Name string // Of its folder.
	Runs int
	Cost float64 // Of one run, against the other parts'. 0 counts as 1.
	// Do passes the options on to one call, such as Train. It may hold one Executor at a time.
	Do func(context.Context, Options) error
}

// membership places a job in a study.
type membership struct {
	study *Study
	index int
}

// NewStudy touches no folder yet. Close it when done.
func NewStudy(subject Subject, options Options) (*Study, error) {
	s := &Study{options: options, pool: options.pool(), said: map[string]bool{}}
	if err := cmp.Or(notNegative("workers", options.Workers), options.checkShard()); err != nil {
		return nil, err
	}
	name, err := s.describe(subject)
	if err != nil {
		return nil, err
	}
	if options.Folder == "" && options.Under != "" {
		s.options.Folder = filepath.Join(options.Under, name)
	}
	s.open = sync.OnceValue(func() (err error) {
		if s.folder, err = s.options.open(s.options.Folder, s.manifest); s.folder != nil && s.folder.Reopened && options.in == nil {
			s.notify("resuming " + s.folder.Path)
		}
		return err
	})
	return s, nil
}

// describe makes the manifest, and returns the folder's default name. The parts' own manifests hold the numerics.
func (s *Study) describe(subject Subject) (name string, err error) {
	var common struct {
		*Recipe
		Variant string `json:"variant,omitzero"`
	}
	common.Variant, s.manifest = subject.Variant, runfolder.Manifest{Format: runfolder.Format, Kind: subject.Kind}
	words, length := []string{subject.Kind}, [2]int{}
	if subject.Set != nil {
		words, s.manifest.Data = append(words, dataName(subject.Set.Source)), subject.Set.Checksum
	}
	if subject.Recipe != nil {
		r := *subject.Recipe
		length, r.Epochs, r.Steps = [2]int{r.Epochs, r.Steps}, 0, 0
		r.Tuning = r.withDefaults(r.optimizerSpec().defaults)
		common.Recipe, words = &r, append(words, r.Model.String(), string(r.Optimizer))
	}
	if s.manifest.Settings, err = json.Marshal(common); err != nil {
		return "", err
	}
	vectors, err := backend.VectorSets()
	identity := fmt.Sprint(s.manifest.Data, string(s.manifest.Settings), length, s.options.Backend, s.options.Stack, vectors, BuildVersions().Compute)
	return folderName(words, identity), err
}

// StudyHeader opens a result that has no single recipe.
type StudyHeader struct {
	Format int    `json:"format"`
	Kind   string `json:"kind"`
	Folder string `json:"-"` // Where the result is saved, if anywhere.
}

// Header returns the start of the study's result.
func (s *Study) Header() StudyHeader {
	return StudyHeader{s.manifest.Format, s.manifest.Kind, s.options.Folder}
}

// HeaderLike returns a part's header as the study's own.
func (s *Study) HeaderLike(part Header) Header {
	part.Kind, part.Folder = s.manifest.Kind, s.options.Folder
	return part
}

// Close releases the folder.
func (s *Study) Close() error { return s.folder.Close() }

// Save writes the files and then result.json, if there is a folder.
func (s *Study) Save(result Report, files ...File) error {
	if err := s.open(); err != nil {
		return err
	}
	return save(s.folder, result, files)
}

// Do starts the parts in order, so list the longest first. The first error stops them all.
// In a shard, the error is a *ShardDone once every part's share is stored.
func (s *Study) Do(ctx context.Context, parts []Part) error {
	progress := newStudyProgress(parts)
	done := &ShardDone{Shard: s.options.Shard, Folder: s.options.Folder}
	working, ctx := errgroup.WithContext(ctx)
	working.SetLimit(cmp.Or(s.options.Workers, runtime.GOMAXPROCS(0)) + 1) // One more loads its data meanwhile.
	for i, part := range parts {
		options := s.optionsFor(i, part)
		options.Progress = func(p Progress) {
			s.lock.Lock()
			defer s.lock.Unlock()
			if all := progress.with(i, p); s.options.Progress != nil {
				s.options.Progress(all)
			}
		}
		working.Go(func() error {
			err := part.Do(ctx, options)
			if shard, ok := errors.AsType[*ShardDone](err); ok {
				s.lock.Lock()
				defer s.lock.Unlock()
				done.Trained += shard.Trained
				return nil
			}
			return err
		})
	}
	if err := working.Wait(); err != nil || done.Count == 0 {
		return err
	}
	return done
}

func (s *Study) optionsFor(index int, part Part) Options {
	o := s.options
	if o.in, o.Under, o.Notify = (&membership{s, index}), "", s.notify; o.Folder != "" {
		o.Folder = filepath.Join(o.Folder, "parts", unsafeInPartName.ReplaceAllString(part.Name, "_"))
	}
	if o.Shard.Count > 0 { // Or parts of one run would all fall to the first shard.
		o.Shard.Index = (o.Shard.Index + index) % o.Shard.Count
	}
	return o
}

var unsafeInPartName = regexp.MustCompile(`[^\pL\pN.,=+-]`)

// notify says once what every part says.
func (s *Study) notify(message string) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if !s.said[message] && s.options.Notify != nil {
		s.options.Notify(message)
	}
	s.said[message] = true
}
