package train

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/klauspost/cpuid/v2"

	"github.com/ballast/ballast/data"
	"github.com/ballast/ballast/internal/backend"
	"github.com/ballast/ballast/internal/runfolder"
)

// Header opens every result. Nothing in a result depends on the workers, the clock or the folder.
type Header struct {
	Format      int         `json:"format"`
	Kind        string      `json:"kind"`
	Recipe      FullRecipe  `json:"recipe"`
	Environment Environment `json:"environment"`
	Steps       int         `json:"steps"`
	Parameters  int         `json:"parameters"`
	// Folder is where the result was saved, if anywhere.
	Folder string `json:"-"`
}

// FullRecipe is a recipe as it ran: with its data and its actual sizes, its optimizer's defaults, and nothing that was ignored.
type FullRecipe struct {
	data.Source
	Recipe
}

// Environment is what a result's last bits depend on.
type Environment struct {
	Versions    Versions `json:"versions"`
	Backend     string   `json:"backend"`
	Plugin      string   `json:"plugin,omitempty"` // For XLA: its version and its device.
	Stack       int      `json:"stack,omitempty"`  // For XLA: the runs in one graph.
	Platform    string   `json:"platform"`
	CPU         string   `json:"cpu"`
	CPUFeatures []string `json:"cpu_features"` // The vector instructions that the Go backend uses.
	DataSHA256  string   `json:"data_sha256"`
}

// Versions are those of ballast and of what it computes with.
type Versions struct {
	Ballast string `json:"ballast"`
	Go      string `json:"go"`
	GoMLX   string `json:"gomlx"`
	Compute string `json:"compute"`
	GoXLA   string `json:"go_xla,omitempty"`
}

// BuildVersions returns the versions in this binary.
func BuildVersions() Versions {
	modules := map[string]string{}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(info.Deps, &info.Main) {
			modules[module.Path] = module.Version
		}
	}
	return Versions{
		Ballast: modules["github.com/ballast/ballast"],
		Go:      runtime.Version(),
		GoMLX:   modules["github.com/gomlx/gomlx"],
		Compute: modules["github.com/gomlx/compute"],
		GoXLA:   modules["github.com/gomlx/go-xla"],
	}
}

// Header returns the start of the job's result. Its Folder is known once Execute has been called.
func (e *Executor) Header() Header { return e.header }

// describe makes the header and the manifest.
func (e *Executor) describe(ctx context.Context, set *data.Set) error {
	t := e.trainer
	features, err := backend.VectorSets()
	if err != nil {
		return err
	}
	e.header = Header{
		Format: runfolder.Format, Kind: e.job.Kind, Recipe: FullRecipe{set.Source, t.recipe},
		Environment: Environment{
			Versions: BuildVersions(), Backend: t.backend.Label, Platform: runtime.GOOS + "/" + runtime.GOARCH,
			CPU: cpuid.CPU.BrandName, CPUFeatures: features, DataSHA256: set.Checksum,
		},
		Steps: t.recipe.Steps, Parameters: t.network.parameterCount(),
	}
	e.header.Recipe.TrainSize = len(t.split.Train) // Not that of a subset.
	if t.backend.Label != backend.Go {
		e.header.Environment.Plugin, e.header.Environment.Stack = t.backend.Plugin, e.stack
	}
	if e.options.Folder == "" && e.options.Under == "" && len(e.devices) == 1 {
		return nil
	}
	e.manifest = runfolder.Manifest{Format: runfolder.Format, Kind: e.job.Kind, Data: set.Checksum, Backend: t.backend.Label}
	e.collectData() // The first step can then have the set's memory.
	if e.manifest.Settings, err = json.Marshal(e.settings()); err == nil {
		e.manifest.Numerics, err = e.probeDevices(ctx)
	}
	return err
}

// settings is the recipe without what may differ between the commands that share a folder.
type settings struct {
	Recipe
	Schedule string `json:"schedule"`
	Stack    int    `json:"stack"`
	jobSettings
}

func (e *Executor) settings() settings {
	t := e.trainer
	s := settings{t.recipe, t.recipe.Schedule.String(), t.stepper.size, e.job.settings()}
	if s.Epochs, s.Steps = 0, 0; t.recipe.Schedule.Kind == Cosine { // Another length would change every step.
		s.Schedule += fmt.Sprintf(" over %d steps", t.recipe.Steps)
	}
	if t.given != nil {
		s.Init = "of SHA-256 " + hashWeights(t.given)
	}
	return s
}
