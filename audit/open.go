package audit

import (
	"errors"
	"io/fs"

	"github.com/ballast/ballast/internal/fault"
	"github.com/ballast/ballast/internal/runfolder"
	"github.com/ballast/ballast/train"
)

// Open reads the result in a finished run folder: a *train.Result, the result of one of the audits, or a *Contrast.
func Open(folder string) (train.Report, error) {
	header := train.StudyHeader{}
	files := runfolder.ReadOnly(folder)
	switch err := files.ReadJSON("result.json", &header); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fault.Input("%s is not the folder of a finished command: it has no result.json", folder)
	case err != nil:
		return nil, fault.Input("%s cannot be read: %w", folder, err)
	case header.Format > runfolder.Format:
		return nil, fault.Input("%s was written by a newer ballast", folder)
	}
	result := map[string]train.Report{
		"train": &train.Result{}, stabilityKind: &StabilityResult{}, "labels": &LabelsResult{}, memorizationKind: &MemorizationResult{},
		"noise": &NoiseResult{}, "convergence": &ConvergenceResult{}, batteryKind: &BatteryResult{}, compareKind: &Contrast{},
	}[header.Kind]
	if result == nil {
		return nil, fault.Input("%s holds a result of the kind %q, which is not that of a training, an audit or a comparison", folder, header.Kind)
	}
	if err := files.ReadJSON("result.json", result); err != nil {
		return nil, fault.Input("%s cannot be read: %w", folder, err)
	}
	return result, nil
}
